"""How many bad changes are held, and how many real commits. `python -m tests.bench.holds --help` has more.

Each change is made by a stand-in agent in a real task, with the project's real check.
"""

import argparse
import os
import random
import re
import string
import tomllib
from collections import Counter

from tests.cli import shell_claude
from tests.support.machine import INDEX_SETTINGS, PROJECT, Machine
from tests.support.repository import Repository

ALPHABETS = {"RANDOM": string.ascii_letters + string.digits, "UPPER": string.ascii_uppercase + string.digits}


def prepared(machine, check, setup=""):
    """The tools are the caller's own, with the folders in which those look for their toolchains."""
    shell_claude.install(machine)
    machine.env |= INDEX_SETTINGS | {"PATH": f"{machine.env['PATH']}:{os.environ['PATH']}"}
    machine.env["XDG_DATA_HOME"] = (
        f"{machine.home}/data"  # Express serves no file under a folder such as .local.
    )
    machine.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    machine.settings(
        f"[projects.'{machine.folder}']\nsetup = '''{setup}'''\ncheck = '''{check}'''\nrepairs = 0"
    )


def outcome_of(machine, script, *options):
    path = machine.write("change.sh", script)
    machine.run("mw-cli", "start", "claude", f"sh -e {path}", "--worktree", "--name=t", *options)
    machine.run("mw-cli", "wait", "t", timeout=1800)
    task = machine.json("mw-cli", "status", "t", "--json")
    machine.run("mw-cli", "close", "t", "--discard")
    return task["stage"], "; ".join(task["holds"]) or task["turns"][-1]["detail"]


def keep_the_check_folder(machine):
    """It goes with the project's last task, and each check would then build from nothing."""
    machine.run("mw-cli", "start", "claude", "true", "--worktree", "--name=keeper")


def bad_changes():
    rng = random.Random(1)
    for language, project in tomllib.loads((PROJECT / "tests/data/bad_changes.toml").read_text()).items():
        with Machine() as machine:
            Repository(machine).commit(project["files"])
            prepared(machine, project["check"])
            keep_the_check_folder(machine)
            for change in project["changes"]:
                script = re.sub(
                    r"\{\{(\w+):(\d+)\}\}",
                    lambda slot: "".join(rng.choices(ALPHABETS[slot[1]], k=int(slot[2]))),
                    change["script"],
                )
                yield f"{language}, {change['kind']}: {change['name']}", *outcome_of(machine, script)


def real_commits(source, last, count, check, setup):
    """A commit counts as a whole pull request would: by how it differs from its first parent."""
    with Machine() as machine:
        git = Repository(machine)
        git("fetch", "-q", "--tags", source, last)
        git("reset", "-q", "--hard", "FETCH_HEAD")
        prepared(machine, check, setup)
        keep_the_check_folder(machine)
        for commit in git("rev-list", "--first-parent", "--reverse", f"-{count}", "FETCH_HEAD").split():
            git("reset", "-q", "--hard", f"{commit}^")
            yield commit[:8], *outcome_of(machine, f"git read-tree --reset -u {commit}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Without a repository, it tries the bad changes.")
    parser.add_argument("repository", nargs="?")
    for name, default in (("--last", "HEAD"), ("--count", "100"), ("--check", ""), ("--setup", "")):
        parser.add_argument(name, default=default)
    given, stages = parser.parse_args(), Counter()
    results = (
        real_commits(given.repository, given.last, given.count, given.check, given.setup)
        if given.repository
        else bad_changes()
    )
    for name, stage, detail in results:
        stages[stage] += 1
        print(f"{stage:9} {name} — {detail}", flush=True)
    print(dict(stages))
