"""What agents do, in terms common to all of them. Text is as the agent wrote it, not yet safe to print."""

from typing import NamedTuple

from mw_records import Json, Question

RUN = "$"


class Message(NamedTuple):
    text: str
    depth: int = 0


class Reasoning(NamedTuple):
    text: str
    depth: int = 0


class Call(NamedTuple):
    """The start of a tool's work. `verb` is `RUN` for a command, and `depth` counts sub-agents."""

    verb: str
    subject: str
    depth: int = 0


class Attempt(NamedTuple):
    """A call, with the agent's own name for the tool and its arguments."""

    call: Call
    tool: str
    arguments: Json


class Return(NamedTuple):
    call: Call
    output: str = ""
    failed: bool = False
    exit_code: int | None = None


class Change(NamedTuple):
    """What a call did to a file, as the lines of a unified diff without its header."""

    call: Call
    diff: list[str]


class Plan(NamedTuple):
    """Each step is its text and its status, such as `pending`, `in_progress` or `completed`."""

    steps: list[tuple[str, str]]


class Notice(NamedTuple):
    text: str


class Failure(NamedTuple):
    text: str


class Result(NamedTuple):
    """The agent's own account of how its turn ended."""

    status: str
    summary: str
    questions: list[Question]
    files_changed: list[str]


class Usage(NamedTuple):
    """`input_tokens` includes `cached_tokens`. A figure that the stream lacks is 0."""

    input_tokens: float = 0
    cached_tokens: float = 0
    output_tokens: float = 0
    millis: float = 0
    dollars: float = 0


class Plain(NamedTuple):
    """A whole line that is not an event."""

    text: str


class Unknown(NamedTuple):
    """An event that no reader knows. `line` is its own text, or empty if that could echo the prompt."""

    name: str
    line: str = ""


Event = (
    Message | Reasoning | Call | Return | Change | Plan | Notice | Failure | Result | Usage | Plain | Unknown
)
