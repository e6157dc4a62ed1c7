"""`mw-cli completion`."""

import re
from importlib import import_module, resources

from mw_agents import AGENTS
from mw_herdr_client.program import Options, UsageError
from mw_records import RecordError, find_tasks, is_name, read_task

from . import NAMES

USAGE = """Print the script that completes commands, options and tasks in a shell.

Usage:
  mw-cli completion <shell>
  mw-cli completion --for [-- <word>...]

<shell> is bash, zsh or fish.

Options:
  --for      Print what may follow these words. The scripts call this.
  -h --help  Show this text.

Examples:
  eval "$(mw-cli completion bash)"    # in ~/.bashrc
  eval "$(mw-cli completion zsh)"     # in ~/.zshrc
  mw-cli completion fish | source     # in ~/.config/fish/config.fish
"""

SHELLS = ("bash", "zsh", "fish")


def act(options: Options) -> int:
    if options["--for"]:
        print("\n".join(_candidates(options["<word>"])))
    elif options["<shell>"] in SHELLS:
        print(
            resources.files("mw_cli").joinpath(f"completions/mw-cli.{options['<shell>']}").read_text(), end=""
        )
    else:
        raise UsageError(f"<shell> must be one of {', '.join(SHELLS)}")
    return 0


def _candidates(words: list[str]) -> list[str]:
    """`words` are those after `mw-cli`, and the last is the one being typed."""
    *before, current = words or [""]
    if not before:
        found = list(NAMES)
    elif before[0] not in NAMES or "--" in before:
        found = []
    else:
        found = _for_command(before, current, import_module(f"{__package__}.{before[0]}").USAGE)
    return [candidate for candidate in found if candidate.startswith(current)]


def _for_command(before: list[str], current: str, usage: str) -> list[str]:
    if (option := current.partition("=")[0]) in ("--task", "--after") and "=" in current:
        return [f"{option}={handle}" for handle in _task_handles()]
    if "=" in current:
        return []
    if current.startswith("-"):
        return re.findall(r"^  (?:-\w )?(--[a-z-]+=?)", usage, re.MULTILINE)
    is_first = all(word.startswith("-") for word in before[1:])
    if "<task>..." in usage or (is_first and "<task>" in usage):
        return _task_handles()
    return {"start": list(AGENTS), "completion": list(SHELLS)}.get(before[0], []) if is_first else []


def _task_handles() -> list[str]:
    handles = []
    for place in find_tasks()[0]:
        try:
            name = read_task(place).name
        except RecordError:
            name = ""
        handles.append(name if is_name(name) else place.task_id[:12])
    return sorted(handles)
