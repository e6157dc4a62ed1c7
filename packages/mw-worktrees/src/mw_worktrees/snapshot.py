"""Turn a worktree's files into a tree, leaving its index alone."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .checkouts import common_folder
from .disk import delete, fingerprint, is_file, is_folder
from .git import SUBMODULE_MODE, Git, nul_ended
from .site import Site

MAX_NEW_FILES = 10_000
MAX_NEW_BYTES = 100 * 2**20


class Snapshot(NamedTuple):
    tree: str
    left_out: str = ""  # Words for what the tree lacks.
    skipped: frozenset[str] = frozenset()  # The same as paths.
    is_past_limit: bool = False


class Listing(NamedTuple):
    entries: dict[str, str]  # What the index has.
    changed: set[str]  # Where the files may differ from that. A nested repository ends with a slash.


@contextmanager
def scratch_index(site: Site) -> Iterator[Git]:
    """git with a copy of the index, which spares it reading the files that have not changed."""
    copy = f"{site.entry}/mw-index-{os.urandom(6).hex()}"
    try:
        with suppress(FileNotFoundError), open(f"{site.entry}/index", "rb") as index:
            with open(copy, "wb") as file:
                file.write(index.read())
            # git distrusts entries that are as young as the index, so the copy must be no younger.
            written = os.fstat(index.fileno()).st_mtime_ns
            os.utime(copy, ns=(written, written))
        yield site.git.using(GIT_INDEX_FILE=copy)
    finally:
        delete(copy)


def list_files(git: Git) -> Listing:
    entries, changed = {}, set()
    for line in git.fields("ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"):
        tag, path = line[0], line[2:]
        if tag != "?":
            entry, path = path.split("\t", 1)
            entries[path] = entry[:-2]
        # H is an ordinary entry. S is one that a sparse checkout may lack without having deleted it.
        if tag != "H" and (tag not in "Ss" or os.path.lexists(f"{git.folder}/{path}")):
            changed.add(path)
    return Listing(entries, changed)


def snapshot(site: Site, base: str, byproducts: Mapping[str, list[str]]) -> Snapshot:
    """The files that `base` or the index tracks and those that git does not ignore, less the by-products."""
    root = site.path
    with scratch_index(site) as git:
        entries, changed = list_files(git)
        in_base = entries | {
            path: old for path, (old, _) in git.changes("diff-index", "--cached", base).items()
        }
        changed |= in_base.keys() - entries.keys()

        # These paths get the given entry, whatever is on disk.
        fixed = {path: entry for path, (mark, entry) in byproducts.items() if is_untouched(root, path, mark)}
        fixed |= {path: "" for path in site.ledger.copied if not in_base.get(path)}
        # A nested repository loses its slash once it has been staged.
        fixed |= {path[:-1]: "" for path in fixed if path.endswith("/")}
        links = {path for path, entry in entries.items() if entry.startswith(SUBMODULE_MODE)}
        folders = {path for path in changed - fixed.keys() if is_folder(f"{root}/{path}")}
        nested = {path for path in (links | folders) - fixed.keys() if os.path.lexists(f"{root}/{path}/.git")}
        foreign = {path for path in nested if not _is_plain_submodule(site, path, in_base.get(path, ""))}
        fixed |= {path: in_base.get(path, "") if path in links else "" for path in foreign}

        changed -= fixed.keys()
        present = {path for path in changed if path in nested or is_file(root, path)}
        fixed |= dict.fromkeys(changed - present - (links & folders), "")
        staged = {path for path in entries.keys() - fixed.keys() if not in_base[path] and is_file(root, path)}
        new = staged | (present - in_base.keys())
        too_much = _describe_excess(root, new)
        excess = new if too_much else set()
        present -= excess
        fixed |= dict.fromkeys(excess, "")

        # Entering a path afresh clears marks such as assume-unchanged, which would hide an edit.
        lines = [f"{entries[path]}\t{path}" for path in present if path in entries]
        lines += [
            f"{entry or '0 ' + '0' * len(base)}\t{path}"
            for path, entry in fixed.items()
            if entry or path in entries
        ]
        if lines:
            git("update-index", "--add", "--replace", "-z", "--index-info", stdin=nul_ended(lines))
        if present:
            git("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_ended(sorted(present)))
        tree = git("write-tree")

    repositories = sorted(foreign) + ([".git"] if is_folder(f"{root}/.git") else [])
    words = [too_much, *(f"{path.rstrip('/')} is a repository of its own" for path in repositories)]
    return Snapshot(tree, "; ".join(filter(None, words)), frozenset(foreign | excess), bool(excess))


def mark_of(root: str, path: str) -> str:
    """For a repository this follows its config, in which an agent could name programs for our git to run."""
    return fingerprint(
        f"{common_folder(f'{root}/{path}')}/config" if path.endswith("/") else f"{root}/{path}"
    )


def is_untouched(root: str, path: str, mark: str) -> bool:
    if mark_of(root, path) != mark:
        return False
    return not path.endswith("/") or not _holds_work(f"{root}/{path}", submodules="dirty")


def _is_plain_submodule(site: Site, path: str, base_entry: str) -> bool:
    """Whether a link to the repository at `path` is all that needs keeping.

    git is not run in one that keeps its config inside the worktree, since that would lead out of a sandbox.
    """
    declared = site.git.fields("config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$", ok=(0, 1))
    return (
        any(setting.partition("\n")[2] == path for setting in declared)
        and common_folder(folder := f"{site.path}/{path}").startswith(f"{site.common}/")
        and not _holds_work(folder, *base_entry.split()[1:], submodules="none")
    )


def _holds_work(folder: str, *published: str, submodules: str) -> bool:
    """Whether a nested repository has changes, a stash or commits that its remotes lack."""
    git, local = Git(folder), ("HEAD", "--branches", "refs/stash")
    return bool(
        git("status", "--porcelain", "-unormal", f"--ignore-submodules={submodules}")
        or git("rev-list", "-1", "--ignore-missing", *local, "--not", "--remotes", *published)
    )


def _describe_excess(root: str, new: set[str]) -> str:
    """Words for new files that are past a limit, or ""."""
    if len(new) > MAX_NEW_FILES:
        weights, amount = dict.fromkeys(new, 1), f"{len(new):,} new files are too many"
    else:
        weights = {path: os.lstat(f"{root}/{path}").st_size for path in new}
        if (size := sum(weights.values())) <= MAX_NEW_BYTES:
            return ""
        amount = f"{size // 2**20:,} MiB of new files is too much"
    by_folder: Counter[str] = Counter()
    for path, weight in weights.items():
        by_folder["".join(path.partition("/")[:2])] += weight
    return f"{amount} to commit, and the largest part is {by_folder.most_common(1)[0][0]}"
