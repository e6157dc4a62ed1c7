"""Turn a worktree's files into a tree in the project. Its HEAD and its index are only read."""

import os
import shutil
from collections.abc import Collection
from typing import NamedTuple

from . import submodules
from .disk import delete, fingerprint, folders_above, is_file, is_folder, next_tick
from .git import SUBMODULE_MODE, Git, nul_ended
from .limits import excess
from .private import PrivateRepository
from .site import Site
from .untracked import rebuildable


class Snapshot(NamedTuple):
    tree: str
    left_out: tuple[str, ...] = ()
    """Words for each thing that the tree lacks."""
    repositories: tuple[str, ...] = ()
    """The paths of the repositories among those."""


class _Listing(NamedTuple):
    tracked: dict[str, str]
    """The entries of the worktree's index."""
    untracked: set[str]
    """The other paths that git does not ignore. That of a repository stands for all that is in it."""
    edited: set[str]
    """The tracked paths whose files may differ from their entries."""
    outside_the_cone: set[str]
    """A sparse checkout lacks these files without having deleted them."""


def snapshot(site: Site, fork: str, *, is_limited: bool = True) -> Snapshot:
    """`fork`, with every difference that the folder has from it."""
    checkout, root = site.checkout, site.path
    listing = _list_files_quickly(site)
    staged = checkout.with_our_objects(checkout.files).changes("diff-index", "--cached", fork, "--")
    in_fork = listing.tracked | {path: change.old for path, change in staged.items()}
    links = {path for path, entry in listing.tracked.items() if entry.startswith(SUBMODULE_MODE)}
    suspects = {*staged, *listing.edited, *listing.untracked, *links}
    new = {path for path in suspects if not in_fork.get(path)}
    suspects -= (built := _in_rebuildable_folders(site, fork, new)) | (copies := _copies(site, new))

    visible = {path for path in suspects if path in listing.tracked or path in listing.untracked}
    files = {path: in_fork.get(path, "") for path in visible if is_file(root, path)}
    folders = {path for path in visible if is_folder(f"{root}/{path}")}
    entries = dict.fromkeys(suspects - files.keys(), "")
    if unseen := {path: listing.tracked[path] for path in suspects & listing.outside_the_cone}:
        checkout.give_to_project(checkout.head(), fork)
    entries |= unseen

    left_out, repositories = [], sorted(folders & listing.untracked - links)
    for path in sorted(folders & links):
        if (entry := _submodule_entry(site, fork, path, listing.tracked[path], in_fork[path])) is not None:
            entries[path] = entry
        elif in_fork[path].startswith(SUBMODULE_MODE):
            left_out.append(f"the submodule {path} has changes of its own")
            del entries[path]
        else:
            repositories.append(path)
    left_out += [f"{path} is a repository of its own" for path in repositories]
    if added := sorted(copies.intersection(listing.tracked) - built - links):
        left_out.append(
            f"{added[0]} is a copy of an ignored file of the operator's, and must not be in the index"
        )
    too_much, words = excess(checkout.files, files) if is_limited else (set(), "")

    with site.project.scratch_index(fork, root) as git:
        git.stage(entries)
        if paths := sorted(files.keys() - too_much):
            git("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_ended(paths))
        return Snapshot(git("write-tree"), tuple(filter(None, [words, *left_out])), tuple(repositories))


def _list_files_quickly(site: Site) -> _Listing:
    """git reads every file that was written in the same second as the index, which after a checkout is most.

    Once that has been done in a later second, any further edit shows in the file's times. So from then on git
    is given a newer copy of the index, and we remember which files it had found to differ.
    """
    checkout, folder = site.checkout, site.checkout.git_folder
    if (index := fingerprint(folder, "index")) != site.ledger.compared_index:
        is_later = next_tick(folder) // 10**9 > os.stat(f"{folder}/index").st_mtime_ns // 10**9
        listing = _list_files(checkout, checkout.files)
        if is_later:
            site.record(compared_index=index, edited=sorted(listing.edited))
        return listing
    delete(copy := f"{folder}/mw-index")
    shutil.copyfile(f"{folder}/index", copy)
    listing = _list_files(checkout, checkout.files.using(GIT_INDEX_FILE=copy))
    return listing._replace(edited=listing.edited.union(site.ledger.edited))


def _list_files(checkout: PrivateRepository, git: Git) -> _Listing:
    options = ["-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"]
    if os.path.isfile(own_patterns := f"{checkout.git_folder}/info/exclude"):
        options.append(f"--exclude-from={own_patterns}")
    listing = _Listing({}, set(), set(), set())
    for line in checkout.with_our_objects(git).fields("ls-files", *options):
        tag, path = line[0], line[2:]
        if tag == "?":
            listing.untracked.add(path.rstrip("/"))
            continue
        entry, path = path.split("\t", 1)
        listing.tracked[path] = entry[:-2]
        if tag in "Ss" and not os.path.lexists(f"{checkout.folder}/{path}"):
            listing.outside_the_cone.add(path)
        elif tag != "H":  # Any other tag is an edit, or a mark such as assume-unchanged that could hide one.
            listing.edited.add(path)
    return listing._replace(untracked=_spelled_as_tracked(checkout.folder, listing))


def _spelled_as_tracked(root: str, listing: _Listing) -> set[str]:
    """Where the file system ignores case, a folder that was renamed so must not land under both names."""
    folders = set(map(os.path.dirname, listing.tracked)) if listing.untracked else ()
    spellings = {each.casefold(): each for folder in folders for each in folders_above(f"{folder}/")}

    def spelled(path: str) -> str:
        for folder in reversed(folders_above(path)):
            tracked = spellings.get(folder.casefold())
            if (
                tracked
                and is_folder(f"{root}/{tracked}")
                and os.path.samefile(f"{root}/{tracked}", f"{root}/{folder}")
            ):
                return tracked + path.removeprefix(folder)
        return path

    return set(map(spelled, listing.untracked))


def _in_rebuildable_folders(site: Site, fork: str, new: Collection[str]) -> set[str]:
    above = {folder for path in new for folder in folders_above(path)}
    if built := {folder for folder in above if rebuildable(f"{site.path}/{folder}")}:
        built -= set(site.git.fields("ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", fork))
    return {path for path in new if not built.isdisjoint(folders_above(path))}


def _copies(site: Site, new: Collection[str]) -> set[str]:
    """These may hold the operator's secrets, so they are never work, even if git no longer ignores them."""
    copied = set(site.ledger.copied)
    in_a_copy = (path for path in new if not copied.isdisjoint(folders_above(path)))
    return copied.intersection(new) | {
        path for path in in_a_copy if os.path.lexists(f"{site.project.root}/{path}")
    }


def _submodule_entry(site: Site, fork: str, path: str, staged: str, in_fork: str) -> str | None:
    """It is `None` if a link to a commit would not keep all that the folder holds."""
    checkout, is_known = site.checkout, in_fork.startswith(SUBMODULE_MODE)
    if not is_known and path not in submodules.declared_submodules(checkout):
        return None
    commit = submodules.commit_in(checkout, path, in_fork.split()[1] if is_known else "")
    if commit is None:
        return None
    entry = f"{SUBMODULE_MODE} {commit}" if commit else staged
    if is_known and entry != in_fork:
        is_stale = submodules.is_left_behind(checkout, path, entry.split()[1], site.ledger.start, fork)
        return in_fork if is_stale else entry
    return entry
