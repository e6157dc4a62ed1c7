"""The programs of an earlier release, run from its source in git's history."""

import subprocess
import sys
import tomllib

import pytest

from tests.support.machine import PROJECT, needs

RELEASE = "4a8c2ba"


class Released:
    def __init__(self, folder):
        archive = subprocess.run(
            [needs("git"), "archive", RELEASE, "packages", "pyproject.toml"], cwd=PROJECT, capture_output=True
        )
        if archive.returncode:
            pytest.skip(f"this clone lacks the commit {RELEASE}")
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
        self.folder = folder
        self._scripts = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["scripts"]

    def python(self, machine, *words):
        """The programs that it starts inherit the path, and so are of the release too."""
        path = ":".join(map(str, self.folder.glob("packages/*/src")))
        return machine.run(sys.executable, *words, env={"PYTHONPATH": path})

    def run(self, machine, program, *words):
        module, function = self._scripts[program].split(":")
        script = f"import sys, {module} as it; sys.argv[0] = {program!r}; sys.exit(it.{function}())"
        return self.python(machine, "-c", script, *words)
