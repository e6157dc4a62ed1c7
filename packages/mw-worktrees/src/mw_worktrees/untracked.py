"""What a folder holds beside a commit's files, and which of that a tool can make again."""

import os
from collections.abc import Collection, Iterator
from enum import Enum, auto

from .disk import listing


class Rebuildable(Enum):
    DEPENDENCIES = auto()
    """It is what the manifests and the lock files say."""
    CACHE = auto()
    """Its tool knows when it is out of date."""
    BYTECODE = auto()
    """Python goes by a file's size and time, and so could run another commit's code from it."""


def rebuildable(folder: str) -> Rebuildable | None:
    name = os.path.basename(folder)
    if name == "__pycache__":
        return Rebuildable.BYTECODE
    if name == "node_modules" or os.path.isfile(f"{folder}/pyvenv.cfg"):
        return Rebuildable.DEPENDENCIES
    return Rebuildable.CACHE if os.path.isfile(f"{folder}/CACHEDIR.TAG") else None


def untracked(root: str, tracked: Collection[str]) -> Iterator[tuple[str, Rebuildable | None]]:
    """Every path under `root` that is neither a tracked file nor a folder with one.

    A folder comes after its content, but one that can be rebuilt is not entered.
    """
    with_tracked_files = {""}
    for folder in map(os.path.dirname, tracked):
        while folder not in with_tracked_files:
            with_tracked_files.add(folder)
            folder = os.path.dirname(folder)

    def inside(prefix: str) -> Iterator[tuple[str, Rebuildable | None]]:
        for entry in listing(f"{root}/{prefix}"):
            if (path := prefix + entry.name) == ".git":
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield from [] if path in tracked else [(path, None)]
            elif path in with_tracked_files:
                yield from inside(f"{path}/")
            else:
                yield from [] if (kind := rebuildable(entry.path)) else inside(f"{path}/")
                yield path, kind

    return inside("")
