"""The setup and the check that a project's files call for. Nothing here does I/O.

A command is made of our own words alone. The files only choose among them.
"""

import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..setup.toml_text import setting

Files = Mapping[str, str]

_FOR_TESTS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(
    r"""requirements (?: [-_/] (?:tests?|testing|dev) )? \.txt      # requirements/dev.txt
      | (?:tests?|dev) [-_/] requirements\.txt                      # tests/requirements.txt""",
    re.VERBOSE,
)
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_TEST_SCRIPTS = ("test", "test:ci", "test:run", "test:unit")
# `CI=true` makes the runners that watch by default run once, but it does not outrank these.
_WATCHING = re.compile(
    r"""(?:--|:) watch (?:All)? (?! [\w-] | [=\s]false )            # jest --watchAll, npm run test:watch
      | \b (?:ava|mocha|tsc|vitest) \b [^&|;]* \s -w \b | \b vitest \s+ (?:watch|dev) \b | \b nodemon \b""",
    re.VERBOSE,
)
_MANIFESTS = {
    *("pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "package.json", *_NODE_LOCKS),
    *("Cargo.toml", "Cargo.lock", "go.mod", "go.sum", *_MAKEFILES),
}


class Recipe(NamedTuple):
    tools: Sequence[str] = ()
    setup: str = ""
    check: str = ""
    gaps: Sequence[str] = ()
    """Each says why a part of the project has no check."""


def recipe_for(files: Files) -> Recipe:
    """Every language that has tests is set up and checked. make is asked only if none has."""
    found: list[Recipe] = []
    for language in (_python, _node, _cargo, _go):
        try:
            found += filter(None, [language(files)])
        except _UnreadableError as error:
            found.append(Recipe(gaps=[str(error)]))
    parts = [each for each in found if each.check] or [*found, *filter(None, [_make(files)])]
    return Recipe(
        [tool for part in parts for tool in part.tools],
        " && ".join(part.setup for part in parts if part.setup),
        " && ".join(part.check for part in parts if part.check),
        [gap for each in found for gap in each.gaps],
    )


def is_manifest(path: str) -> bool:
    return path in _MANIFESTS or bool(_REQUIREMENTS.fullmatch(path))


def _python(files: Files) -> Recipe | None:
    project = _parsed(files, "pyproject.toml", tomllib.loads)
    python = ". .venv/bin/activate && python"
    if "uv.lock" in files or ("poetry.lock" not in files and _table(project, "tool", "uv")):
        tool, setup = "uv", _uv_setup(files, project)
        python = f"uv run --no-sync{'' if _locks_pytest(files, 'uv.lock') else ' --with pytest'} python"
    elif "poetry.lock" in files or _table(project, "tool", "poetry"):
        tool, setup = "poetry", _poetry_setup(files, project)
    elif setup := _pip_setup(files, project):
        tool = "python3"
    else:
        return None
    if "manage.py" in files and not any("pytest" in files[path] for path in filter(is_manifest, files)):
        return Recipe([tool], setup, f"{python} manage.py test")
    if any(map(_PYTHON_TEST.search, files)):
        return Recipe([tool], setup, f"{python} -m pytest -q")
    return Recipe([tool], setup, gaps=["no Python file is named test_*.py or *_test.py"])


def _uv_setup(files: Files, project: object) -> str:
    words = ["uv sync --frozen" if "uv.lock" in files else "uv sync"]
    words += ["--all-packages"] if _table(project, "tool", "uv", "workspace") else []
    words += [f"--group {name}" for name in _for_tests(project, "dependency-groups")]
    words += [f"--extra {name}" for name in _for_tests(project, "project", "optional-dependencies")]
    return " ".join(words)


def _poetry_setup(files: Files, project: object) -> str:
    """Left to itself, Poetry installs into the active environment, or into one that it shares."""
    own_environment = "POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true"
    groups = _for_tests(project, "tool", "poetry", "group") or _for_tests(project, "dependency-groups")
    words = [f"env -u VIRTUAL_ENV -u CONDA_PREFIX {own_environment} poetry install"]
    words += [f"--with {name}" for name in groups]
    words += [f"--extras {name}" for name in _for_tests(project, "project", "optional-dependencies")]
    words += [] if _locks_pytest(files, "poetry.lock") else ["&& .venv/bin/pip install -q pytest"]
    return " ".join(words)


def _pip_setup(files: Files, project: object) -> str:
    wanted = [f"-r {path}" for path in files if _REQUIREMENTS.fullmatch(path)]
    older = files.get("setup.py", "") + files.get("setup.cfg", "")
    if "setup.py" in files or _table(project, "project") or _table(project, "build-system"):
        extras = _for_tests(project, "project", "optional-dependencies")
        extras += [name for name in _FOR_TESTS if re.search(rf"""\b{name}["']?\s*[:=]""", older)]
        wanted.append(f"-e '.[{extras[0]}]'" if extras else "-e .")
    groups = _for_tests(project, "dependency-groups")
    if not (wanted := [*wanted, *(f"--group {name}" for name in groups)]):
        return ""
    installs = [*(["'pip>=25.1'"] if groups else []), " ".join([*wanted, "pytest"])]
    steps = [f".venv/bin/pip install -q {each}" for each in installs]
    return " && ".join(["(test -x .venv/bin/pip || python3 -m venv .venv)", *steps])


def _for_tests(project: object, *key: str) -> list[str]:
    """The one group or extra of that table which is likeliest to have what the tests need."""
    return [name for name in _FOR_TESTS if name in _table(project, *key)][:1]


def _locks_pytest(files: Files, lock: str) -> bool:
    return 'name = "pytest"' in files.get(lock, "")


def _node(files: Files) -> Recipe | None:
    if "package.json" not in files:
        return None
    package = _parsed(files, "package.json", json.loads)
    named = str(setting(package, ("packageManager",))).partition("@")[0]
    locked = [tool for lock, tool in _NODE_LOCKS.items() if lock in files]
    tool = named if named in _NODE_LOCKS.values() else next(iter(locked), "npm")
    is_new_yarn = tool == "yarn" and "__metadata:" in files.get("yarn.lock", "")
    if tool == "npm":
        setup = "npm install --no-save --no-audit --no-fund"
    else:
        frozen = " --immutable" if is_new_yarn else " --frozen-lockfile"
        setup = f"{tool} install{frozen if tool in locked else ''}"
    scripts = {name: str(line).strip() for name, line in _table(package, "scripts").items()}
    real = [name for name in _TEST_SCRIPTS if scripts.get(name) and "no test specified" not in scripts[name]]
    if ending := [name for name in real if not _WATCHING.search(scripts[name])]:
        return Recipe([tool], setup, f"CI=true {tool} run {ending[0]}")
    if tool == "bun" and not real and any(re.search(r"[._](test|spec)\.[jt]sx?$", path) for path in files):
        return Recipe([tool], setup, "bun test")
    gap = "a test script that watches, and would never end" if real else "no script that runs tests"
    return Recipe([tool], setup, gaps=[f"package.json has {gap}"])


def _cargo(files: Files) -> Recipe | None:
    setup = "cargo fetch --locked" if "Cargo.lock" in files else "cargo fetch"
    return Recipe(["cargo"], setup, "cargo test --workspace") if "Cargo.toml" in files else None


def _go(files: Files) -> Recipe | None:
    return Recipe(["go"], "go mod download", "go test ./...") if "go.mod" in files else None


def _make(files: Files) -> Recipe | None:
    text = next((files[name] for name in _MAKEFILES if name in files), "")
    rules = re.findall(r"^(\w[^:=#\n]*)::?(?![:=])", text, re.MULTILINE)
    targets = [name for name in ("test", "tests", "check") if name in " ".join(rules).split()]
    return Recipe(["make"], check=f"make {targets[0]}") if targets else None


class _UnreadableError(Exception):
    """A manifest is not valid in its format."""


def _parsed(files: Files, name: str, parse: Callable[[str], object]) -> object:
    try:
        return parse(files[name]) if name in files else {}
    except (ValueError, RecursionError) as error:
        raise _UnreadableError(f"{name} cannot be read: {error}") from None


def _table(document: object, *key: str) -> dict[str, Any]:
    return found if isinstance(found := setting(document, key), dict) else {}
