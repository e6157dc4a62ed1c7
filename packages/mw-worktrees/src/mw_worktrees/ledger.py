"""What we remember about one worktree: a file in the project's git folder, which is replaced whole."""

import json
from dataclasses import dataclass, field

from mw_records.codec import decode_leniently, encode

from .disk import write_whole


@dataclass
class Ledger:
    branch: str = ""
    # The work goes on top of `base`, which moves when the target is brought in. `start` was the first.
    base: str = ""
    start: str = ""
    # `start` is this commit, with the work of the worktrees in `after` on top.
    root: str = ""
    # The work, as it was last saved, is how `tip` differs from `fork`.
    fork: str = ""
    tip: str = ""
    left_out: str = ""
    # Where we last saw the branch. If it is elsewhere now, someone has committed on it.
    published: str = ""
    # The newest tip that a remote-tracking ref was seen to have, which is therefore never rewritten.
    pushed: str = ""
    # The branch's name on the remote, the tip there that the work includes, and a commit that we have sent
    # there without yet seeing it arrive.
    remote_branch: str = ""
    remote_tip: str = ""
    sent: str = ""
    has_lost_its_branch: bool = False
    # What the agent's own commits said of the work. Those under `converted` may be an earlier release's.
    message: str = ""
    converted: list[str] = field(default_factory=list)
    # While the files are being taken to another base, this has the arguments of `moving.finish_move`.
    moving: list[str] = field(default_factory=list)
    # The keys of the worktrees whose work is in the base, each after those that it builds on, and their tips.
    after: list[str] = field(default_factory=list)
    after_tips: list[str] = field(default_factory=list)
    # Branches that we made for commits which would have been lost.
    rescued: list[str] = field(default_factory=list)

    # The paths that we copied from the operator's checkout, and the repositories that setup made.
    copied: list[str] = field(default_factory=list)
    set_up: bool = False
    # This commit differs from its parent by what setup changed.
    setup_commit: str = ""
    # A file was written by us or by setup if its ctime is below this many nanoseconds, and it is in a folder
    # with one of these inodes. A folder that has been moved in brings old files with it.
    ready_at: int = 0
    ready_folders: list[int] = field(default_factory=list)

    # The fingerprint of the index with which the files were last compared, and those that differed.
    compared_index: str = ""
    edited: list[str] = field(default_factory=list)

    # A binary or deleted file has no markers, so it is in conflict for as long as it is as in this tree.
    conflicted_tree: str = ""
    conflicts: list[str] = field(default_factory=list)

    # The commit made for the target, and the tip that it was made from. Only the target says if it landed.
    landing: str = ""
    landing_tip: str = ""
    # If someone else has made `landing`, it may have more than the work, which is how these two differ.
    landed_change: list[str] = field(default_factory=list)
    # The commit made to revert it. Here too, only the target says if that landed.
    undo: str = ""


def read_ledger(folder: str) -> Ledger:
    return decode_leniently(Ledger, stored_ledger(folder))


def write_ledger(folder: str, ledger: Ledger) -> None:
    write_whole(f"{folder}/ledger.json", json.dumps(encode(ledger, over=stored_ledger(folder))))


def stored_ledger(folder: str) -> object:
    """Paths that are not UTF-8 may be among its keys, which `json` can hold and orjson cannot."""
    try:
        with open(f"{folder}/ledger.json", "rb") as file:
            return json.load(file)
    except (FileNotFoundError, ValueError):
        # A power cut can leave the file empty. Without a ledger, no file or branch is taken to be ours.
        return {}
