"""Everything that we know about agents. Each agent is one value in one file, listed in `table`."""

from .agent import Agent as Agent, Invocation as Invocation, Sandbox as Sandbox, Site as Site
from .credentials import (
    credential_values as credential_values,
    holds_credential as holds_credential,
    is_credential as is_credential,
)
from .flags import NotResumableError as NotResumableError
from .rules import simple_commands as simple_commands, without_here_documents as without_here_documents
from .sandboxing import SEPARATE_CACHES as SEPARATE_CACHES, sandbox_to_propose as sandbox_to_propose
from .stream import StreamReader as StreamReader
from .stream_summary import StreamSummary as StreamSummary
from .streams.reader import TextReader as TextReader
from .streams.result import split_result as split_result
from .table import (
    AGENT_KINDS as AGENT_KINDS,
    AGENTS as AGENTS,
    COMMAND as COMMAND,
    agent_named as agent_named,
)

__version__ = "0.1.0"
