"""What `mw-cli` keeps beside a task's records in order to go on with it. None of this is scrubbed.

The keys of the private file are the fields of `Private`. It holds no first prompt and no credential.
"""

from enum import StrEnum
from typing import NamedTuple

import orjson

from .outcome import Question
from .reading import is_locked, job_folder, read_bytes, read_record
from .task import RecordError, Task, TaskPlace, Turn

PRIVATE, REPLY, ATTACHMENT = "private.json", "reply.txt", "attached"
MAX_PRIVATE_BYTES = 16 * 1024 * 1024


class Launch(NamedTuple):
    """How the first turn started its agent. `obstacle`, if there is one, says why that cannot be repeated."""

    agent: str
    program: str
    flags: list[str]
    environment: dict[str, str]
    credential_names: list[str]
    obstacle: str = ""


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

    def continued_by(self, offered: "Private | None") -> "Private":
        """This file's content once another turn has begun.

        A turn from `run --task` has a command line of its own, which it has `offered`. Later replies use
        that only if the stored one cannot be repeated, or is for another agent.
        """
        kept = self._replace(questions=(), allow_flags=())
        if offered is None:
            return kept
        kept = kept._replace(socket=kept.socket or offered.socket, wake=offered.wake or kept.wake)
        first, this = kept.launch, offered.launch
        if first is None or (this and not this.obstacle and (first.obstacle or first.agent != this.agent)):
            return kept._replace(folder=offered.folder, launch=this)
        return kept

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
    """Where the agent's own screen is open on the task's session."""

    NONE = "none"
    IN_HERDR = "in_herdr"
    ELSEWHERE = "elsewhere"


def read_private(place: TaskPlace) -> Private:
    """It is empty for a pool's task, for one from before there was such a file, and if it is damaged."""
    try:
        stored = read_record(f"{place.folder}/{PRIVATE}", MAX_PRIVATE_BYTES)
        return Private(
            _os_text(stored["folder"]),
            _os_text(stored["socket"]),
            str(stored["beside"]),
            stored["wake"] and WakeTarget(**stored["wake"]),
            stored["launch"] and _launch(Launch(**stored["launch"])),
            tuple([Question(**question) for question in stored["questions"]]),
            {job_id: Session(**session) for job_id, session in stored["sessions"].items()},
            tuple(stored["allow_flags"]),
            _os_text(stored.get("project") or stored["folder"]),
        )
    except (RecordError, LookupError, TypeError, ValueError, AttributeError):
        return Private()


def encode_private(private: Private) -> bytes:
    return orjson.dumps(_plain(private))


def read_reply(task: Task, turn: Turn) -> str:
    """The operator's message that began `turn`. It is empty unless `mw-cli reply` did."""
    if not task.ours or turn.number == 1:
        return ""
    try:
        path = f"{job_folder(task.place.root, task.ids(turn))}/{REPLY}"
        return read_bytes(path, MAX_PRIVATE_BYTES).decode(errors="replace")
    except RecordError:
        return ""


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


def _plain(value: object) -> object:
    """`value` in JSON's types. A path or an argument that is not UTF-8 becomes the list of its bytes."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, str) and value.encode(errors="replace").decode() != value:
        return list(value.encode(errors="surrogateescape"))
    return value


def _os_text(stored: str | list[int]) -> str:
    return stored if isinstance(stored, str) else bytes(stored).decode(errors="surrogateescape")


def _launch(stored: Launch) -> Launch:
    return stored._replace(
        program=_os_text(stored.program),
        flags=[_os_text(flag) for flag in stored.flags],
        environment={name: _os_text(value) for name, value in stored.environment.items()},
    )
