"""The pool's driver, through a real sshd, with a stand-in for `worker`."""

import json
import sys

import pytest

from acceptance import prompts
from tests.support.machine import PROGRAMS, PROJECT, SCRIPTS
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
    assert results(record) == [*["passed"] * 5, "not checked", "in part", "passed", "passed", "in part"], (
        done.stdout
    )
    assert record["steps"][6]["reason"] == "not checked: setup with herdr stopped"
    assert (done.returncode, our_panes(herdr_with_panes)) == (0, [])


@pytest.mark.live
def test_all_steps_on_a_real_herdr(pool, laptop, real_herdr):
    done, record = accept(laptop, "--worker", "mini", "--stop-herdr")
    assert results(record) == ["passed"] * 9 + ["in part"], done.stdout
    assert our_panes(real_herdr) == []


def test_the_stand_in_refuses_what_the_real_worker_does(pool, laptop):
    def worker(*words):
        return laptop.run("worker", *words, cwd=PROJECT)

    def submit(*flags):
        done = worker("--json", "task", "submit", "--agent", "codex", "--prompt", prompts.ASK, *flags)
        return json.loads(done.stdout)["task_id"]

    asking = submit("--questions", "ask")
    assert worker("task", "say", asking, "--message", "Red").stderr == "TASK_BUSY\n"
    assert worker("task", "close", asking).stderr == "TASK_BUSY\n"
    assert worker("task", "wait", asking).returncode == 2
    assert worker("task", "wait", "--task-id", asking).returncode == 0
    assert worker("task", "say", asking, "--message", "Red").returncode == 0
    worker("task", "cancel", asking)
    assert worker("task", "wait", "--task-id", asking).returncode == 1

    deciding = submit()
    worker("task", "wait", "--task-id", deciding)
    status = json.loads(worker("--json", "task", "status", deciding).stdout)["status"]
    assert (status["state"], status["turns"][1]["auto_continue"]) == ("closed", True)
