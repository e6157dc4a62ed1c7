"""Where the files of a worktree go that no commit has, and that cannot be rebuilt."""

import os
import shutil
import time
from contextlib import suppress
from typing import NamedTuple

from .disk import delete, is_folder
from .site import Site
from .untracked import untracked

TRASH_SECONDS = 30 * 24 * 60 * 60


class Trash(NamedTuple):
    folder: str
    files: int
    size: int


def throw_away(site: Site, path: str) -> None:
    os.makedirs(os.path.dirname(site.trash), mode=0o700, exist_ok=True)
    place = f"{site.trash}/{path}"
    while os.path.lexists(place):
        place += "~"
    os.makedirs(os.path.dirname(place), exist_ok=True)
    shutil.move(f"{site.path}/{path}", place)


def throw_away_unsaved_files(site: Site, saved: str) -> None:
    """Those that the tree `saved` lacks, and that were written or changed after setup."""
    for path, _ in untracked(site.path, site.git.entries(saved)):
        full = f"{site.path}/{path}"
        if not is_folder(full) and os.lstat(full).st_ctime_ns >= site.ledger.ready_at:
            throw_away(site, path)


def trash_of(site: Site) -> Trash | None:
    paths = [f"{folder}/{name}" for folder, _, names in os.walk(site.trash) for name in names]
    if not paths:
        return None
    os.utime(site.trash)  # Its 30 days begin now.
    return Trash(site.trash, len(paths), sum(os.lstat(path).st_size for path in paths))


def expired_trash(store: str) -> list[str]:
    with suppress(OSError):
        entries = list(os.scandir(f"{store}/trash"))
        return [entry.path for entry in entries if entry.stat().st_mtime < time.time() - TRASH_SECONDS]
    return []


def sweep_trash(store: str) -> None:
    for folder in expired_trash(store):
        with suppress(OSError):
            delete(folder)
