"""Parse a command's arguments by its usage text, and keep from docopt the words that it would misread."""

import re

from mw_herdr_client import program
from mw_herdr_client.program import Options, UsageError

# No agent has a flag of these names, so among an agent's flags they are refused as misplaced.
_NO_AGENTS_FLAGS = {"--wait", "--interrupt", "--beside", "--wake"}
_STANDING_OPTIONS = {"--waiting", "--failed", "--done", "--running", "--queued"}

# No real argument can hold a NUL, so a word that starts with this was marked by us.
_TEXT_MARK = "\0text"
_OPTION = re.compile(r"-[A-Za-z]+|(?P<name>--[A-Za-z][\w-]*)(?:=(?P<value>.*))?", re.DOTALL)


def parse(usage: str, argv: list[str], version: str) -> Options:
    # This maps each line under "Options:", such as `--title=T`, from its name to its "=", if it has one.
    declared = dict(re.findall(r"^  (?:-\w )?(--[\w-]+)(=?)", usage, re.MULTILINE))
    argv, passed_as, passed = _split_off_passed_words(usage, argv)
    if "[<prompt>]" in usage or "[<message>]" in usage:
        argv = [_TEXT_MARK + word if _is_text(word, declared) else word for word in argv]
    if "--here" in declared and (word := min(_STANDING_OPTIONS.intersection(argv) - {*declared}, default="")):
        raise UsageError(f"{word} selects tasks that {argv[0]} does not act on")
    parsed = program.parse(usage, argv, version)
    options = {
        name: value.removeprefix(_TEXT_MARK) if isinstance(value, str) else value
        for name, value in parsed.items()
    }
    if stray := options.get("<flag>"):  # docopt does not insist on the `--` before them.
        word = stray[0].removeprefix(_TEXT_MARK)
        raise UsageError(f"unexpected argument {word}; quote your text, and put the agent's flags after --")
    if passed_as == "<flag>" and (
        misplaced := _NO_AGENTS_FLAGS & {word.partition("=")[0] for word in passed}
    ):
        raise UsageError(f"{min(misplaced)} is an option of mw-cli, so it goes before the --")
    return options | ({passed_as: parsed[passed_as] + passed} if passed else {})


def _split_off_passed_words(usage: str, argv: list[str]) -> tuple[list[str], str, list[str]]:
    """Return the words for docopt, and the name and the words of the list that follows `--`.

    docopt would take one of those for a prompt that was left out, and is quadratic in their number.
    """
    found = re.search(r"-- (<[\w-]+>)\.\.\.(\]?)", usage)
    if not found or "--" not in argv:
        return argv, "", []
    at, name, is_optional = argv.index("--"), found[1], found[2]
    return (argv[:at], name, argv[at + 1 :]) if is_optional else (argv[: at + 2], name, argv[at + 2 :])


def _is_text(word: str, declared: dict[str, str]) -> bool:
    """`-5` and `--force is fine` are text. `--nmae=x` is not, so that a slip is refused and not sent."""
    if not (option := _OPTION.fullmatch(word)):
        return word.startswith("-")
    return " " in (option["value"] or "") and not declared.get(option["name"])
