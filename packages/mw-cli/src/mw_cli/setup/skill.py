"""The skill that teaches an agent to delegate, and the places where agents look for it."""

import os
import shutil
from pathlib import Path

from mw_agents import AGENTS, agent_named

SKILL_TEXT = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")

# Other programs than Cursor are called `agent` too, and `agent_named` leaves that name out.
_READ_THE_SHARED_FOLDER = [
    name for agent in AGENTS.values() for name in agent.programs if name != "claude" and agent_named(name)
]


def skill_paths() -> list[Path]:
    """The `SKILL.md` files to write so that every agent on `PATH` finds the skill."""
    folders = []
    if shutil.which("claude"):
        folders.append(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"))
    if any(map(shutil.which, _READ_THE_SHARED_FOLDER)):
        folders.append(Path.home() / ".agents")
    return [folder / "skills/mw-herdr/SKILL.md" for folder in folders]
