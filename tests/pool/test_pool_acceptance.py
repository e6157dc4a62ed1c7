"""The pool's driver, through a real sshd, with a stand-in for `worker`."""

import sys

import pytest

from tests.support.machine import PROGRAMS, SCRIPTS
from tests.support.views import our_panes
from tests.test_acceptance import accept, results


@pytest.fixture
def pool(pool, laptop):
    for name in (*PROGRAMS, "uv"):
        pool.give(name, SCRIPTS / name)
    pool.give("python3", sys.executable)
    pool.worker.write("login", "echo Welcome")
    laptop.program(
        "worker", f'HOME={pool.worker.home} exec {sys.executable} -m tests.pool.stand_in_worker "$@"'
    )
    return pool


def test_it_stops_no_herdr_unasked_and_removes_what_it_made(pool, laptop, herdr_with_panes):
    done, record = accept(laptop, "--worker", "mini")
    assert results(record) == ["passed"] * 5 + ["not checked"] + ["in part"] * 2, done.stdout
    assert record["steps"][6]["reason"] == "not checked: setup with herdr stopped"
    assert (done.returncode, our_panes(herdr_with_panes)) == (0, [])


@pytest.mark.live
def test_all_eight_steps_on_a_real_herdr(pool, laptop, real_herdr):
    done, record = accept(laptop, "--worker", "mini", "--stop-herdr")
    assert results(record) == ["passed"] * 7 + ["in part"], done.stdout
    assert our_panes(real_herdr) == []
