"""Which of a project's files decide what its check tests. They are told by their paths."""

import json
import os
import re
import shlex
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from functools import partial
from typing import Any

_TEST = r"""(?x)
      (?:^|/) (?: tests? | __tests__ | spec | e2e | testdata | __snapshots__ ) /
    | (?:^|[/._-]) (?:run)? tests? (?:[_-][^/]*)? \. \w+ $    # test_a.py, a_test.go, a.test.js, run-tests.sh
    | [._] spec \. \w+ $ | \w Tests? \. (?:java|kt|cs|swift|php|scala) $
"""
_CODE = r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|swift|php|scala|exs?|c|cc|cpp|sh|bats|lua|pl|t)$"
_RUNNERS_OWN = r"""(?x)
      conftest\.py | \.?pytest\.(?:ini|toml) | tox\.ini | noxfile\.py | \.coveragerc | \.rspec
    | (?:jest|vitest|ava|playwright|cypress|karma) \. (?:conf|config|setup|workspace) \..*
    | \.mocharc.* | \.taprc | phpunit\.xml.* | nextest\.toml | bunfig\.toml
"""
_READ_BY = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_INTERPRETER = r"(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|source|\."
_RUST_TESTS = r"(?m)^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*mod \w+ \{"


def is_test(path: str) -> bool:
    """A test's data and helpers count too."""
    return re.search(_TEST, path) is not None and not path.startswith(".github/workflows/")


def is_test_code(path: str) -> bool:
    return is_test(path) and re.search(_CODE, path) is not None


def is_runners_own(path: str) -> bool:
    return bool(re.fullmatch(_RUNNERS_OWN, os.path.basename(path))) or path.endswith(".cargo/config.toml")


def takes_over_go_tests(path: str, text: str) -> bool:
    """A new file can decide what becomes of a package's tests, or take them out of its module's reach."""
    return path.endswith("/go.mod") or (path.endswith("_test.go") and "func TestMain(" in text)


def reach_of_runners_file(path: str) -> str:
    """The folder whose tests it could switch off. pytest hands every test to the hooks of any conftest.py."""
    return "" if path.endswith("conftest.py") else os.path.dirname(path).removesuffix(".cargo")


def paths_named_by(check: str, subfolder: str) -> tuple[set[str], set[str]]:
    """Every word of the check as a path from the root, and those of them that it runs as scripts."""
    named, scripts, folder = set[str](), set[str](), subfolder
    for command in re.split(r"[;&|()\n]", check):
        with suppress(ValueError):  # The quotes were around one of those separators.
            words = [word for word in shlex.split(command) if not re.match(r"-|\w+=", word)]
            for before, word in zip(["", *words], words, strict=False):
                named.add(path := os.path.normpath(os.path.join(folder, word.partition("::")[0])))
                is_script = re.fullmatch(_INTERPRETER, os.path.basename(before)) or word.startswith("./")
                scripts.update([path] if is_script or not before else ())
                scripts.update(os.path.normpath(f"{folder}/{name}") for name in _READ_BY.get(word, ()))
                folder = path if before == "cd" else folder
    return named, scripts


def part_restorer(path: str) -> Callable[[str, str], str] | None:
    """For a file that is only partly about tests. Given its old text and its new, it puts that part back."""
    return _with_old_rust_tests if path.endswith(".rs") else _PART_RESTORERS.get(os.path.basename(path))


def _with_old_rust_tests(old: str, new: str) -> str:
    """By custom, a Rust file's own tests are a module at its end."""
    if not (theirs := re.search(_RUST_TESTS, old)):
        return new
    ours = re.search(_RUST_TESTS, new)
    return new[: ours.start() if ours else None] + old[theirs.start() :]


def _with_old_settings(keys: str, old: str, new: str, *, is_json: bool = False) -> str:
    """The rest of a manifest stays, since the work may need a new dependency."""
    import tomlkit  # noqa: PLC0415 (tomlkit is slow to import)

    parse, dump = (json.loads, json.dumps) if is_json else (tomlkit.parse, tomlkit.dumps)
    with suppress(ValueError):  # The check has passed, so it does not read the file.
        before, after, has_changed = parse(old), parse(new), False
        for *tables, name in (key.split(".") for key in keys.split()):
            theirs, ours = _table(before, tables), _table(after, tables)
            if theirs.get(name) != ours.get(name):
                has_changed = True
                ours.pop(name, None)
                ours.update({name: theirs[name]} if name in theirs else {})
        return dump(after) if has_changed else new
    return new


def _table(document: Any, keys: list[str]) -> MutableMapping[str, Any]:
    for key in keys:
        document = document.setdefault(key, {}) if isinstance(document, MutableMapping) else {}
    return document if isinstance(document, MutableMapping) else {}


def _with_old_section(old: str, new: str) -> str:
    section = r"(?ms)^\[tool:pytest\].*?(?=^\[|\Z)"
    theirs = re.findall(section, old)
    return new if theirs == re.findall(section, new) else "\n".join([re.sub(section, "", new), *theirs])


_PART_RESTORERS: dict[str, Callable[[str, str], str]] = {
    "package.json": partial(_with_old_settings, "scripts jest mocha ava", is_json=True),
    "pyproject.toml": partial(_with_old_settings, "tool.pytest tool.tox"),
    "Cargo.toml": partial(
        _with_old_settings,
        "test lib.test lib.doctest lib.harness package.autotests workspace.default-members",
    ),
    "setup.cfg": _with_old_section,
}
