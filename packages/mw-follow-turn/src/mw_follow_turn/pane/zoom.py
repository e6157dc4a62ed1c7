"""Give this pane its whole tab for a while. Nothing here raises, or waits long for herdr."""

import os
import time

from mw_herdr_client import Client, Deadline, HerdrError

from .screen import DISPLAY

REQUEST_SECONDS = 2.0
RESIZE_SECONDS = 1.0


def zoom_in() -> bool:
    """Return whether there is a zoom to undo. There is none if the pane had the whole tab already."""
    size = os.get_terminal_size(DISPLAY)
    if not _set_zoom(zoomed=True):
        return False
    # herdr resizes the terminal only after it has answered, and what is paged is laid out just once.
    give_up_at = time.monotonic() + RESIZE_SECONDS
    while os.get_terminal_size(DISPLAY) == size and time.monotonic() < give_up_at:
        time.sleep(0.01)
    return True


def zoom_out() -> None:
    _set_zoom(zoomed=False)


def _set_zoom(*, zoomed: bool) -> bool:
    try:
        client = Client(os.environ["HERDR_SOCKET_PATH"], Deadline(REQUEST_SECONDS))
        return client.zoom_pane(os.environ["HERDR_PANE_ID"], zoomed=zoomed)
    except (KeyError, HerdrError):
        return False
