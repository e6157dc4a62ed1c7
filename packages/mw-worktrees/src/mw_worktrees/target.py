"""Move the target forward, and with it the operator's files where it is checked out."""

import os
import shlex

from .checkouts import git_folder, read_line, worktree_entries
from .disk import delete, obstacle
from .errors import HalfWrittenError, InTheWayError, WorktreeError
from .git import Git, complaint, nul_ended
from .ledger import write_whole
from .saving import UNDER_WAY
from .site import Site

# Each flag undoes a default or a setting that would touch the operator's files, or not fast-forward.
_FAST_FORWARD = ("merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures")
# These commands detach HEAD, so only a file of theirs tells which branch is in use.
_NAMES_ITS_BRANCH = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}


def require_clear_way(site: Site, old: str, new: str) -> str:
    """Raises unless the target can go from `old` to `new`. Gives where it is checked out, or ""."""
    target = site.worktree.target
    for entry in (site.common, *worktree_entries(site.common)):
        for name, command in _NAMES_ITS_BRANCH.items():
            if read_line(f"{entry}/{name}").removeprefix("refs/heads/") == target:
                raise InTheWayError(f"a {command} of {target} is under way", way_out="finish or abort it")
    if not (checkout := site.checkout_of(target)):
        return ""
    if not (entry := git_folder(checkout)):
        raise InTheWayError(f"{target} is checked out in {checkout}, which is missing")
    for marker, command in UNDER_WAY.items():
        if os.path.exists(f"{entry}/{marker}"):
            raise InTheWayError(f"a {command} is under way in {checkout}", way_out="finish or abort it")
    if files := _files_in_the_way(checkout, old, new):
        raise InTheWayError(
            f"uncommitted files in {checkout} are in the way", files, way_out="commit or move them"
        )
    return checkout


def fast_forward(site: Site, old: str, new: str, lock: int) -> bool:
    """Says whether it moved the target, which it does not if someone else has moved it from `old`."""
    target, note = site.worktree.target, f"{site.shared}/forwarding"
    if site.target_tip() != old:
        return False
    if not (checkout := require_clear_way(site, old, new)):
        setting, command = "core.logAllRefUpdates=true", ["update-ref", f"refs/heads/{target}", new, old]
    else:
        setting, command = f"branch.{target}.mergeOptions=", [*_FAST_FORWARD, "--quiet", new]
        write_whole(note, nul_ended([checkout, old, new]))
    git = Git(checkout or site.repository.folder)
    failure = git.as_operator(setting, command, lock=lock, log=f"{site.private}/log", note=note)
    require_nothing_half_written(site)
    tip = site.require_target()
    if tip == old:
        raise WorktreeError(f"{target} could not be moved: {complaint(failure)}")
    return site.repository.contains(tip, new)


def require_nothing_half_written(site: Site) -> None:
    """The way was clear when the last fast-forward began, so what is in it now is that one's doing."""
    note, paths = f"{site.shared}/forwarding", f"{site.shared}/forwarding-paths"
    checkout, old, new = read_line(note).split("\0")[:-1] or ("", "", "")
    git = Git(checkout)
    if (
        git_folder(checkout)
        and git.resolve("HEAD") == old
        and (files := _files_in_the_way(checkout, old, new))
    ):
        write_whole(paths, nul_ended(git.changes("diff-tree", old, new)))
        here = ["git", "-C", checkout, "--literal-pathspecs"]
        only_those = [f"--pathspec-from-file={paths}", "--pathspec-file-nul"]
        steps = (
            ["rm", "-f", f"{git_folder(checkout)}/index.lock"],
            [*here, "reset", "--quiet", *only_those],
            [*here, "restore", f"--source={new}", "--staged", "--worktree", *only_those],
            [*here, *_FAST_FORWARD, new],
        )
        message = f"git was cut short in {checkout}, and left a merge half written"
        raise HalfWrittenError(message, files, way_out=" && ".join(map(shlex.join, steps)))
    delete(note)
    delete(paths)


def _files_in_the_way(checkout: str, old: str, new: str) -> list[str]:
    """The modified, staged, untracked and ignored files that going from `old` to `new` would overwrite."""
    git = Git(checkout)
    changes = git.changes("diff-tree", old, new)
    status = git.fields("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=all")
    files = {line[3:] for line in status} & changes.keys()
    needed = {obstacle(checkout, path) or path for path, change in changes.items() if not change.old}
    occupied = [path for path in needed if os.path.lexists(f"{checkout}/{path}")]
    for start in range(0, len(occupied), 200):
        files.update(git.fields("ls-files", "-z", "--others", "--", *occupied[start : start + 200]))
    return sorted(files)
