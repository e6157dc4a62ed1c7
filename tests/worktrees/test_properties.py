"""Whatever agents and the operator do, in whatever order, nobody's work is lost."""

from contextlib import suppress
from pathlib import Path

import mw_worktrees as w
from tests.worktrees.repositories import commit, git, read, write


def test_nothing_is_lost(repo, rng, rounds):
    names = ["b", "src/c", "n1", "n2", "n3", "dir/n4", "dir/é 5", "n6"]
    left = {}  # For each open worktree, the files that its agent left.

    def operators_state():
        listing = repo.git("status", "--porcelain", "-z", "-uall", "--ignored")
        files = {line: read(repo.root, line[3:]) for line in listing.split("\0")[:-1]}
        return files, repo.git("diff", "--cached"), repo.git("stash", "list")

    def assert_kept(worktree, revision):
        for name, text in left[worktree].items():
            assert repo.git("show", f"{revision}:{name}") == text

    def agent(worktree, files):
        write(worktree.path, files)
        left[worktree] |= files
        if rng.random() < 0.2:
            git(worktree.path, "switch", "--detach")
        if rng.random() < 0.4:
            commit(worktree.path, files)

    def operator(_, files):
        write(repo.root, files | {".env": str(files)})
        repo.git(*rng.choice([["add", "-A"], ["status"], ["stash", "-u"], ["stash", "-u"]]))
        if rng.random() < 0.5:
            commit(repo.root, {name: text + " committed" for name, text in files.items()})

    def land(worktree, _):
        before = operators_state()
        with suppress(w.ConflictError, w.InTheWayError, w.CheckFailedError):
            w.land(worktree, "landed", lambda: rng.choice(["", "", "failed"]))
            assert_kept(worktree, "main")
            assert w.remove(worktree) == w.Removal()
            del left[worktree]
        assert operators_state() == before
        assert {name: read(worktree.path, name) for name in left.get(worktree, {})} == left.get(worktree, {})

    def remove(worktree, _):
        before = operators_state()
        assert_kept(worktree, w.remove(worktree).kept_branch or "main")
        assert operators_state() == before
        assert not Path(worktree.path).exists()
        del left[worktree]

    for step in range(40 * rounds):
        if len(left) < 3:
            left[repo.worktree(name=f"w{step}")] = {}
        action = rng.choice([agent] * 5 + [operator, operator, land, land, remove])
        action(rng.choice(list(left)), {rng.choice(names): f"written in step {step}"})
    for worktree in list(left):
        remove(worktree, {})
