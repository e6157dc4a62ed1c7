"""A real repository to test on."""

import subprocess
from pathlib import Path

from mw_worktrees import Worktree, ensure

LINES = "".join(f"line {number}\n" for number in range(20))


def git(folder, *arguments, check=True):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.rstrip("\n")


def write(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if text is None else path.write_text(text)


def read(folder, name):
    return Path(folder, name).read_text()


def commit(folder, files, message="edit"):
    write(folder, files)
    git(folder, "add", "--force", "--", *files)
    git(folder, "commit", "-qm", message, "--", *files)
    return git(folder, "rev-parse", "HEAD")


def paths(work):
    return [file.path for file in work.files]


class Repository:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root):
        git(root.parent, "init", "-q", "--template=", "-b", "main", root)
        commit(root, {"a": LINES, "b": "b\n", "src/c": "c\n", ".gitignore": ".env\n/ignored/\n"}, "first")
        return cls(root)

    def git(self, *arguments, **options):
        return git(self.root, *arguments, **options)

    def handle(self, name="x", key=None):
        return Worktree(
            str(self.root), str(self.root.parent / "trees" / (key or name)), "main", name, key or name
        )

    def worktree(self, files=None, name="x", **options):
        worktree = self.handle(name)
        assert ensure(worktree, **options)
        write(worktree.path, files or {})
        return worktree

    def hook(self, name, script, folder=".git/hooks"):
        write(self.root / folder, {name: f"#!/bin/sh\n{script}\n"})
        (self.root / folder / name).chmod(0o755)

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:strip=2)").split()

    def subjects(self):
        return self.git("log", "--format=%s", "main").split("\n")
