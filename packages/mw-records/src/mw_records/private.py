"""What `mw-cli` keeps beside a task's records in order to go on with it. None of this is scrubbed.

The keys of the private file are the fields of `Private`.
"""

import functools
import os
from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

import orjson

from .decoding import Json, loads
from .format import PRIVATE
from .outcome import Question
from .reading import is_locked, job_folder, read_bytes
from .task import RecordError, Task, TaskPlace, Turn

REPLY, ATTACHMENT = "reply.txt", "attached"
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
    fingerprints: dict[str, str] | None = None
    """A salted hash of each credential of the first turn. Without this, `launch` has only a few variables."""
    account: str = ""
    """The provider or kind of key that the agent's stream last named."""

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
            return kept._replace(folder=offered.folder, launch=this, fingerprints=offered.fingerprints)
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
    """Where the agent's own screen is open on the task's session."""

    NONE = "none"
    IN_HERDR = "in_herdr"
    ELSEWHERE = "elsewhere"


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


def encode_private(private: Private, stored: Json) -> bytes:
    """Keys of the `stored` file that only a later release knows are kept."""
    return orjson.dumps(_plain(private, stored))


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


def _plain(value: object, stored: Any = None) -> object:
    """`value` in JSON's types. A path or an argument that is not UTF-8 becomes the list of its bytes."""
    stored = stored if isinstance(stored, dict) else {}
    if hasattr(value, "_asdict"):
        return stored | {key: _plain(inner, stored.get(key)) for key, inner in value._asdict().items()}
    if isinstance(value, dict):
        return {key: _plain(inner, stored.get(key)) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, str) and value.encode(errors="replace").decode() != value:
        return list(value.encode(errors="surrogateescape"))
    return value


def _with_texts(value: Any) -> Any:
    """The reverse of what `_plain` does to text."""
    if isinstance(value, dict):
        return {key: _with_texts(inner) for key, inner in value.items()}
    if not isinstance(value, list):
        return value
    is_text = bool(value) and all(type(each) is int for each in value)
    return bytes(value).decode(errors="surrogateescape") if is_text else list(map(_with_texts, value))


def _record(kind: Any) -> Callable[[Json], Any]:
    return lambda stored: stored and kind(**{key: stored[key] for key in kind._fields if key in stored})


_DECODERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("folder", "socket", "beside", "project", "account"), str),
    "wake": _record(WakeTarget),
    "launch": _record(Launch),
    "questions": lambda stored: tuple(map(_record(Question), stored)),
    "sessions": lambda stored: {job_id: _record(Session)(each) for job_id, each in stored.items()},
    "allow_flags": tuple,
    "fingerprints": lambda stored: stored and dict(stored),
}


@functools.lru_cache(maxsize=1)  # The transcript of a long task asks for it at every turn.
def _decoded(data: bytes) -> Private:
    try:
        stored = {key: _with_texts(value) for key, value in loads(data).items() if key in _DECODERS}
        private = Private(**{key: _DECODERS[key](value) for key, value in stored.items()})
    except (TypeError, ValueError, AttributeError):
        raise RecordError(f"{PRIVATE} is damaged") from None
    return private._replace(project=private.project or private.folder)
