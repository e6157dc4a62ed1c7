import random
import signal

import pytest

from acceptance.private_herdr import herdr_binary
from mw_herdr_client.testing import FakeHerdr
from tests.support.machine import Machine
from tests.support.privacy import check_requests
from tests.support.real_herdr import RealHerdr

# A background job or `nohup` starts with these ignored, and every program under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=1, help="where the property tests start")
    parser.addoption("--rounds", type=int, default=1, help="how many times their usual length they run")
    parser.addoption("--load", action="store_true", help="also run the load tests, which take minutes")


def pytest_collection_modifyitems(config, items):
    """Of a slow test's many cases, the seed picks a few, unless `--rounds` asks for more."""
    cases, left_out = {}, set()
    for item in items:
        if (mark := item.get_closest_marker("sampled")) and config.getoption("--rounds") == 1:
            cases.setdefault((item.originalname, *mark.args), []).append(item)
    for (_, count), each in cases.items():
        left_out.update(random.Random(config.getoption("--seed")).sample(each, max(len(each) - count, 0)))
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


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
