"""Completion, by the Tab key of each real shell."""

import pytest

from tests.support.machine import needs
from tests.support.terminals import Tmux

SHELLS = {
    "bash": ("--norc", 'eval "$(mw-cli completion bash)"'),
    "zsh": ("-f", 'eval "$(mw-cli completion zsh)"'),
    "fish": ("--no-config -C 'set -g fish_autosuggestion_enabled 0'", "mw-cli completion fish | source"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_commands_options_agents_and_tasks(machine, shell):
    machine.run("mw-cli", "run", "--name=dates", "--", "true")
    options, loading = SHELLS[shell]
    with Tmux(machine, f"{needs(shell)} {options}") as terminal:
        terminal.press(f"{loading}; printf 'is %s\\n' loaded", "Enter")
        terminal.shows("is loaded")
        for typed, completed in [
            ("mw-cli repl", "mw-cli reply"),
            ("mw-cli result da", "mw-cli result dates"),
            ("mw-cli wait dates --an", "mw-cli wait dates --any"),
            ("mw-cli start openc", "mw-cli start opencode"),
            ("mw-cli run --task=d", "mw-cli run --task=dates"),
        ]:
            terminal.press("C-u", typed, "Tab")
            terminal.shows(completed)
