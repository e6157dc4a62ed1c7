"""What `mw-cli doctor` asks about the reporter on this machine."""

from mw_herdr_client import Client

from .instance import NOTIFYING_WATCHER, ROW_WATCHER, is_claimed
from .launch import default_follower as default_follower
from .pane_contents import classify
from .rows import labelled_task


def watcher_runs(socket_path: str) -> bool:
    """Whether `mw-reporter watch` is running for this socket, with or without `--notify`."""
    return is_claimed(ROW_WATCHER, socket_path)


def notifying_watcher_runs(socket_path: str) -> bool:
    """Whether `mw-reporter watch --notify` is running for this socket."""
    return is_claimed(NOTIFYING_WATCHER, socket_path)


def a_pane_lacks_its_follower(client: Client) -> bool:
    """Whether herdr could not find `mw-follow-turn` for one of our panes. This may raise `HerdrError`."""
    ours = [pane for pane in client.snapshot().panes if labelled_task(pane.label)]
    return any(classify(client.process_info(pane.pane_id)) == "stand-in" for pane in ours)
