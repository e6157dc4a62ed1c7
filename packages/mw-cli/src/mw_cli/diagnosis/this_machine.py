"""Why do I see nothing? Each cause on this machine, with its fix."""

import contextlib
import os
import shlex
import shutil
from collections.abc import Iterator

from mw_follow_turn.siblings import sibling
from mw_follow_turn.turn import RecordError, find_tasks, host_root
from mw_follow_turn.turn.records import read_record
from mw_herdr_client import Client, Deadline, HerdrError, current_socket, default_socket
from mw_reporter.diagnose import default_follower, stamp
from mw_reporter.instance import ROW_WATCHER, is_claimed
from mw_reporter.pane_contents import classify as occupant
from mw_reporter.rows import labelled_task

from ..commands.watch import INSTANCE as NOTIFYING_WATCHER
from ..local import herdr_config
from ..local.installation import config_path, herdr_binary, read_text
from .findings import Finding

HERDR_SECONDS = 3.0

_SETUP = "run: mw-cli setup --local"


def check_this_machine(*, notifications: bool | None) -> tuple[str | None, list[Finding]]:
    """The running herdr's version, and the findings. `notifications` is mac-worker's switch, if any."""
    client = Client(current_socket(), Deadline(HERDR_SECONDS))
    try:
        version, findings = client.ping(), []
    except HerdrError as error:
        fix = "start herdr" if herdr_binary() else "install herdr (https://herdr.dev), and start it"
        if current_socket() != default_socket():
            fix += "; or unset HERDR_SOCKET_PATH and HERDR_SESSION, which name this socket"
        version, findings = (
            None,
            [Finding("NO_HERDR", f"no herdr answers at {current_socket()} ({error})", fix)],
        )
    return version, [*findings, *_config(), *_follower(client), *_reporters(), *_notifiers(notifications)]


def _config() -> Iterator[Finding]:
    try:
        document = herdr_config.parse(read_text(config_path()))
    except (OSError, ValueError) as error:
        yield Finding("HERDR_CONFIG", f"{config_path()} cannot be read: {error}", "correct that file")
        return
    delivery = herdr_config.setting(document, herdr_config.TOAST_KEY)
    if delivery in (None, "off"):
        fix = _SETUP if delivery is None else f'set delivery = "herdr" under [ui.toast] in {config_path()}'
        yield Finding("TOASTS_OFF", "herdr's toasts are switched off, so no notification shows", fix)
    hidden = "does not show $mw_title and $mw_detail, a task's title and how its turn ended"
    if herdr_config.missing_token_rows(herdr_config.setting(document, herdr_config.ROWS_KEY)):
        yield Finding("SIDEBAR_HIDES_TOKENS", f"herdr's sidebar layout {hidden}", _SETUP)
    by_agent = herdr_config.setting(document, (*herdr_config.ROWS_KEY[:-1], "rows_by_agent"))
    for agent in ("claude", "codex", "cursor", "opencode"):
        rows = herdr_config.setting(by_agent, (agent,))
        if rows is not None and herdr_config.missing_token_rows(rows):
            fix = f'add ["$mw_title"], ["$mw_detail"] to rows_by_agent.{agent} in {config_path()}'
            yield Finding("SIDEBAR_HIDES_TOKENS", f"the sidebar layout for {agent} {hidden}", fix)


def _follower(client: Client) -> Iterator[Finding]:
    """herdr does not tell its `PATH`. Ours is the best guess, but for a virtual environment's folder."""
    chosen = os.environ.get("MW_FOLLOW_TURN")
    on_path = shutil.which("mw-follow-turn")
    shared = on_path and not os.path.exists(f"{os.path.dirname(on_path)}/../pyvenv.cfg")
    fix = f"run: mkdir -p ~/.local/bin && ln -sf {shlex.quote(sibling('mw-follow-turn'))} ~/.local/bin/"
    if chosen and not shutil.which(chosen):
        yield Finding("FOLLOWER_NOT_FOUND", f"MW_FOLLOW_TURN is {chosen}, which is no program", "unset it")
    elif os.access(default_follower(), os.X_OK):
        return
    elif _a_pane_lacks_its_follower(client):
        yield Finding("FOLLOWER_NOT_FOUND", "herdr could not find mw-follow-turn for a pane", fix)
    elif not shared and not chosen:
        message = (
            "herdr may not find mw-follow-turn, so only the turns of mw-cli run are sure of a transcript"
        )
        yield Finding("FOLLOWER_NOT_FOUND", message, fix)


def _a_pane_lacks_its_follower(client: Client) -> bool:
    with contextlib.suppress(HerdrError):
        ours = [pane for pane in client.snapshot().panes if labelled_task(pane.label)]
        return any(occupant(client.process_info(pane.pane_id)) == "stand-in" for pane in ours)
    return False


def _reporters() -> Iterator[Finding]:
    if os.environ.get("MW_HERDR_REPORT") == "0":
        yield Finding("REPORTER_OFF", "MW_HERDR_REPORT=0 switches the reporter off", "unset MW_HERDR_REPORT")
    if is_claimed(ROW_WATCHER, default_socket()) and _the_helper_reports():
        message = "mw-reporter watch is running, and mac-worker's helper reported its last turn as well"
        yield Finding("TWO_REPORTERS", message, "set herdr = false for this worker in the laptop's config")


def _the_helper_reports() -> bool:
    """A helper whose reporter is on leaves a `herdr` object in each turn that has ended."""
    paths = [f"{place.folder}/status.json" for place in find_tasks(host_root())[0]]
    for path in sorted(paths, key=lambda path: (stamp(path) or (0, 0))[1], reverse=True):
        with contextlib.suppress(RecordError):
            match read_record(path):
                case {"turns": [*_, {"terminal": str(), **turn}]}:
                    return turn.get("herdr") not in (None, {"state": "disabled"})
    return False


def _notifiers(notifications: bool | None) -> Iterator[Finding]:
    watching = is_claimed(NOTIFYING_WATCHER, current_socket())
    if notifications and watching:
        message = "mw-cli watch is running, and mac-worker's own notifications are on as well"
        yield Finding(
            "TWO_REPORTERS", message, "set herdr = false under [notifications] in mac-worker's config"
        )
    elif notifications is False and not watching:
        message = "herdr = false under [notifications] silences mac-worker and mw-cli run"
        yield Finding(
            "NOTIFICATIONS_OFF", message, "set it to true, or beside a stock mac-worker run: mw-cli watch"
        )
