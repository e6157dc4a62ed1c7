"""Whatever agents and the operator do, in whatever order, nobody's work is lost."""

from contextlib import suppress
from pathlib import Path

import mw_worktrees as w
from tests.worktrees.repositories import commit, git, read, write

NAMES = ["b", "src/c", "n1", "n2", "n3", "dir/n4", "dir/é 5", "n6"]


class Day:
    def __init__(self, repo, rng):
        self.repo, self.rng = repo, rng
        self.left = {}  # For each open worktree, the files that its agent left.

    def operators_state(self):
        listing = self.repo.git("status", "--porcelain", "-z", "-uall", "--ignored")
        files = {line: read(self.repo.root, line[3:]) for line in listing.split("\0")[:-1]}
        return files, self.repo.git("diff", "--cached"), self.repo.git("stash", "list")

    def assert_kept(self, worktree, revision):
        for name, text in self.left.pop(worktree).items():
            assert self.repo.git("show", f"{revision}:{name}") == text

    def agent_edits(self, worktree, files):
        write(worktree.path, files)
        self.left[worktree] |= files
        if self.rng.random() < 0.2:
            git(worktree.path, "switch", "--detach")
        if self.rng.random() < 0.4:
            commit(worktree.path, files)

    def operator_edits(self, _, files):
        write(self.repo.root, files | {".env": str(files)})
        self.repo.git(*self.rng.choice([["add", "-A"], ["status"], ["stash", "-u"], ["stash", "-u"]]))
        if self.rng.random() < 0.5:
            commit(self.repo.root, {name: text + " and committed" for name, text in files.items()})

    def land(self, worktree, _):
        before = self.operators_state()
        with suppress(w.ConflictError, w.InTheWayError, w.CheckFailedError):
            w.land(worktree, "landed", lambda: self.rng.choice(["", "", "failed"]))
            self.assert_kept(worktree, "main")
            assert w.remove(worktree) == w.Removal()
        assert self.operators_state() == before
        for name, text in self.left.get(worktree, {}).items():
            assert read(worktree.path, name) == text

    def remove(self, worktree, _):
        before = self.operators_state()
        self.assert_kept(worktree, w.remove(worktree).kept_branch or "main")
        assert self.operators_state() == before
        assert not Path(worktree.path).exists()


def test_nothing_is_lost(repo, rng, rounds):
    day = Day(repo, rng)
    actions = [day.agent_edits] * 5 + [day.operator_edits, day.land] * 2 + [day.remove]
    for step in range(10 * rounds):
        if len(day.left) < 3:
            day.left[repo.worktree(name=f"w{step}")] = {}
        rng.choice(actions)(rng.choice(list(day.left)), {rng.choice(NAMES): f"written in step {step}"})
    for worktree in list(day.left):
        day.remove(worktree, {})
