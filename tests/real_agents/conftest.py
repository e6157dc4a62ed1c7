"""The tests in this folder run the real agent CLIs, and skip unless `nox -s agents` says where they are."""

import contextlib
from pathlib import Path

import psutil
import pytest

from tests.real_agents.clis import CLIS, install
from tests.real_agents.scripted_model import ScriptedModel
from tests.support.machine import Machine


def pytest_addoption(parser):
    parser.addoption("--agents-prefix", type=Path, help="the folder in which npm installed the agent CLIs")
    parser.addoption("--record-screens", action="store_true", help="renew the files in tests/cli/screens")


def pytest_itemcollected(item):
    item.add_marker("agents")
    if not item.config.getoption("--agents-prefix", None):
        item.add_marker(pytest.mark.skip(reason="the real agent CLIs are run by `nox -s agents`"))


def pytest_terminal_summary(terminalreporter, config):
    if prefix := config.getoption("--agents-prefix", None):
        terminalreporter.section("agent versions")
        with Machine() as machine, ScriptedModel() as model:
            install(machine, prefix / "node_modules", model.url)
            for name in CLIS:
                terminalreporter.line(f"{name:9} {machine.run(name, '--version').stdout.strip()}")


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def machine(machine, model, request):
    """The usual machine, with the CLIs installed. Whatever still runs in it afterwards is killed."""
    install(machine, request.config.getoption("--agents-prefix") / "node_modules", model.url)
    if "opencode2" in request.node.name:  # Where version 2 is installed, it has both names.
        (machine.home / "bin/opencode").unlink()
        (machine.home / "bin/opencode").symlink_to("opencode2")
    yield machine
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("HOME") == str(machine.home):
                process.kill()


@pytest.fixture(params=CLIS)
def cli(request):
    return CLIS[request.param]


@pytest.fixture(params=["claude", "codex", "opencode", "opencode2", "pi"])
def screen_cli(request):
    """The CLIs whose interactive screens we can read."""
    return CLIS[request.param]
