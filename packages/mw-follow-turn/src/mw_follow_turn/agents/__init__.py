"""Everything that we know about agents. Each agent is one value in one file, listed in `table`."""

from ..streams.errors import UNEXPLAINED as UNEXPLAINED, error_sentence as error_sentence
from ..streams.events import RUN as RUN, Result as Result, Usage as Usage
from ..streams.tools import Attempt as Attempt, ToolReader as ToolReader
from .agent import Agent as Agent, Invocation as Invocation
from .flags import NotResumableError as NotResumableError
from .stream import StreamReader as StreamReader
from .table import (
    AGENT_KINDS as AGENT_KINDS,
    AGENTS as AGENTS,
    COMMAND as COMMAND,
    agent_named as agent_named,
)
