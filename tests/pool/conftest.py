import pytest

from tests.support.machine import Machine
from tests.support.sshd import Pool


@pytest.fixture
def laptop():
    with Machine() as laptop:
        yield laptop


@pytest.fixture
def pool(laptop, machine):
    """`machine`, and so the `herdr` fixtures, are the worker's."""
    return Pool(laptop, machine)
