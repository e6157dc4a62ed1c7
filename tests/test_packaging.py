"""Real installs, outside the checkout. They need a package index."""

import importlib
import re
import shutil
import sys
import tomllib
from importlib import resources

import pytest

from mw_cli import __version__
from tests.support.machine import INDEX_SETTINGS, PROGRAMS, PROJECT, needs
from tests.support.views import sent


def project_of(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


MEMBERS = {path.parent.name: project_of(path.parent) for path in PROJECT.glob("packages/*/pyproject.toml")}


def siblings_of(name):
    return [needed.partition("==")[0] for needed in MEMBERS[name]["dependencies"] if needed.startswith("mw-")]


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 has, matches `(?:…)*+` wrongly. `(?>(?:…)*)` means the same."""
    possessive = r"(\)|\{_?[A-Z_]+\})[*+?]\+"
    found = [
        path.name for path in PROJECT.glob("packages/**/*.py") if re.search(possessive, path.read_text())
    ]
    assert found == []


def test_the_root_matches_its_members():
    root = project_of(PROJECT)
    needed = {each for member in MEMBERS.values() for each in member["dependencies"]}
    assert {each for each in needed if not each.startswith("mw-")} == set(root["dependencies"])
    assert {each.partition("==")[2] for each in needed if each.startswith("mw-")} == {__version__}
    assert root["scripts"] == {
        name: target for member in MEMBERS.values() for name, target in member.get("scripts", {}).items()
    }
    assert root["scripts"].keys() == set(PROGRAMS)
    assert {importlib.import_module(name.replace("-", "_")).__version__ for name in MEMBERS} == {__version__}
    plugin = resources.files("mw_cli.setup").joinpath("plugin/herdr-plugin.toml").read_text()
    assert tomllib.loads(plugin)["version"] == __version__


def succeed(machine, *argv, **options):
    done = machine.run(*argv, env=INDEX_SETTINGS, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(machine):
    """A copy of the project, as a git repository of its own."""
    folder = machine.home / "source"
    shutil.copytree(PROJECT / "packages", folder / "packages")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(PROJECT / name, folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
        succeed(machine, needs("git"), *words, cwd=folder)
    return folder


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.sampled(2)
def test_each_member_installs_with_its_siblings_alone(machine, source, name):
    folder, members = machine.home / "env", [name, *siblings_of(name)]
    succeed(machine, "uv", "venv", "--python", sys.executable, folder)
    succeed(
        machine, "uv", "pip", "install", "--python", folder, *(source / "packages" / each for each in members)
    )
    assert {path.name for path in folder.glob("bin/mw-*")} == set(members) & set(PROGRAMS)
    real_work = {
        "mw-cli": (["run", "--", "true"], "turn 1: done"),
        "mw-facts": (["refresh"], "herdr: "),
        "mw-follow-turn": (["a" * 64, "a" * 64, "a" * 32], "not a turn"),
        "mw-herdr-client": (["ping"], "absent"),
        "mw-notify": (["a" * 32, "done"], "absent"),
        "mw-reporter": (["sync"], "absent"),
    }
    arguments, expected = real_work[name]
    # The follower's own code for a turn that it cannot read is 70, as that of a crash is.
    done = machine.run(
        folder / "bin" / name, *arguments, env={"PATH": "/usr/bin:/bin"}, may_crash=name == "mw-follow-turn"
    )
    assert expected in done.stdout + done.stderr


@pytest.mark.parametrize("tool", ["pip", "pipx", "uv"])
@pytest.mark.parametrize("form", ["wheel", "git"])
@pytest.mark.sampled(1)
def test_the_root_installs_and_reports(machine, herdr, source, tool, form):
    target, folder = f"git+file://{source}", machine.home / ".local/bin"
    if form == "wheel":
        succeed(machine, "uv", "build", "--wheel", "--python", sys.executable, source)
        (target,) = source.glob("dist/*.whl")
    if tool == "pip":
        folder = machine.home / "env/bin"
        succeed(machine, sys.executable, "-m", "venv", folder.parent)
        succeed(machine, folder / "pip", "install", target)
    else:
        succeed(machine, tool, *["tool"] * (tool == "uv"), "install", "--python", sys.executable, target)
    shutil.rmtree(source)
    assert {path.name for path in folder.glob("mw-*")} == set(PROGRAMS)
    assert machine.run(folder / "mw-cli", "run", "--", "false", env={"PATH": "/usr/bin:/bin"}).returncode == 1
    assert len(herdr.notifications) == 1
    (layout,) = sent(herdr, "layout.apply")
    assert ("env" in layout["root"]) == (tool == "pip")  # From ~/.local/bin, no path needs to be sent.
