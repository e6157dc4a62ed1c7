"""A kill or a full disk just before a git command of ours. Afterwards the same command finishes the job.

Each test tries one of those moments, and with `--rounds` above 1 every one.
"""

import shutil
import subprocess

import pytest

from mw_records import stage_of
from tests.cli import shell_claude
from tests.cli.shell_claude import settle, stored_tasks
from tests.support.machine import CRASH, needs
from tests.support.repository import Repository

SHIM = """if [ -e ~/countdown ]; then
  until ln -s taken ~/counting 2>/dev/null; do sleep 0.01; done
  read -r left <~/countdown
  echo $((left - 1)) >~/countdown
  rm ~/counting
  [ "$left" != 0 ] || {{ echo "$*" >~/struck; {accident}; }}
fi
exec {git} "$@"
"""
# A git that runs the operator's hooks has a shell between it and us.
KILL = """victim=$PPID
case $(ps -o comm= -p $victim) in sh | */sh) victim=$(ps -o ppid= -p $victim) ;; esac
kill -9 $victim; exit 1"""
FILL = "cat /dev/zero >~/disk/filler 2>/dev/null"
NEVER = 10_000


class Scene:
    """The repository, the worktrees and the records are all in `disk`. The operator has work under way."""

    options = ("--check=test -e c.txt",)

    def __init__(self, cli, disk):
        self.cli, self.machine = cli, cli.machine
        self.machine.folder, self.machine.own_root = disk / "shop", disk / "records"
        self.machine.env |= {"MW_ROOT": str(self.machine.own_root), "XDG_DATA_HOME": str(disk)}
        self.machine.folder.mkdir()
        shell_claude.install(self.machine)
        self.git = Repository(self.machine)
        self.git.write({"a.txt": "mine\n", "notes": "mine too\n"})
        self.prepare()

    def prepare(self):
        self.cli.start("echo c >c.txt; echo notes >.env", "--worktree", "--title=Job", *self.options)
        settle(self.machine)
        self.git.commit({"later.txt": "later\n"})

    def succeed(self, *words):
        done = self.cli(*words)
        assert done.returncode == 0, done.stderr

    def verify_the_operators_files(self):
        assert self.git("status", "--short").split() == ["M", "a.txt", "??", "notes"]
        assert (self.git.folder / "a.txt").read_text() == "mine\n"

    def verify_no_worktree_is_left(self):
        assert [path.read_text() for path in self.git.folder.parent.glob("mw-herdr/trash/*/.env")] == [
            "notes\n"
        ]
        assert not list(self.git.folder.parent.glob("mw-herdr/worktrees/[!.]*"))


class Merging(Scene):
    command = ("merge", "t")

    def finish(self):
        assert self.git.subjects() in (["Change later.txt"], ["Change later.txt", "Job"])
        self.succeed(*self.command)
        assert (self.git.subjects(), self.git.branches()) == (["Change later.txt", "Job"], ["main"])
        assert (self.git.folder / "c.txt").read_text() == "c\n"
        work = stored_tasks(self.machine)["t"].work
        assert (work.state, work.commit, work.files) == ("merged", self.git("rev-parse", "HEAD"), 1)
        self.verify_no_worktree_is_left()


class MergingABatch(Scene):
    """The check has to run, and the second task is left out."""

    command = ("merge", "--done")

    def prepare(self):
        self.cli.settings(f"[projects.'{self.git.folder}']\ncheck = 'test ! -e t -o ! -e u'")
        for name in "tuv":
            self.cli.start(f"touch {name}", "--worktree", f"--title={name}", name=name)
        settle(self.machine)

    def finish(self):
        assert self.git.subjects() in ([], ["t", "v"])
        self.cli(*self.command)
        assert (self.git.subjects(), self.git.branches()) == (["t", "v"], ["main", "mw/u"])
        tasks = stored_tasks(self.machine)
        assert [stage_of(tasks[name]) for name in "tuv"] == ["merged", "conflict", "merged"]
        assert [tasks[name].work.commit for name in "vt"] == self.git("rev-list", "-2", "main").split()


class Undoing(Scene):
    command = ("undo", "t")

    def prepare(self):
        super().prepare()
        self.succeed("merge", "t")
        settle(self.machine)

    def finish(self):
        self.succeed(*self.command)
        assert self.git.subjects() == ["Change later.txt", "Job", 'Revert "Job"']
        assert (stage_of(stored_tasks(self.machine)["t"]), self.git("show", "mw/t:c.txt")) == ("held", "c")


class Pushing(Scene):
    """The task has started from a commit of the operator's that is not to be pushed."""

    command = ("push", "t")

    def prepare(self):
        self.git.add_remote()
        self.git.commit({"private.txt": "private\n"})
        super().prepare()

    def finish(self):
        assert self.cli("diff", "t", "--", "--name-only").stdout == "c.txt\n"
        self.succeed(*self.command)
        assert self.git("log", "--format=%s", "--name-only", "origin/main..origin/mw/t").split() == [
            "Job",
            "c.txt",
        ]
        assert self.git("ls-remote", "--heads", "origin").split()[3:] == ["refs/heads/mw/t"]
        assert stage_of(stored_tasks(self.machine)["t"]) == "pushed"


class Closing(Scene):
    command = ("close", "t")

    def prepare(self):
        super().prepare()
        self.machine.write(f"{self.cli('path', 't').stdout.strip()}/late.txt", "late\n")

    def finish(self):
        if stored_tasks(self.machine):  # A full disk need not stop a deletion.
            self.succeed(*self.command)
        assert (stored_tasks(self.machine), self.git.branches()) == ({}, ["main", "mw/t"])
        assert self.git("show", "mw/t:c.txt", "mw/t:late.txt") == "c\nlate"
        self.verify_no_worktree_is_left()


class Checking(Scene):
    """The target is brought in, and the check changes a file of the work."""

    command = ("check", "t")
    options = ("--check=test ! -e later.txt || echo formatted >c.txt",)

    def finish(self):
        self.succeed(*self.command)
        task = stored_tasks(self.machine)["t"]
        assert (task.ended_as, task.marks) == ("done", ["checked", "+1 −0"])
        assert (self.git("rev-parse", "mw/t^"), self.git("show", "mw/t:c.txt")) == (
            self.git("rev-parse", "main"),
            "formatted",
        )


class Supervising(Scene):
    """Each run of the agent leaves a file of its own, so a retry cannot hide the loss of an earlier one."""

    command = (
        "start",
        "claude",
        "echo $$ >run-$$ && echo run-$$ >>~/runs",
        "--worktree",
        "--name=t",
        "--check=true",
    )

    def prepare(self):
        pass

    def finish(self):
        if not (task := stored_tasks(self.machine).get("t")):
            self.succeed(*self.command)
        elif task.ended_as != "done":
            self.succeed("retry", "t")
        settle(self.machine)
        task, runs = stored_tasks(self.machine)["t"], (self.machine.home / "runs").read_text().split()
        assert (task.ended_as, self.git.branches()) == ("done", ["main", "mw/t"]), task.turns[-1].outcome
        saved = self.git("diff", "--name-only", "main", "mw/t").split()
        assert (set(runs) - set(saved), task.work.files) == (set(), len(saved))


SCENES = [Merging, MergingABatch, Undoing, Pushing, Closing, Checking, Supervising]


def restore(disk, pristine):
    """The folder itself stays, because it may be a mount point."""
    for path in disk.iterdir():
        shutil.rmtree(path)
    shutil.copytree(pristine, disk, symlinks=True, dirs_exist_ok=True)


def interrupt(scene, disk, step):
    """Run the scene's command with the accident before that git command. Returns how many it came to."""
    machine = scene.machine
    machine.write("runs", "")
    countdown = machine.write("countdown", f"{step}\n")
    try:
        scene.cli(*scene.command)
    finally:
        settle(machine)
        count = step - int(countdown.read_text())
        countdown.unlink()
        (disk / "filler").unlink(missing_ok=True)
    return count


def try_moments(scene, disk, accident, rng, rounds):
    machine = scene.machine
    machine.program("git", SHIM.format(accident=accident, git=needs("git")))
    pristine = shutil.copytree(disk, machine.home / "pristine", symlinks=True)
    restore(disk, pristine)
    moments, faults = range(interrupt(scene, disk, NEVER)), []
    for step in moments if rounds > 1 else [rng.choice(moments)]:
        restore(disk, pristine)
        try:
            assert interrupt(scene, disk, step) > step
            scene.finish()
            scene.verify_the_operators_files()
            for log in machine.own_root.glob("jobs/*/*/*/supervisor.log"):
                assert not CRASH.search(log.read_text())
        except AssertionError as fault:
            command = (machine.home / "struck").read_text().rpartition("-c ")[2].strip()
            faults.append(f"before git command {step} ({command}): {fault}")
    print(f"{type(scene).__name__} runs {len(moments)} git commands.")
    assert not faults, "\n".join(faults)


@pytest.fixture
def disk(machine):
    (machine.home / "disk").mkdir()
    return machine.home / "disk"


@pytest.fixture
def small_disk(disk):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("cannot mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("scene", SCENES)
def test_a_kill_before_a_git_command(cli, disk, scene, rng, rounds):
    try_moments(scene(cli, disk), disk, KILL, rng, rounds)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("scene", SCENES)
def test_a_disk_that_fills_before_a_git_command(cli, small_disk, scene, rng, rounds):
    try_moments(scene(cli, small_disk), small_disk, FILL, rng, rounds)
