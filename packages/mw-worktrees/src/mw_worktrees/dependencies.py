"""Decide which of the last check's installed dependencies are as a fresh setup would leave them."""

import os
import re
from collections.abc import Iterable, Mapping

from .disk import delete, listing

# These files decide what is in a virtual environment or in `node_modules`.
_MANIFEST = re.compile(
    r"""(?:^|/) (?: [^/]*[.-]lock (?:b|\.json|\.yaml|\.toml)?           # uv.lock, package-lock.json
        | package\.json | npm-shrinkwrap\.json | pnpm-workspace\.yaml | patches/[^/]+
        | \.npmrc | \.yarnrc(?:\.yml)? | \.nvmrc | \.node-version | \.python-version | \.tool-versions
        | pyproject\.toml | setup\.(?:py|cfg) | Pipfile | (?:uv|poetry)\.toml | tox\.ini | noxfile\.py
        | [^/]*(?:requirements|constraints)[^/]* (?:/[^/]+)? \.(?:txt|in)   # requirements/dev.txt
    ) $""",
    re.VERBOSE,
)
_PYTHON_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
# The other dot folders in `node_modules` are where tools keep what they have built.
_PART_OF_THE_INSTALL = (".bin", ".pnpm", ".store", ".bun")


def manifests_among(entries: Mapping[str, str]) -> list[str]:
    return [f"{path} {entry}" for path, entry in entries.items() if _MANIFEST.search(path)]


def restore(folder: str, set_up_at: int) -> bool:
    """Deletes what a check has built in it, and says whether it is then as setup left it."""
    is_node = os.path.basename(folder) == "node_modules"
    for entry in listing(folder):
        if _was_written(entry, set_up_at):
            is_built = (
                entry.name.startswith(".") and entry.is_dir() and entry.name not in _PART_OF_THE_INSTALL
            )
            if not (is_node and is_built):
                return False
            delete(entry.path)
    return True


def _was_written(entry: os.DirEntry[str], since: int) -> bool:
    if not entry.is_dir(follow_symlinks=False):
        return entry.stat(follow_symlinks=False).st_mtime_ns >= since
    return entry.name != "__pycache__" and any(_was_written(each, since) for each in listing(entry.path))


def build_files_among(paths: Iterable[str]) -> list[str]:
    """Unless these are written anew, uv keeps what it built of an earlier commit's code."""
    return [path for path in paths if os.path.basename(path) in _PYTHON_BUILD_FILES]
