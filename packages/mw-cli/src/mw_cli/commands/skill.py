"""`mw-cli skill`."""

from mw_herdr_client.program import Options

from ..setup.skill import SKILL_TEXT

USAGE = """Print a SKILL.md that teaches an interactive agent to hand work to headless ones.

Usage:
  mw-cli skill

`mw-cli setup --local` offers to install it for the agents on this machine.

Options:
  -h --help  Show this text.

Examples:
  mw-cli skill > .claude/skills/mw-herdr/SKILL.md
"""


def act(options: Options) -> int:
    print(SKILL_TEXT, end="")
    return 0
