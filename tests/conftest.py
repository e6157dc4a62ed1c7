import contextlib
import random
import signal
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from acceptance.private_herdr import herdr_binary
from mw_agents.streams.reader import EventReader
from mw_herdr_client.testing import FakeHerdr
from tests.support.machine import PROJECT, Machine
from tests.support.privacy import check_requests
from tests.support.real_herdr import RealHerdr

JSON_TYPES = (dict, list, str, int, float, type(None))
SHAPE_ERRORS = (LookupError, TypeError, ValueError)

# A background job or `nohup` starts with these ignored, and every program under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def seed_of_this_commit():
    """Each commit tries other cases, and running it again repeats them. A copy without git has the seed 1."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=PROJECT, stderr=subprocess.DEVNULL)
        return int(head[:8], 16)
    return 1


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=seed_of_this_commit(), help="decides what is tried")
    parser.addoption("--rounds", type=int, default=1, help="how many times their usual length tests run")
    parser.addoption("--load", action="store_true", help="also run the load tests, which take minutes")


def pytest_report_header(config):
    seed, rounds = config.getoption("--seed"), config.getoption("--rounds")
    return f"to try the same cases again: --seed={seed} --rounds={rounds}"


def pytest_terminal_summary(terminalreporter, config):
    """It is said again at the end, which is the part of a failed run that gets read."""
    terminalreporter.line(pytest_report_header(config))


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Of a slow test's many cases, the seed picks a few, unless `--rounds` asks for more.

    It picks after `-k` and `-m` have, so that a case which is asked for is run.
    """
    for item in items:
        if {"rng", "rounds"} & set(item.fixturenames):
            item.add_marker("seeded")
    yield
    cases, left_out, rng = {}, set(), random.Random(config.getoption("--seed"))
    for item in items:
        if (mark := item.get_closest_marker("sampled")) and config.getoption("--rounds") == 1:
            cases.setdefault((item.path, item.originalname, *mark.args), []).append(item)
    for (_, name, count), each in cases.items():
        if count < 1:
            raise pytest.UsageError(f"{name} is sampled to nothing")
        left_out.update(rng.sample(each, max(len(each) - count, 0)))
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(autouse=True)
def strict_readers(request):
    """A reader folds an event at which it raises, and goes on. In a test, that must not hide a bug of its."""
    may_be_malformed = request.node.get_closest_marker("malformed_events")

    def note_fault(_, error):
        is_about_json = isinstance(error, AttributeError) and isinstance(error.obj, JSON_TYPES)
        if not (may_be_malformed and (is_about_json or isinstance(error, SHAPE_ERRORS))):
            pytest.fail(f"a reader raised {error!r}")  # No `except Exception` catches this.

    with mock.patch.object(EventReader, "_note_fault", note_fault):
        yield


@pytest.fixture
def rng(request):
    return random.Random(request.config.getoption("--seed"))


@pytest.fixture
def rounds(request):
    return request.config.getoption("--rounds")


@pytest.fixture
def machine():
    with Machine() as machine:
        yield machine


@pytest.fixture
def confined_machine():
    """Its home is outside the temporary folders, all of which a confined command may write."""
    with Machine(parent=Path.home()) as machine:
        yield machine


@pytest.fixture
def new_fake(machine):
    """Starts fake servers. When the test ends, all that they were sent is scanned."""
    fakes = []

    def start(socket_path=machine.socket, **options):
        fakes.append(FakeHerdr(str(socket_path), **options))
        fakes[-1].start()
        fakes[-1].call("workspace.create", {"label": "mine"})
        return fakes[-1]

    yield start
    for fake in fakes:
        fake.stop()
    for fake in fakes:
        check_requests(fake.requests)


@pytest.fixture
def herdr(new_fake):
    """The default session, with toasts on and the operator in a workspace of their own."""
    return new_fake(toast_seconds=0)


@pytest.fixture
def herdr_with_panes(new_fake, machine):
    """The same, where panes really run their commands."""
    return new_fake(toast_seconds=0, pane_env=machine.env)


@pytest.fixture
def real_herdr(machine):
    if not herdr_binary():
        pytest.skip("no herdr in HERDR_BIN or on PATH")
    with RealHerdr(machine) as herdr:
        yield herdr
