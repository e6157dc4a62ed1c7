"""What a worktree costs, beside the git commands that a person would type for the same."""

import functools
import itertools
import os
import shutil
import subprocess
import tempfile
import time

from mw_records import read_task
from tests.bench.measuring import medians, ratio, seconds_until, timed
from tests.bench.starting import bare_python
from tests.cli import shell_claude
from tests.cli.shell_claude import settle, stored_tasks
from tests.support.machine import needs

EDITED = "d0/f0.txt"


@functools.cache
def _imported(count):
    """A bare repository of that many files of 1 KB, a hundred to a folder. It lasts as long as the run."""
    folder = tempfile.TemporaryDirectory(prefix="mw-bench-")
    stream = ["commit refs/heads/main\ncommitter Operator <operator@example.test> 0 +0000\ndata 6\nFirst\n"]
    for number in range(count):
        text = f"This is file {number:06}\n" * 50
        stream.append(f"M 644 inline d{number // 100}/f{number}.txt\ndata {len(text)}\n{text}")
    subprocess.run([needs("git"), "init", "-q", "--bare", "-b", "main", folder.name], check=True)
    subprocess.run(
        [needs("git"), "fast-import", "--quiet"], input="".join(stream).encode(), cwd=folder.name, check=True
    )
    return folder


class Project:
    """Each method but `git` is a trial, which tidies up after its clock has stopped."""

    def __init__(self, machine, count):
        self.machine, self.folder = machine, machine.home / f"project-{count}"
        self._spare, self._numbers = str(machine.home / "spare"), itertools.count()
        shell_claude.install(machine)
        machine.write(
            ".gitconfig", "[user]\nname = Operator\nemail = operator@example.test\n[gc]\nauto = 0\n"
        )
        timed(machine, "git", "clone", "-q", _imported(count).name, self.folder)()
        time.sleep(1)  # git reads again each file that is as new as the index, until that is rewritten.
        self.git("status")

    def git(self, *words):
        return timed(self.machine, "git", *words, cwd=self.folder)()

    def cli(self, *words, expecting=None):
        return timed(self.machine, "mw-cli", *words, expecting=expecting, cwd=self.folder)()

    def _edit(self):
        return f"echo {next(self._numbers)} >>{EDITED}"

    def _run_turn(self, *options):
        """The seconds until `start` returns, and until the turn's end is on record."""
        began = time.perf_counter()
        returned = self.cli("start", "claude", self._edit(), "--name=t", *options)
        place = stored_tasks(self.machine)["t"].place
        seconds_until(lambda: not read_task(place).is_active, pause=0.005)
        ended = time.perf_counter() - began
        assert read_task(place).ended_as == "done"
        settle(self.machine)
        return returned, ended

    def _turn(self, *options):
        seconds = self._run_turn(*options)
        self.cli("close", "t", "--discard")
        self.git("checkout", "-q", EDITED)
        settle(self.machine)  # The folder is deleted in the background.
        return seconds

    def start(self, *options):
        return self._turn(*options)[0]

    def added_to_a_turn(self):
        return self._turn("--worktree")[1] - self._turn()[1]

    def added_by_a_check(self):
        """Each trial has other work, so that no pass is remembered."""
        return self._seconds_after_the_agent("--check=true") - self._seconds_after_the_agent("--no-check")

    def _seconds_after_the_agent(self, option):
        self.cli("start", "claude", f"{self._edit()}; touch ~/ended", "--name=t", "--worktree", option)
        settle(self.machine)
        turn = stored_tasks(self.machine)["t"].turns[-1]
        assert (turn.state, bool(turn.notes.check)) == ("done", option != "--no-check")
        self.cli("close", "t", "--discard")
        settle(self.machine)
        return turn.ended_at_millis / 1000 - (self.machine.home / "ended").stat().st_mtime

    def keep_a_check_folder(self):
        """It would go with the project's last task."""
        self.cli("start", "claude", self._edit(), "--worktree", "--check=true")
        settle(self.machine)
        return self

    def include(self, count):
        """So many ignored files, which `.worktreeinclude` names."""
        for number in range(count):
            self.machine.write(
                self.folder / f"ignored/d{number // 100}/f{number}.txt", f"Ignored {number:06}\n" * 60
            )
        self.machine.write(self.folder / ".worktreeinclude", "ignored/\n")
        self.machine.write(self.folder / ".git/info/exclude", "ignored/\n.worktreeinclude\n")
        return self

    def add_and_copy_by_hand(self):
        seconds = self.git("worktree", "add", "-q", "--detach", self._spare)
        seconds += timed(self.machine, "cp", "-a", "ignored", self._spare, cwd=self.folder)()
        self.git("worktree", "remove", "--force", self._spare)
        return seconds

    def add_by_hand(self):
        seconds = self.git("worktree", "add", "-q", "--detach", self._spare)
        self.git("worktree", "remove", self._spare)
        return seconds

    def merge(self):
        self._run_turn("--worktree")
        time.sleep(1)
        seconds = self.cli("merge", "t", expecting=b"merged into main")
        self.cli("close", "t")
        settle(self.machine)
        return seconds

    def merge_by_hand(self):
        self.git("worktree", "add", "-q", "-B", "spare", self._spare)
        timed(self.machine, "sh", "-c", f"{self._edit()} && git commit -qam Edit", cwd=self._spare)()
        time.sleep(1)
        steps = [
            ("merge", "--squash", "spare"),
            ("commit", "-m", "Edit"),
            ("worktree", "remove", self._spare),
        ]
        return sum(self.git(*step) for step in steps)


def turn(machine):
    project = Project(machine, 10_000)
    plain, apart = medians(11, project.start, lambda: project.start("--worktree"))
    yield ratio("`start --worktree` returns, 10,000 files", apart, "Without it", plain, 1.3)
    by_hand, added = medians(7, project.add_by_hand, project.added_to_a_turn)
    yield ratio("What a worktree adds to a turn that edits one file", added, "`git worktree add`", by_hand, 2)


def included(machine):
    project = Project(machine, 10_000).include(15_000)
    by_hand, added = medians(7, project.add_and_copy_by_hand, project.added_to_a_turn)
    yield ratio("The same with 15,000 files from `.worktreeinclude`", added, "That plus `cp -a`", by_hand, 2)


def check(machine):
    project = Project(machine, 10_000).keep_a_check_folder()
    by_hand, added = medians(7, project.add_by_hand, project.added_by_a_check)
    what = "What a used check folder and confinement add to a check of `true`"
    yield ratio(what, added, "`git worktree add`", by_hand, 1)


def large(machine):
    projects = [Project(machine, count) for count in (10_000, 100_000)]
    small, big = medians(3, *(project.added_to_a_turn for project in projects))
    yield ratio("What a worktree adds, with 100,000 files", big, "With 10,000", small, 12)
    small, big = medians(3, *(project.keep_a_check_folder().added_by_a_check for project in projects))
    yield ratio("What a check folder adds, with 100,000 files", big, "With 10,000", small, 12)
    small, big = medians(
        3,
        *(
            each.include(count).added_to_a_turn
            for each, count in zip(projects, (15_000, 150_000), strict=True)
        ),
    )
    yield ratio("What a worktree adds, with 150,000 included files too", big, "With a tenth", small, 12)


def merge(machine):
    project = Project(machine, 10_000)
    bare, by_hand, ours = medians(7, bare_python(machine), project.merge_by_hand, project.merge)
    baseline = "A bare start, plus twice the same by hand"
    yield ratio("`merge` of one task with no check", ours, baseline, bare + 2 * by_hand, 1)


def _multiply(root, count):
    """Copy the records of the only task under new ids, until there are that many."""
    ((task,), (job,)) = root.glob("tasks/*/*"), root.glob("jobs/*/*/*")
    for _ in range(count - 1):
        task_id, job_id = os.urandom(16).hex(), os.urandom(16).hex()
        for original, name in ((task, task_id), (job, job_id)):
            for path in shutil.copytree(original, original.with_name(name)).glob("*.json"):
                path.write_text(path.read_text().replace(task.name, task_id).replace(job.name, job_id))


def listing(machine):
    project, trials = Project(machine, 10_000), []
    for option, expecting in (("--no-worktree", b"done"), ("--worktree", "+1 −0".encode())):
        root = machine.home / f"root{option}"
        run = functools.partial(timed, machine, "mw-cli", env={"MW_ROOT": str(root)}, cwd=project.folder)
        run("start", "claude", f"echo more >>{EDITED}", option)()
        settle(machine)
        project.git("checkout", "-q", EDITED)
        _multiply(root, 500)
        trials.append(run("list", expecting=expecting))
    without, within = medians(21, *trials)
    yield ratio("`list` with 500 tasks in worktrees", within, "Without", without, 1.2)
