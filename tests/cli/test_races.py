"""Many commands at once. Four of the twenty tasks are merged, and all of them with `--rounds` above 1."""

from tests.cli import shell_claude
from tests.support.machine import CRASH

PATIENCE_SECONDS = 600


def ended(process):
    output, complaints = (each.decode() for each in process.communicate(timeout=PATIENCE_SECONDS))
    assert not CRASH.search(complaints), complaints
    return process.returncode, output, complaints


def test_twenty_worktrees_at_once_and_then_two_merges(cli, machine, repository, rounds):
    shell_claude.install(machine)
    names = [f"t{number:02}" for number in range(20)]
    to_merge = names if rounds > 1 else names[:4]
    start = ("mw-cli", "start", "claude", "--worktree")
    starts = [
        machine.start(*start, f"echo {name} >{name}", f"--name={name}", f"--group=g{name in to_merge:d}")
        for name in names
    ]
    assert [ended(each)[0] for each in starts] == [0] * 20
    assert cli("wait", *names, timeout=PATIENCE_SECONDS).returncode == 0
    assert [repository("diff", "--name-only", "main", f"mw/{name}") for name in names] == names

    racing = [machine.start("mw-cli", "merge", "--done", "--group=g1") for _ in range(2)]
    merges = [ended(each) for each in racing]
    assert [code for code, _, _ in merges] == [0, 0], merges
    lines = [line for _, output, _ in merges for line in output.splitlines()]
    assert sorted(line.partition(":")[0] for line in lines if ": merged into main" in line) == to_merge
    assert sorted(repository.subjects()) == [f"Change {name}" for name in to_merge]
    assert (repository("status", "--short"), repository("ls-files", "t*").split()) == ("", to_merge)
    assert repository.branches() == ["main", *(f"mw/{name}" for name in names if name not in to_merge)]
