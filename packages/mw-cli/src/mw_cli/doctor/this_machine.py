"""Find out why this machine shows nothing. Each cause comes with its fix."""

import contextlib
import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from mw_herdr_client import Client, Deadline, HerdrError, current_socket, default_socket
from mw_herdr_client.siblings import sibling
from mw_records import (
    RecordError,
    TaskPlace,
    find_tasks,
    host_root,
    read_task,
    status_path,
    writable_root,
)
from mw_reporter import diagnose

from ..findings import Finding
from ..setup.installation import herdr_binary
from ..time_limit import run_with_time_limit
from .herdr_settings import check_herdr_settings

HERDR_SECONDS = 3.0
LAUNCHCTL_SECONDS = 3.0


def check_this_machine(*, with_pool: bool) -> tuple[str | None, list[Finding]]:
    """The running herdr's version, and the findings."""
    client = Client(current_socket(), Deadline(HERDR_SECONDS))
    try:
        version, findings = client.ping(), []
    except HerdrError as error:
        version, findings = None, [_no_herdr(error)]
    findings += [*check_herdr_settings(with_pool=with_pool), *_check_follower(client, with_pool=with_pool)]
    return version, [*findings, *_check_reporters(), *_check_root(), *_check_keychain()]


def has_own_tasks() -> bool:
    places, _ = find_tasks(writable_root())
    return bool(places)


def _no_herdr(error: HerdrError) -> Finding:
    fix = "start herdr" if herdr_binary() else "install herdr (https://herdr.dev), and start it"
    if current_socket() != default_socket():
        fix += "; or unset HERDR_SOCKET_PATH and HERDR_SESSION, which name this socket"
    return Finding("NO_HERDR", f"no herdr answers at {current_socket()} ({error})", fix)


def _check_root() -> Iterator[Finding]:
    for folder in (Path(writable_root(), name) for name in ("tasks", "jobs")):
        # A folder that is missing will be made in the nearest one that exists.
        existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))
        if not os.access(existing, os.W_OK):
            message = f"{existing} is read-only, so no task can be started or answered"
            yield Finding("ROOT_READ_ONLY", message, "make it writable, or set MW_ROOT to a folder that is")
            return


def _check_keychain() -> Iterator[Finding]:
    """A pane inherits herdr's login session, so we can tell only in one. Only macOS has `launchctl`."""
    if "HERDR_PANE_ID" not in os.environ:
        return
    session = run_with_time_limit(["launchctl", "managername"], LAUNCHCTL_SECONDS)
    if not session.failure and session.output.strip() != "Aqua":
        message = (
            "herdr was started outside the desktop's session, as over ssh, so its panes cannot read the "
            "Keychain and replies from a pane may not be logged in"
        )
        yield Finding("NO_KEYCHAIN", message, "stop herdr, and start it in a terminal on the Mac's desktop")


def _check_follower(client: Client, *, with_pool: bool) -> Iterator[Finding]:
    chosen = os.environ.get("MW_FOLLOW_TURN")
    fix = f"run: mkdir -p ~/.local/bin && ln -sf {shlex.quote(sibling('mw-follow-turn'))} ~/.local/bin/"
    if chosen and not shutil.which(chosen):
        yield Finding("FOLLOWER_NOT_FOUND", f"MW_FOLLOW_TURN is {chosen}, which is no program", "unset it")
    elif os.access(diagnose.default_follower(), os.X_OK):
        return
    elif _a_pane_lacks_its_follower(client):
        yield Finding("FOLLOWER_NOT_FOUND", "herdr could not find mw-follow-turn for a pane", fix)
    elif with_pool and not chosen and not _follower_is_likely_on_herdrs_path():
        message = "herdr may not find mw-follow-turn, so a pool's turns may have no transcript"
        yield Finding("FOLLOWER_NOT_FOUND", message, fix)


def _follower_is_likely_on_herdrs_path() -> bool:
    """We cannot ask herdr for its `PATH`, so we assume that it is ours less any virtual environment."""
    found = shutil.which("mw-follow-turn")
    return found is not None and not os.path.exists(f"{os.path.dirname(found)}/../pyvenv.cfg")


def _a_pane_lacks_its_follower(client: Client) -> bool:
    with contextlib.suppress(HerdrError):
        return diagnose.a_pane_lacks_its_follower(client)
    return False


def _check_reporters() -> Iterator[Finding]:
    if os.environ.get("MW_HERDR_REPORT") == "0":
        yield Finding("REPORTER_OFF", "MW_HERDR_REPORT=0 switches the reporter off", "unset MW_HERDR_REPORT")
    if diagnose.watcher_runs(default_socket()) and _the_helper_reported_its_last_turn():
        message = "mw-reporter watch is running, and mac-worker's helper reported its last turn as well"
        yield Finding("TWO_REPORTERS", message, "set herdr = false for this worker in the laptop's config")


def _the_helper_reported_its_last_turn() -> bool:
    places, _ = find_tasks(host_root())
    for place in sorted(places, key=_changed_at, reverse=True):
        with contextlib.suppress(RecordError):
            task = read_task(place)
            if task.turns and task.turns[-1].ended_at_millis:
                return task.reported_by_helper
    return False


def _changed_at(place: TaskPlace) -> float:
    try:
        return os.path.getmtime(status_path(place))
    except OSError:
        return 0.0
