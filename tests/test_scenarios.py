"""The scenarios in `../shared`, each a small thing that an operator does, where that folder exists."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.machine import SCRIPTS, needs_confinement
from tests.support.shared import SHARED, needs_shared

FILES = [
    SHARED / "scenarios" / name
    for name in ("worktrees.sh", "checks.sh", "landing.sh", "defaults.sh", "review.sh")
]
SCENARIOS = [
    (file, name)
    for file in FILES
    if file.exists()
    for name in re.findall(r"(?m)^(\w+)\(\) \{$", file.read_text())
]


@needs_shared
@needs_confinement
@pytest.mark.skipif(sys.platform != "linux", reason="the scenarios need Linux")
@pytest.mark.parametrize(("file", "name"), SCENARIOS, ids=[name for _, name in SCENARIOS])
def test_a_scenario(file, name):
    environment = os.environ | {"PATH": f"{SCRIPTS}:{os.environ['PATH']}", "VERBOSE": "1"}
    done = subprocess.run(
        [file.with_name("run"), "--one", file, name], env=environment, capture_output=True, text=True
    )
    assert done.stdout.startswith("ok "), done.stdout
