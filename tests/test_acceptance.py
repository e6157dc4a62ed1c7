import json
import sys

import pytest

from acceptance.private_herdr import herdr_binary
from tests.support.machine import INDEX_SETTINGS, PROJECT
from tests.support.privacy import assert_private
from tests.support.real_herdr import needs_herdr


def accept(machine, *options, **env):
    record = machine.home / "record.json"
    command = [sys.executable, "-m", "acceptance", f"--record={record}", *options]
    done = machine.run(*command, env=INDEX_SETTINGS | env, cwd=PROJECT, timeout=600)
    assert len(done.stdout.splitlines()) == 11, done.stdout + done.stderr
    return done, json.loads(record.read_text())


def results(record):
    return [step["result"] for step in record["steps"]]


def test_it_passes_on_the_fake(machine):
    done, record = accept(machine, "--fake")
    assert (done.returncode, results(record)) == (0, ["passed"] * 10), done.stdout
    assert "the fake herdr" in record["against"]
    assert record["steps"][1]["not_checked"] == ["hearing the done sound"]
    assert_private(record)


@pytest.mark.live
@needs_herdr
def test_it_passes_on_a_real_herdr(machine):
    done, record = accept(machine, HERDR_BIN=herdr_binary())
    assert (done.returncode, results(record)) == (0, ["passed"] * 10), done.stdout
    assert "a private herdr" in record["against"]


@pytest.mark.parametrize(
    ("sabotage", "step"),
    [
        ("from mw_records.stage import _TABLE; _TABLE['waiting'] = _TABLE['done']", 3),
        (
            "import mw_reporter.sidebar as sidebar; "
            "sidebar.plan = lambda view, wanted, _, plan=sidebar.plan: plan(view, wanted)",
            4,
        ),
    ],
)
@pytest.mark.sampled(1)
def test_a_broken_reporter_fails_the_right_step(machine, sabotage, step):
    machine.write(
        "broken/sitecustomize.py",
        f"import sys\nif 'mw-reporter' in str(sys.orig_argv[:2]):\n    {sabotage}\n",
    )
    done, record = accept(machine, "--fake", PYTHONPATH=f"{machine.home}/broken")
    assert done.returncode == 1
    assert results(record) == ["failed" if number == step else "passed" for number in range(1, 11)]
