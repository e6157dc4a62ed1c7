"""Move the target forward, and with it the operator's files where it is checked out."""

import os
import shlex
from collections.abc import Mapping
from typing import NamedTuple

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


class Way(NamedTuple):
    """The target's tip, and what the operator has in the `checkout` where it is checked out, if it is."""

    tip: str
    checkout: str = ""
    modified: frozenset[str] = frozenset()
    unwatched: Mapping[str, str] = {}
    """The ids of the files that git has been told not to look at, as by `--skip-worktree`."""

    @classmethod
    def to_target_of(cls, site: Site) -> "Way":
        """It raises if a git command of the operator's keeps the target from moving at all."""
        target, common, tip = site.worktree.target, site.project.common, site.require_target()
        for folder in (common, *linked_git_folders(common)):
            for name, command in _NAMES_ITS_BRANCH.items():
                if read_line(f"{folder}/{name}").removeprefix("refs/heads/") == target:
                    raise InTheWayError(f"a {command} of {target} is under way", way_out="finish or abort it")
        if not (checkout := site.project.checkout_of(target)):
            return cls(tip)
        if not (folder := git_folder(checkout)):
            raise InTheWayError(f"{target} is checked out in {checkout}, which is missing")
        by_ref = (command for ref, command in _REFS_UNDER_WAY.items() if Git(checkout).resolve(ref))
        if command := command_under_way(folder) or next(by_ref, ""):
            raise InTheWayError(f"a {command} is under way in {checkout}", way_out="finish or abort it")
        return cls.through(checkout, tip)

    @classmethod
    def through(cls, checkout: str, tip: str) -> "Way":
        git = Git(checkout)
        status = git.fields("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules=all")
        marked = (
            line.split("\t", 1) for line in git.fields("ls-files", "-z", "-v", "--stage") if line[0] != "H"
        )
        unwatched = {path: entry.split()[2] for entry, path in marked}
        return cls(tip, checkout, frozenset(line[3:] for line in status), unwatched)

    def require_clear(self, old: str, new: str) -> None:
        if files := self.checkout and self.files_in_the_way(old, new):
            cause = f"uncommitted files in {self.checkout} are in the way"
            raise InTheWayError(cause, files, way_out="commit or move them")

    def files_in_the_way(self, old: str, new: str) -> list[str]:
        """The edited, staged, untracked and ignored files that going from `old` to `new` would overwrite."""
        checkout, git = self.checkout, Git(self.checkout)
        changes = git.changes("diff-tree", old, new)
        files = changes.keys() & self.modified
        if hidden := [
            path for path in changes if path in self.unwatched and os.path.isfile(f"{checkout}/{path}")
        ]:
            now = zip(hidden, git.blob_ids(hidden), strict=True)
            files.update(path for path, blob in now if blob != self.unwatched[path])
        needed = {obstacle(checkout, path) or path for path, change in changes.items() if not change.old}
        occupied = [path for path in needed if os.path.lexists(f"{checkout}/{path}")]
        for start in range(0, len(occupied), 200):
            files.update(git.fields("ls-files", "-z", "--others", "--", *occupied[start : start + 200]))
        return sorted(files)


def fast_forward(site: Site, old: str, new: str, lock: int) -> bool:
    """Says whether it moved the target, which it does not if someone else has moved it from `old`."""
    project, target, way = site.project, site.worktree.target, Way.to_target_of(site)
    note = f"{project.our_folder}/forwarding"
    if way.tip != old:
        return False
    way.require_clear(old, new)
    if not (checkout := way.checkout):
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
        files = [line.strip() for line in failure.splitlines() if line.startswith("\t")]
        raise WorktreeError(f"{target} could not be moved: {complaint(failure).rstrip(':')}", files)
    if (has_moved := site.git.contains(tip, new)) and checkout and project.has_hook("post-commit"):
        run_as_operator(["hook", "run", "post-commit"], checkout, os.environ, lock=lock, log=log)
    return has_moved


def require_nothing_half_written(project: Repository) -> None:
    """The way was clear when the last fast-forward began, so what is in it now is that one's doing."""
    note, paths = f"{project.our_folder}/forwarding", f"{project.our_folder}/forwarding-paths"
    checkout, old, new = read_line(note).split("\0")[:-1] or ("", "", "")
    git = Git(checkout)
    if (
        git_folder(checkout)
        and git.resolve("HEAD") == old
        and (files := Way.through(checkout, old).files_in_the_way(old, new))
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
