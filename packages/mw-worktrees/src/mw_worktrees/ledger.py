"""What we remember about one worktree: a file in the repository that is only ever replaced whole."""

import json
import os
from dataclasses import dataclass, field

from mw_records.codec import decode_leniently, encode


@dataclass
class Ledger:
    branch: str = ""
    # The work is how the files differ from `base`. The branch contains it, so gc spares it.
    base: str = ""
    # The first base. A HEAD that goes back beyond it undoes something, and that is work.
    start: str = ""
    # The commit that was last saved. It is "" until the branch is known to be ours.
    tip: str = ""
    # The keys of the worktrees whose work is in the base, each after those that it builds on.
    after: list[str] = field(default_factory=list)
    # Branches that we made for commits which would have been lost.
    rescued: list[str] = field(default_factory=list)

    # While this is set, the folder holds nothing but an unfinished checkout.
    making: bool = False
    set_up: bool = False
    copied: list[str] = field(default_factory=list)
    # For each path that only setup, a hook or a check changed: its fingerprint, and its entry in the work.
    byproducts: dict[str, list[str]] = field(default_factory=dict)
    # While the files are being changed: the tree that they come from, and the next tip and base.
    move: list[str] = field(default_factory=list)

    # A binary or deleted file has no markers, so it is in conflict for as long as it is as in this tree.
    conflicted_tree: str = ""
    conflicts: list[str] = field(default_factory=list)

    checked_tree: str = ""
    # The commit made for the target, and the tip that it was made from. Only the target says if it landed.
    landing: str = ""
    landing_tip: str = ""


def read_ledger(folder: str) -> Ledger:
    return decode_leniently(Ledger, _stored(folder))


def write_ledger(folder: str, ledger: Ledger) -> None:
    os.makedirs(folder, exist_ok=True)
    write_whole(f"{folder}/ledger.json", json.dumps(encode(ledger, over=_stored(folder))))


def _stored(folder: str) -> object:
    """Paths that are not UTF-8 are among its keys, which `json` can hold and orjson cannot."""
    try:
        with open(f"{folder}/ledger.json", "rb") as file:
            return json.load(file)
    except (FileNotFoundError, ValueError):
        # A power cut can leave the file empty. Without a ledger, no file or branch is taken to be ours.
        return {}


def write_whole(path: str, text: str) -> None:
    with open(f"{path}.new", "wb") as file:
        file.write(os.fsencode(text))
    os.replace(f"{path}.new", path)
