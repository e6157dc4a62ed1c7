"""`mw-cli skill`, and where it is installed. `tests/real_agents` runs its commands with the real agents."""

import re
import shlex

import pytest
from docopt import docopt

from mw_cli.setup.skill import SKILL_TEXT, skill_paths

COMMANDS = re.findall(r"^mw-cli (.*?)(?: <<.*)?$", SKILL_TEXT, re.MULTILINE)
assert COMMANDS


def test_it_prints_a_skill_with_the_header_that_agents_require(machine):
    done = machine.run("mw-cli", "skill")
    assert (done.returncode, done.stdout) == (0, SKILL_TEXT)
    # A colon or a hash in the description would make the header another YAML document than it seems.
    assert re.match(r"---\nname: mw-herdr\ndescription: [^:#\n]{1,1024}\n---\n", done.stdout)


def test_it_is_short_and_has_the_diff_read_before_the_merge():
    verbs = [line.split()[0] for line in COMMANDS]
    assert len(SKILL_TEXT.splitlines()) < 60
    assert verbs.index("diff") < verbs.index("merge")
    assert all("--worktree" in line for line in COMMANDS if line.startswith("start"))


def test_it_prefers_the_settings_and_leaves_holds_to_the_user():
    assert "--check" not in COMMANDS[0]
    assert not [line for line in COMMANDS if "--force" in line or line.startswith("review")]
    assert SKILL_TEXT.count("--force") == SKILL_TEXT.count("Never use `--force`") == 1


@pytest.mark.parametrize("line", COMMANDS)
def test_each_command_in_it_fits_that_commands_usage(machine, line):
    words = shlex.split(line)
    assert docopt(machine.run("mw-cli", words[0], "--help").stdout, words)[words[0]]


@pytest.mark.parametrize(
    ("programs", "variables", "folders"),
    [
        ([], {}, []),
        (["claude"], {}, [".claude"]),
        (["claude"], {"CLAUDE_CONFIG_DIR": "work"}, ["work"]),
        (["codex", "pi"], {}, [".agents"]),
        (["claude", "gemini"], {}, [".claude", ".agents"]),
    ],
)
def test_it_goes_only_where_an_installed_agent_looks(machine, monkeypatch, programs, variables, folders):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    for name, folder in {"HOME": "", "PATH": "bin", **variables}.items():
        monkeypatch.setenv(name, str(machine.home / folder))
    for program in programs:
        machine.program(program, "")
    assert skill_paths() == [machine.home / folder / "skills/mw-herdr/SKILL.md" for folder in folders]
