"""herdr turns a notification away while another is showing. A process of its own waits for its turn."""

import sys
import time

from mw_herdr_client import Client, Deadline, HerdrError

from .notification import Notification

RETRY_REASONS = ("busy", "rate_limited")
RETRY_SECONDS = 60.0
PAUSE_SECONDS = 0.5


def retry_in_background(socket_path: str, notification: Notification) -> None:
    """It holds none of our descriptors, so a caller that reads our output to its end is not kept waiting."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, socket_path, *notification],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


def _retry(socket_path: str, notification: Notification) -> None:
    client, reason = Client(socket_path, Deadline(RETRY_SECONDS)), RETRY_REASONS[0]
    try:
        while reason in RETRY_REASONS:
            time.sleep(PAUSE_SECONDS)
            _, reason = client.show_notification(*notification)
    except HerdrError:
        return  # A request that got no answer may have been shown, and must not show twice.


if __name__ == "__main__":
    _retry(sys.argv[1], Notification(*sys.argv[2:]))
