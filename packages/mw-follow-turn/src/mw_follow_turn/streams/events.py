"""What agents do, in terms common to all of them. Text is as the agent wrote it, not yet safe to print."""

from dataclasses import dataclass

from ..turn.outcome import Question

RUN = "$"


@dataclass(slots=True)
class Message:
    text: str
    depth: int = 0


@dataclass(slots=True)
class Reasoning:
    text: str
    depth: int = 0


@dataclass(slots=True)
class Call:
    """The start of a tool's work. `verb` is `RUN` for a command; `depth` counts sub-agents."""

    verb: str
    subject: str
    depth: int = 0


@dataclass(slots=True)
class Return:
    call: Call
    output: str = ""
    failed: bool = False
    exit_code: int | None = None


@dataclass(slots=True)
class Change:
    """What a call did to a file, as the lines of a unified diff."""

    call: Call
    diff: list[str]


@dataclass(slots=True)
class Plan:
    """Each step is its text and its status, such as `pending`, `in_progress` or `completed`."""

    steps: list[tuple[str, str]]


@dataclass(slots=True)
class Notice:
    text: str


@dataclass(slots=True)
class Failure:
    text: str


@dataclass(slots=True)
class Result:
    status: str
    summary: str
    questions: list[Question]
    files_changed: list[str]


@dataclass(slots=True)
class Usage:
    """`input_tokens` includes `cached_tokens`. A figure that the stream lacks is 0."""

    input_tokens: float = 0
    cached_tokens: float = 0
    output_tokens: float = 0
    millis: float = 0
    dollars: float = 0


@dataclass(slots=True)
class Plain:
    """Whole lines that are not events."""

    text: str


@dataclass(slots=True)
class Unknown:
    name: str


Event = (
    Message | Reasoning | Call | Return | Change | Plan | Notice | Failure | Result | Usage | Plain | Unknown
)
