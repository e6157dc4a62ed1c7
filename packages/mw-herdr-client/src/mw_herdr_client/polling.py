"""Wait for something that gives no sign of its own when it happens."""

import time
from collections.abc import Iterator


def polls(pause_seconds: float, *, within: float | None = None) -> Iterator[None]:
    """Yield at once, and again after each pause, until `within` seconds have passed."""
    give_up_at = time.monotonic() + (float("inf") if within is None else within)
    yield
    while (left := give_up_at - time.monotonic()) > 0:
        time.sleep(min(pause_seconds, left))
        yield
