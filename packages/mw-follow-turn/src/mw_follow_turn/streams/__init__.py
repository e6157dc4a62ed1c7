"""Turn what an agent prints into a few common events. To add an agent: one file, and one line below."""

from .claude import ClaudeReader
from .codex import CodexReader
from .cursor import CursorReader
from .opencode import OpenCodeReader
from .reader import EventReader

READERS: dict[str, type[EventReader]] = {
    "claude": ClaudeReader,
    "codex": CodexReader,
    "cursor": CursorReader,
    "opencode": OpenCodeReader,
}
# The kind of anything that is not an agent. Its output is plain text.
COMMAND = "command"
AGENT_KINDS = (*READERS, COMMAND)
