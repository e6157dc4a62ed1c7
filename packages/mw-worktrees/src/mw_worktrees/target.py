"""Move the target forward, and with it the operator's files where it is checked out."""

import os
import shlex

from .checkouts import command_under_way, git_folder, linked_git_folders
from .disk import delete, obstacle, read_line, write_whole
from .errors import HalfWrittenError, InTheWayError, WorktreeError
from .git import Git, complaint, nul_ended, run_as_operator
from .repository import Repository
from .site import Site

# Each flag undoes a default or a setting that would touch the operator's files, or not fast-forward.
_FAST_FORWARD = (
    *("merge", "--ff-only", "--strategy=ort"),
    *("--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"),
)
# These commands detach HEAD, so only a file of theirs tells which branch is in use.
_NAMES_ITS_BRANCH = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
# In a reftable these are no files.
_REFS_UNDER_WAY = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


def require_clear_way(site: Site, old: str, new: str) -> str:
    """Raises unless the target can go from `old` to `new`. Gives where it is checked out, or ""."""
    target, common = site.worktree.target, site.project.common
    for folder in (common, *linked_git_folders(common)):
        for name, command in _NAMES_ITS_BRANCH.items():
            if read_line(f"{folder}/{name}").removeprefix("refs/heads/") == target:
                raise InTheWayError(f"a {command} of {target} is under way", way_out="finish or abort it")
    if not (checkout := site.project.checkout_of(target)):
        return ""
    if not (folder := git_folder(checkout)):
        raise InTheWayError(f"{target} is checked out in {checkout}, which is missing")
    by_ref = (command for ref, command in _REFS_UNDER_WAY.items() if Git(checkout).resolve(ref))
    if command := command_under_way(folder) or next(by_ref, ""):
        raise InTheWayError(f"a {command} is under way in {checkout}", way_out="finish or abort it")
    if files := _files_in_the_way(checkout, old, new):
        raise InTheWayError(
            f"uncommitted files in {checkout} are in the way", files, way_out="commit or move them"
        )
    return checkout


def fast_forward(site: Site, old: str, new: str, lock: int) -> bool:
    """Says whether it moved the target, which it does not if someone else has moved it from `old`."""
    project, target = site.project, site.worktree.target
    note = f"{project.our_folder}/forwarding"
    if site.target_tip() != old:
        return False
    if not (checkout := require_clear_way(site, old, new)):
        command = ["update-ref", "--create-reflog", f"refs/heads/{target}", new, old]
    else:
        # Unlike -c, --config-env can name a branch that has "=" in it.
        command = [f"--config-env=branch.{target}.mergeOptions=MW_NOTHING", *_FAST_FORWARD, "--quiet", new]
        write_whole(note, nul_ended([checkout, old, new]))
    environment, log = os.environ | {"MW_NOTHING": ""}, f"{site.ledger_folder}/log"
    failure = run_as_operator(command, checkout or project.root, environment, lock=lock, log=log, note=note)
    require_nothing_half_written(project)
    tip = site.require_target()
    if tip == old:
        raise WorktreeError(f"{target} could not be moved: {complaint(failure)}")
    return site.git.contains(tip, new)


def require_nothing_half_written(project: Repository) -> None:
    """The way was clear when the last fast-forward began, so what is in it now is that one's doing."""
    note, paths = f"{project.our_folder}/forwarding", f"{project.our_folder}/forwarding-paths"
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
