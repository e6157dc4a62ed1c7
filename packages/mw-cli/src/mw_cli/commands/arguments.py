"""Keep from docopt what it would misread: the words after `--`, and text that starts with `-`."""

import re

from mw_herdr_client.program import Options, UsageError

# No real argument can hold a NUL, so a word that starts with this was marked by us.
_TEXT_MARK = "\0text"
_NO_AGENTS_FLAGS = {"--wait", "--interrupt", "--beside", "--wake"}
_OPTION = re.compile(r"-[A-Za-z]+|(?P<name>--[A-Za-z][\w-]*)(?:=(?P<value>.*))?", re.DOTALL)


class Arguments:
    """Give docopt `to_parse`, and pass its answer through `restore`.

    docopt would take a flag after `--` for a prompt that was left out, and is quadratic in their number.
    """

    def __init__(self, usage: str, argv: list[str]) -> None:
        found = re.search(r"-- (<\w+>)\.\.\.(\]?)$", usage, re.MULTILINE)
        self._passed_as, self._passed = "", []
        if found and "--" in argv:
            at = argv.index("--")
            self._passed_as, self._passed = found[1], argv[at + 1 :]
            is_optional = bool(found[2])
            argv = argv[: at if is_optional else at + 2]
        takes_text = "[<prompt>]" in usage or "[<message>]" in usage
        self.to_parse = [_TEXT_MARK + word if takes_text and _is_text(word, usage) else word for word in argv]

    def restore(self, options: Options) -> Options:
        restored = {
            name: value.removeprefix(_TEXT_MARK) if isinstance(value, str) else value
            for name, value in options.items()
        }
        if stray := options.get("<flag>"):  # docopt does not insist on the `--` before them.
            word = stray[0].removeprefix(_TEXT_MARK)
            raise UsageError(
                f"unexpected argument {word}; quote your text, and put the agent's flags after --"
            )
        if self._passed_as == "<flag>" and (ours := _NO_AGENTS_FLAGS.intersection(self._passed)):
            raise UsageError(f"{min(ours)} is an option of mw-cli, so it goes before the --")
        return restored | ({self._passed_as: self._passed} if self._passed_as else {})


def _is_text(word: str, usage: str) -> bool:
    """`-5` and `--force is fine` are text. `--nmae=x` is not, so that a slip is refused and not sent."""
    if not word.startswith("-"):
        return False
    option = _OPTION.fullmatch(word)
    return not option or (" " in (option["value"] or "") and f"{option['name']}=" not in usage)
