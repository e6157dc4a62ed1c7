"""Read and replace a file of the operator's, so that it keeps its mode, its line endings and any link."""

import os
import stat
from pathlib import Path

from mw_records.files import make_folder, replace_file


def read(path: Path) -> str:
    """A file that does not exist is empty."""
    return path.read_bytes().decode() if path.exists() else ""


def is_writable(path: Path) -> bool:
    """Whether we may change the file. We could replace a read-only one, but its owner wants it kept."""
    target = path.resolve()
    folder = next(each for each in target.parents if each.exists())
    return _may_write(folder) and (not target.exists() or _may_write(target))


def write(path: Path, text: str) -> None:
    target = path.resolve()  # A link into the operator's dotfiles must stay a link.
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    make_folder(str(target.parent))
    replace_file(str(target), text.encode(), mode)


def _may_write(path: Path) -> bool:
    # The system lets root write to anything, so the mode is looked at as well.
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)
