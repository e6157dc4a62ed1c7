"""The toasts on the screen of a real herdr, with a client attached in tmux."""

import contextlib
import re
import time

from tests.support.machine import wait_for
from tests.support.terminals import Tmux

# herdr holds a toast of its own back for one second, and shows one of ours for three.
QUIET_SECONDS = 3.0
_TITLE = re.compile(r"│● (.+?) *│$", re.MULTILINE)


@contextlib.contextmanager
def client_with_toasts(machine, real_herdr):
    with real_herdr.config.open("a") as config:
        config.write('[ui.toast]\ndelivery = "herdr"\n[ui.sound]\nenabled = false\n')
    with Tmux(machine, "herdr", columns=130, lines=35) as tmux:
        tmux.shows("mine")
        real_herdr.call("server.reload_config")
        tmux.shows("reloaded config")
        wait_for(lambda: "reloaded config" not in tmux.screen())
        yield tmux


def toasts(screen, first_within=30):
    """The title of each toast that appears from now on, until there has been none for a while."""
    seen, showing, quiet_at = [], None, time.monotonic() + first_within
    while time.monotonic() < quiet_at:
        found = _TITLE.search(screen.screen())
        if found:
            if found[1] != showing:
                seen.append([found[1], time.monotonic(), 0])
            seen[-1][2], quiet_at = time.monotonic(), time.monotonic() + QUIET_SECONDS
        showing = found and found[1]
        time.sleep(0.05)
    # One that another toast displaced has shown for about a second, and one sent twice for six.
    assert all(1.5 < ended - began < 5 for _, began, ended in seen), seen
    return [title for title, *_ in seen]
