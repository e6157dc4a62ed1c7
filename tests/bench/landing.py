"""A batch, beside what other tools do for each task: rebase, check and fast-forward."""

import time

from tests.bench.measuring import Figure, medians, ms, ratio, timed
from tests.bench.worktrees import Project
from tests.cli.shell_claude import settle, stored_tasks

CHECK_SECONDS = 2
# Only a merge has to wait for the check, which spares the minutes of checking each task before it.
CHECK = f"if [ -e ~/merging ]; then echo >>~/checks; sleep {CHECK_SECONDS}; fi"


def _edit(number):
    return f"date +%s.$$ >>d{number % 100}/f{number % 100 * 100 + number // 100}.txt"


class Batches(Project):
    def __init__(self, machine):
        super().__init__(machine, 10_000)
        machine.settings(f"max_running = 4\n[projects.'{self.folder}']\ncheck = '{CHECK}'")
        self.counts_of_checks = set()

    def merge(self, count):
        for number in range(count):
            self.cli("start", "claude", f"sleep 1; {_edit(number)}", "--worktree")
        settle(self.machine, 900)
        time.sleep(1)
        merging, checks = self.machine.write("merging", ""), self.machine.write("checks", "")
        seconds = self.cli("merge", "--done", expecting=f"{count} merged".encode())
        merging.unlink()
        self.counts_of_checks.add(len(checks.read_text()))
        self.cli("close", "--done")
        settle(self.machine, 900)
        return seconds

    def merge_one_by_one(self, count):
        folders = [self.machine.home / f"spare-{number}" for number in range(count)]
        for number, folder in enumerate(folders):
            self.git("worktree", "add", "-q", "-B", folder.name, folder)
            timed(self.machine, "sh", "-c", f"{_edit(number)} && git commit -qam Edit", cwd=folder)()
        time.sleep(1)
        seconds = 0
        for folder in folders:
            seconds += timed(
                self.machine, "sh", "-c", f"git rebase -q main && sleep {CHECK_SECONDS}", cwd=folder
            )()
            seconds += self.git("merge", "-q", "--ff-only", folder.name)
        for folder in folders:
            self.git("worktree", "remove", folder)
        return seconds

    def starts_of_a_chain(self, count):
        """For each task, the seconds from typing `start` until its agent runs."""
        seconds = []
        for number in range(count):
            began, after = time.time(), [f"--after=t{number - 1}"] * bool(number)
            prompt = f"touch ~/began; {_edit(number)}"
            self.cli("start", "claude", prompt, f"--name=t{number}", "--worktree", "--no-check", *after)
            settle(self.machine)
            assert stored_tasks(self.machine)[f"t{number}"].work.files == 1
            seconds.append((self.machine.home / "began").stat().st_mtime - began)
        self.cli("close", "--done", "--discard")
        settle(self.machine)
        return seconds


def batch(machine):
    project = Batches(machine)
    by_hand, twenty = medians(3, lambda: project.merge_one_by_one(20), lambda: project.merge(20))
    yield ratio("`merge` of twenty tasks, with a check of 2 s", twenty, "One by one", by_hand, 0.2)
    two_hundred = project.merge(200) - CHECK_SECONDS
    yield ratio("Two hundred, less the check", two_hundred, "Twenty", twenty - CHECK_SECONDS, 12)
    counts = project.counts_of_checks
    yield Figure(
        "The checks for either", ", ".join(map(str, counts)), "One for each task", "1", counts == {1}
    )


def review(machine):
    """Every task changes one line that all the others change too, so each pair has to be merged."""
    project = Project(machine, 10_000)
    machine.settings("max_running = 4")
    for number in range(20):
        project.cli(
            "start", "claude", f"sleep 1; {_edit(number)}; echo {number} >d99/f9999.txt", "--worktree"
        )
    settle(machine, 900)
    (seconds,) = medians(5, lambda: project.cli("review", expecting=b"in d99/f9999.txt"))
    yield Figure(
        "`review`'s first screen, twenty tasks that all conflict", ms(seconds), "", "≤ 2 s", seconds <= 2
    )


def chain(machine):
    project = Batches(machine)
    rounds = [project.starts_of_a_chain(40) for _ in range(3)]
    second, last = (sorted(seconds[at] for seconds in rounds)[1] for at in (1, -1))
    yield ratio("Starting the last of a chain of 40 by `--after`", last, "The second", second, 2)
