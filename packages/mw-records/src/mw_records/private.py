"""What `mw-cli` keeps beside a task's records in order to go on with it. None of this is scrubbed.

The keys of the private file are the fields of `Private`.
"""

import functools
import os
from enum import StrEnum
from typing import NamedTuple

from .codec import decode
from .decoding import loads
from .format import PRIVATE
from .outcome import Question
from .progress import Sides
from .reading import is_locked, job_folder, read_bytes
from .task import RecordError, Task, TaskPlace, Turn

REPLY, ATTACHMENT, REPORTED = "reply.txt", "attached", "reported"
# The first has the first prompt without its secrets. The second has, word for word, what `retry` would send.
PROMPT, UNSENT = "prompt.txt", "unsent.txt"
MAX_PRIVATE_BYTES = 16 * 1024 * 1024


class Launch(NamedTuple):
    """How the first turn started its agent. `obstacle`, if there is one, says why that cannot be repeated."""

    agent: str
    program: str
    flags: list[str]
    environment: dict[str, str]
    credential_names: list[str]
    obstacle: str = ""
    unstored_names: tuple[str, ...] = ()
    """Its variables that are neither credentials nor plainly harmless. A later turn has its caller's."""
    needs_sandbox: bool = False
    """Its flags are safe only while the agent's own sandbox is on."""


class WakeTarget(NamedTuple):
    """The interactive agent that delegated the task."""

    pane_id: str
    terminal_id: str
    agent: str
    pid: int


class Session(NamedTuple):
    """The agent's own session after a turn, with the usage that the agent reported then."""

    session_id: str
    totals: dict[str, float]


class Denial(NamedTuple):
    """A call that an agent was not allowed to make."""

    call: str
    has_rule: bool
    """A narrow rule allows it, so `reply --allow` can."""
    wider_flags: tuple[str, ...] = ()
    """Where it has no rule, these would allow it, and other calls too."""


class StoredWorktree(NamedTuple):
    """`project` is the root of the operator's checkout, and `base` the commit that they chose, if any."""

    project: str
    path: str
    target: str
    name: str
    base: str = ""
    parent: str = ""
    """The worktree in which the task was started, if it was. The target is then that one's branch."""
    is_for_upstream: bool = False
    """Its work is to be pushed, and so goes on top of the target's upstream."""


class Rules(NamedTuple):
    """The options and settings with which a task began. Its setup is read from the settings at need."""

    check: str = ""
    """Its own. Without one, a task in a worktree has the check that the settings have just then."""
    no_check: bool = False
    repairs: int = 0
    resume_after_limit: bool = False
    timeout: float | None = None
    settings_path: str = ""
    """Its settings are read from this file, since a pane or a script may have another `XDG_CONFIG_HOME`."""


class Private(NamedTuple):
    folder: str = ""
    """Where the task's commands run."""
    socket: str = ""
    beside: str = ""
    wake: WakeTarget | None = None
    launch: Launch | None = None
    questions: tuple[Question, ...] = ()
    """The newest turn's, in the agent's own words."""
    sessions: dict[str, Session] = {}  # noqa: RUF012 (it is never changed in place)
    """By job id."""
    allow_flags: tuple[str, ...] = ()
    """The agent's flags that would allow the tool for which the newest turn is blocked."""
    project: str = ""
    """The folder in which the operator started the task."""
    fingerprints: dict[str, str] | None = None
    """A salted hash of each credential of the first turn. Without this, `launch` has only a few variables."""
    account: str = ""
    """The provider or kind of key that the agent's stream last named."""
    grant_flags: tuple[str, ...] = ()
    """The narrowest rules that would allow what the newest turn was denied."""
    denials: tuple[Denial, ...] = ()
    """The newest turn's."""
    worktree: StoredWorktree | None = None
    rules: Rules = Rules()
    subject: str = ""
    """The operator's own title, for the first line of its commits."""
    own_message: str = ""
    """The commit's message as the operator has edited it."""
    own_message_turn: int = 0
    seen: Sides = Sides()
    """The work as it was when the operator last opened its diff in a review."""
    seen_turn: int = 0
    """The newest turn at that time, which tells whether that work has since been merged."""
    messages: tuple[str, ...] = ()
    """What `reply --queue` has left for the next turn, word for word."""

    def with_offer(self, offered: "Private") -> "Private":
        """A turn from `run --task` has a command line of its own, which it has `offered`.

        Later replies use that only if the stored one cannot be repeated, or is for another agent.
        """
        kept = self._replace(socket=self.socket or offered.socket, wake=offered.wake or self.wake)
        first, this = kept.launch, offered.launch
        if first is None or (this and not this.obstacle and (first.obstacle or first.agent != this.agent)):
            folder = self.folder if self.worktree else offered.folder
            return kept._replace(folder=folder, launch=this, fingerprints=offered.fingerprints)
        return kept

    def without_sessions(self, job_ids: list[str]) -> "Private":
        return self._replace(
            sessions={key: each for key, each in self.sessions.items() if key not in job_ids}
        )

    def last_session(self, turns: list[Turn]) -> Session | None:
        """The newest session, with the last usage reported for it, since a cancelled turn reports none."""
        known = [self.sessions[turn.job_id] for turn in reversed(turns) if turn.job_id in self.sessions]
        counted = [each for each in known if each.totals and each.session_id == known[0].session_id]
        return next(iter(counted + known), None)


class Carried(NamedTuple):
    """What a turn takes over from those before it."""

    session_id: str = ""
    totals: dict[str, float] = {}  # noqa: RUF012 (it is never changed in place)
    is_reply: bool = False


class Attachment(StrEnum):
    """Where the agent's own screen is open on the task's session, or that a command is at its work."""

    NONE = "none"
    IN_HERDR = "in_herdr"
    ELSEWHERE = "elsewhere"
    MERGING = "merging"
    CHECKING = "checking"


def read_private(place: TaskPlace) -> Private:
    """For showing a task. It is empty if the file is damaged, so never write back what this gives."""
    try:
        return require_private(place)
    except RecordError:
        return Private()


def require_private(place: TaskPlace) -> Private:
    """It is empty for a task that has no such file, and raises `RecordError` if that cannot be read."""
    path = f"{place.folder}/{PRIVATE}"
    return _decoded(read_bytes(path, MAX_PRIVATE_BYTES)) if os.path.lexists(path) else Private()


def read_reply(task: Task, turn: Turn) -> str:
    """The message that began `turn`, without its secrets. A first prompt or a retry has none."""
    path = f"{job_folder(task.place.root, task.ids(turn))}/{REPLY}"
    return _message_in(path).decode(errors="replace") if task.ours and turn.number > 1 else ""


def read_prompt(place: TaskPlace) -> str:
    """This is for the operator's own commands. Neither herdr, nor the pane, nor any JSON gets it."""
    return _message_in(f"{place.folder}/{PROMPT}").decode(errors="replace")


def read_unsent(place: TaskPlace) -> bytes:
    return _message_in(f"{place.folder}/{UNSENT}")


def _message_in(path: str) -> bytes:
    try:
        return read_bytes(path, 2 * MAX_PRIVATE_BYTES)
    except RecordError:
        return b""


def was_reported(task: Task) -> bool:
    """Whether a `wait` has told of the newest turn's end."""
    return os.path.exists(f"{job_folder(task.place.root, task.ids(task.turns[-1]))}/{REPORTED}")


def carried_into(task: Task, turn: Turn) -> Carried:
    earlier = [each for each in task.turns if each.number < turn.number]
    session = read_private(task.place).last_session(earlier) if task.ours and earlier else None
    return Carried(*session, is_reply=bool(read_reply(task, turn))) if session else Carried()


def attachment(place: TaskPlace) -> Attachment:
    """`mw-cli attach` writes the answer into a file that it keeps locked, so a crash cannot leave it set."""
    path = f"{place.folder}/{ATTACHMENT}"
    try:
        return Attachment(read_bytes(path).decode()) if is_locked(path) else Attachment.NONE
    except (RecordError, ValueError):
        return Attachment.NONE


@functools.lru_cache(maxsize=1)  # The transcript of a long task asks for it at every turn.
def _decoded(data: bytes) -> Private:
    try:
        private = decode(Private, stored := loads(data))
    except ValueError:
        raise RecordError(f"{PRIVATE} is damaged") from None
    if (stored.get("rules") or {}).get("check_is_projects"):  # An earlier release stored the settings' check.
        private = private._replace(rules=private.rules._replace(check=""))
    # A release without worktrees stored only the folder.
    return private._replace(project=private.project or private.folder)
