"""The agents that we know. To add one, write its file and list it here."""

import os

from .agent import Agent
from .kinds import claude, codex, cursor, gemini, opencode, pi, qwen

AGENTS: dict[str, Agent] = {
    module.AGENT.kind: module.AGENT for module in (claude, codex, cursor, gemini, opencode, pi, qwen)
}
# This is the kind of anything that is not an agent, whose output is plain text.
COMMAND = "command"
AGENT_KINDS = (*AGENTS, COMMAND)


def agent_named(program: str, *, loosely: bool = False) -> Agent | None:
    """The agent that is run by this name or path. Cursor shares the name `agent` with other programs."""
    name = os.path.basename(program)
    if name == "agent" and not loosely:
        return None
    return next((agent for agent in AGENTS.values() if name in agent.programs), None)
