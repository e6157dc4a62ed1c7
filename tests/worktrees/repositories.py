"""A real repository to test on."""

import os
import subprocess
from pathlib import Path

import pytest

import mw_worktrees as w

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


def shell(folder, line):
    done = subprocess.run(["sh", "-ec", line], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def needs_git(*version):
    if tuple(map(int, git("/", "version").split()[2].split(".")[:2])) < version:
        pytest.skip(f"needs git {version[0]}.{version[1]}")


def drafted(offer):
    """The offer on top of its target, or `None` if that has it all. It raises what would refuse a merge."""
    if offer.fault:
        raise offer.fault
    way = w.way_to_target(offer.worktree)
    if offer.work.is_merged or not (draft := w.Committer(offer.worktree).draft(offer, way.tip, "main")):
        return None
    way.require_clear(way.tip, draft.commit)
    return draft


def would_land(worktree):
    return drafted(w.offer_of(worktree, is_dry=True))


def land(worktree, message="landed", before_advancing=lambda: None, **options):
    """The steps of a merge, without a check."""
    with w.landing(worktree, **options) as landing:
        if not (draft := drafted(offer := w.offer_of(worktree))):
            return offer.work
        if (committer := w.Committer(worktree)).has_hooks:
            with w.CheckFolders.of(worktree).one(1, pytest.fail) as folder:
                folder.reset(draft.commit, "mw/x", "")
                made = committer.commit_with_hooks(draft, message, folder, worktree.target, os.environ)
        else:
            made = committer.commit_without_hooks(draft, message)
        before_advancing()
        return (landing.advance(draft.parents[0], [(offer, made)]) or [None])[0]


class Repository:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, *options):
        git(root.parent, "init", "-q", "--template=", "-b", "main", *options, root)
        commit(root, {"a": LINES, "b": "b\n", "src/c": "c\n", ".gitignore": ".env\n/ignored/\n"}, "first")
        return cls(root)

    def git(self, *arguments, **options):
        return git(self.root, *arguments, **options)

    def handle(self, name="x", key=None):
        path = self.root.parent / "store/trees" / (key or name)
        return w.Worktree(str(self.root), str(path), "main", name, key or name)

    def worktree(self, files=None, name="x", **options):
        worktree = self.handle(name)
        assert w.ensure(worktree, **options).is_new
        write(worktree.path, files or {})
        return worktree

    def hook(self, name, script, folder=".git/hooks"):
        write(self.root / folder, {name: f"#!/bin/sh\n{script}\n"})
        (self.root / folder / name).chmod(0o755)

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split()

    def subjects(self):
        return self.git("log", "--format=%s", "main").split("\n")
