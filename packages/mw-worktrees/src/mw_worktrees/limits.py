"""Keep a data dump or an unignored build out of the project's repository, from which it would never go."""

import os
from collections import Counter
from collections.abc import Mapping

from .git import Git

MAX_NEW_FILES = 10_000
MAX_NEW_BYTES = 100 * 2**20


def excess(git: Git, changed: Mapping[str, str]) -> tuple[set[str], str]:
    """The files to leave out, and words for why. `changed` has each file's entry in the base."""
    growth = {path: os.lstat(f"{git.folder}/{path}").st_size for path in changed}
    if len(growth) <= MAX_NEW_FILES and sum(growth.values()) <= MAX_NEW_BYTES:
        return set(), ""
    files = [path for path in changed if not os.path.islink(f"{git.folder}/{path}")]
    contents = git.blob_ids(files)
    sizes = _sizes(git, [*contents, *(changed[path].split()[1] for path in files if changed[path])])
    new = {path for path, content in zip(files, contents, strict=True) if content not in sizes}
    growth = {path: growth[path] - sizes.get(changed[path].partition(" ")[2], 0) for path in new}
    growth = {path: size for path, size in growth.items() if size > 0}
    if len(added := {path for path in new if not changed[path]}) > MAX_NEW_FILES:
        return added, _in_words(f"{len(added):,} new files are too many", dict.fromkeys(added, 1))
    if (size := sum(growth.values())) > MAX_NEW_BYTES:
        return set(growth), _in_words(f"{size // 2**20:,} MiB of new content is too much", growth)
    return set(), ""


def _sizes(git: Git, objects: list[str]) -> dict[str, int]:
    """Those of the objects that git has. A partial clone is kept from asking its remote for the others."""
    offline = git.using(GIT_NO_LAZY_FETCH="1", GIT_ALLOW_PROTOCOL="")
    answers = offline("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin="\n".join(objects))
    return {name: int(size) for name, size in map(str.split, answers.splitlines()) if size.isdecimal()}


def _in_words(amount: str, weights: Mapping[str, int]) -> str:
    by_folder: Counter[str] = Counter()
    for path, weight in weights.items():
        by_folder["".join(path.partition("/")[:2])] += weight
    return f"{amount} to commit, and the largest part is {by_folder.most_common(1)[0][0]}"
