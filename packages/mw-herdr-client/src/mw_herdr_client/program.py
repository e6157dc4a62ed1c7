"""How our scripts meet their user: one line for any failure, and never a traceback."""

import contextlib
import gc
import io
import os
import re
import select
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

import orjson
from docopt import DocoptExit, docopt

from .text import printable

Options = dict[str, Any]

# The system refuses a fork with the same error as a read that would block, whose words would mislead.
TOO_MANY_PROCESSES = "the limit on processes is reached (see ulimit -u); end some, and try again"

_PLACEHOLDER = "\0"  # No real argument can hold it.


class ExitError(Exception):
    """Ends the program with one line on stderr."""

    def __init__(self, message: str, code: int = 1) -> None:
        super().__init__(message)
        self.code = code


class UsageError(ExitError):
    def __init__(self, message: str) -> None:
        super().__init__(f"{message} (see --help)", os.EX_USAGE)


def parse(usage: str, argv: list[str], version: str) -> Options:
    """Parse `argv` by the docopt text `usage`, or raise a `UsageError` that names the argument at fault."""
    _refuse_abbreviations(usage, argv)
    try:
        return docopt(usage, argv, version=version)
    except DocoptExit as refusal:
        reason = str(refusal).partition("\n")[0]
        raise UsageError(reason if reason.startswith("-") else _explain(usage, argv)) from None


def run(
    name: str,
    version: str,
    usage: str,
    act: Callable[[Options], int],
    argv: list[str] | None,
    parse: Callable[[str, list[str], str], Options] = parse,
) -> int:
    """Return the exit code of `act`, given the parsed `argv`."""
    gc.freeze()  # Or Python would spend some 10 ms on the way out, looking for garbage among its imports.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    try:
        return act(parse(usage, sys.argv[1:] if argv is None else argv, f"{name} {version}"))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        sys.stdout = None  # Or Python would try to flush it again on the way out, and complain.
        return 0
    except ExitError as error:
        complain(f"{name}: {error}")
        return error.code
    except Exception as error:
        if is_refused_fork(error):
            complain(f"{name}: {TOO_MANY_PROCESSES}")
            return os.EX_TEMPFAIL
        complain(f"{name}: {type(error).__name__}: {error}")
        return os.EX_SOFTWARE


def is_refused_fork(error: BaseException) -> bool:
    """A write that would block says how far it got. On Linux, threads count towards the limit too."""
    is_fork = isinstance(error, BlockingIOError) and not hasattr(error, "characters_written")
    return is_fork or error.args == ("can't start new thread",)


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Pause the garbage collector. Imports leave it nothing to collect, and it slows them by some 7%."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def leave_at_once(code: int) -> NoReturn:
    """End a script without Python's slow taking apart of every module, for which a caller would wait."""
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except OSError:
        sys.exit(code)  # Python then says that the output could not be written.
    os._exit(code)


def complain(line: str) -> None:
    """One line on stderr, if there is a stderr to take it."""
    try:
        os.write(2, f"{printable(line)}\n".encode())
    except OSError:
        return


def did_you_mean(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A question that names the nearest known word, or nothing if none is near."""
    import difflib  # It is slow to import, and only a mistake needs it.

    return "".join(
        f"did you mean {near}?" for near in difflib.get_close_matches(word[:64], known, 1, likeness)
    )


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # Another program has made the terminal that we share non-blocking.
            select.select([], [descriptor], [])


def print_json(value: object) -> None:
    print(orjson.dumps(value).decode())


def _refuse_abbreviations(usage: str, argv: list[str]) -> None:
    """docopt takes any start of an option for the option, so a new one could change what a script means."""
    mentioned = set(re.findall(r"--[\w-]+=?", usage.partition("Examples:")[0]))
    names = sorted({option.removesuffix("=") for option in mentioned})
    words = iter(argv[: argv.index("--")] if "--" in argv else argv)
    for word in words:
        name = word.partition("=")[0]
        if f"{word}=" in mentioned:
            next(words, None)  # This is the option's value, whatever it looks like.
        elif name.startswith("--") and name not in names:
            meant = [option for option in names if option.startswith(name)]
            if meant:
                raise UsageError(f"unknown option {name}; did you mean {' or '.join(meant)}?")


def _explain(usage: str, argv: list[str]) -> str:
    """Name the argument at fault. docopt does not, so look for the smallest change that it accepts."""
    own = argv[: argv.index("--")] if "--" in argv else argv
    if "--" not in argv and " -- <" in usage:
        return "put -- before the command, as in: -- <command>"
    for word in own:
        name, declared = word.partition("=")[0], usage.partition("Examples:")[0]
        if name.startswith("-") and name not in declared:
            hint = "the agent's own flags go after --" if "[-- <flag>" in usage else ""
            options = [each.partition("=")[0] for each in declared.split() if each.startswith("--")]
            return "; ".join(
                filter(None, [f"unknown option {name}", did_you_mean(name, options, 0.8) or hint])
            )
    for count in (1, 2, 3):
        for name, value in _attempt(usage, argv + [_PLACEHOLDER] * count).items():
            if value in (_PLACEHOLDER, [_PLACEHOLDER]) and name.startswith("<"):
                return f"missing {name}"
    for index in reversed(range(min(len(own), 16))):
        if _attempt(usage, argv[:index] + argv[index + 1 :]):
            return f"unexpected argument {argv[index]}"
    if not argv:
        return "missing <command>"
    form = re.search(rf"^  (mw-\S+ {re.escape(argv[0])} .*)", usage, re.MULTILINE)
    return f"expected {' '.join(form[1].split())}" if form else f"unexpected argument {argv[0]}"


def _attempt(usage: str, argv: list[str]) -> Options:
    try:
        options = docopt(usage, argv, default_help=False)
    except DocoptExit:
        return {}
    # A command's name, such as `render`, must not pass for the first argument of another form.
    return {} if argv and options.get(argv[0]) is False else options
