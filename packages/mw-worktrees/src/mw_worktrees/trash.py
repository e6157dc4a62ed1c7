"""Where the files of a worktree go that no commit has, and that cannot be rebuilt."""

import os
import shutil
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from .disk import delete, listing, next_tick
from .site import Site
from .untracked import rebuildable, untracked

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


def note_ready(site: Site, root: str) -> None:
    """Nothing that the folder holds by now is worth the trash."""
    folders = [root]
    for folder in folders:  # The list grows as it is walked.
        inside = (entry for entry in listing(folder) if entry.is_dir(follow_symlinks=False))
        folders += [entry.path for entry in inside if entry.name != ".git" and not rebuildable(entry.path)]
    site.record(ready_at=next_tick(root), ready_folders=[os.lstat(folder).st_ino for folder in folders])


def throw_away_unsaved_files(site: Site, saved: str) -> None:
    """Those that the tree `saved` lacks, and that were written, changed or moved in after setup."""
    ready_folders, new_folders = set(site.ledger.ready_folders), []
    for path, kind in untracked(site.path, site.git.entries(saved)):
        found, folder = os.lstat(f"{site.path}/{path}"), os.lstat(os.path.dirname(f"{site.path}/{path}"))
        if stat.S_ISDIR(found.st_mode):
            new_folders += [] if kind or found.st_ino in ready_folders else [path]
        elif found.st_ctime_ns >= site.ledger.ready_at or folder.st_ino not in ready_folders:
            throw_away(site, path)
    for path in sorted(new_folders):  # A repository or a database is not whole without its empty folders.
        with suppress(OSError):
            os.mkdir(f"{site.trash}/{path}")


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
