"""Put an offer on top of a commit, as a draft and then as the operator would commit it."""

import os
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from .check_folder import CheckFolder
from .disk import delete, write_whole
from .errors import CommitRefusedError, ConflictError, WorktreeError, disk_errors
from .git import each_after, run_as_operator
from .handle import Worktree, repository_of
from .offers import Offer
from .work import SavedWork, files_between

_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")


class Draft(NamedTuple):
    """An unsigned commit on which no hook has run."""

    key: str
    commit: str
    parents: list[str]
    work: SavedWork
    """How it differs from its first parent."""


class Committer:
    """Each commit that it makes is held for the worktree whose work it has."""

    def __init__(self, worktree: Worktree) -> None:
        self._project = repository_of(worktree)
        self.has_hooks = self._project.has_hook(*_HOOKS)
        self._signs = self._project.settings("--type=bool", "--get", "commit.gpgSign") == ["true"]

    def draft(self, offer: Offer, onto: str, called: str) -> Draft | None:
        """It is `None` if there is nothing new to commit. `called` has the words for `onto`."""
        git = self._project.git
        if (merged := git.merge(offer.before, offer.after, onto, into_theirs=True)).conflicts:
            raise ConflictError(f"the work conflicts with {called}", merged.conflicts)
        parents = git.independent(offer.pushed, onto)
        work = SavedWork(offer.work.branch, merged.tree, files_between(git, parents[0], merged.tree))
        if not (work.files or parents[1:]):
            if offer.pushed or self._project.has_change(onto, offer.before, offer.after):
                return None
            files = [file.path for file in offer.work.files]
            raise ConflictError(f"a merge driver drops all of the work in favour of {called}", files)
        return Draft(
            offer.worktree.key, git.commit(merged.tree, *parents, message=work.subject), parents, work
        )

    def commit_without_hooks(self, draft: Draft, message: str) -> str:
        """With the operator's identity and signing. It needs no files, and so is far quicker."""
        git = self._project.git
        options = [*each_after("-p", draft.parents), *["--gpg-sign"] * self._signs]
        try:
            commit = git(
                "commit-tree", draft.work.tree, *options, stdin=git("stripspace", stdin=message) + "\n"
            )
        except WorktreeError as error:
            raise CommitRefusedError(str(error).removeprefix("git commit-tree failed: ")) from None
        self._project.hold(draft.key, [commit])
        return commit

    @disk_errors()
    def commit_with_hooks(
        self, draft: Draft, message: str, folder: CheckFolder, branch: str, environment: Mapping[str, str]
    ) -> str:
        """`folder` must hold the draft. A hook that mends the work's files and fails is given them again."""
        by_setup = folder.edits(draft.commit)
        try:
            return self._commit_in(folder, draft, draft.commit, branch, message, environment)
        except CommitRefusedError:
            edits, paths = folder.edits(draft.commit), {file.path for file in draft.work.files}
            mended = {path: change.new for path, change in edits.items() - by_setup.items() if path in paths}
            if not mended:
                raise
        tree = self._project.amended(draft.commit, mended)
        return self._commit_in(folder, draft, tree, branch, message, environment)

    def _commit_in(
        self,
        folder: CheckFolder,
        draft: Draft,
        tree: str,
        branch: str,
        message: str,
        environment: Mapping[str, str],
    ) -> str:
        checkout, slot, (parent, *merged_in) = folder.checkout, folder.slot, draft.parents
        # A setup may have written the config, and git is about to run unconfined.
        checkout.create(branch, parent, is_sparse=False, keeping=["modules"])
        for other in merged_in:
            write_whole(f"{checkout.git_folder}/MERGE_HEAD", f"{other}\n")
        with suppress(FileNotFoundError):
            shutil.copy2(f"{slot}/index", f"{checkout.git_folder}/index")
        checkout.files("read-tree", "--reset", "-i", tree)
        write_whole(f"{slot}/message", message)
        settings = [f"core.hooksPath={self._hooks_before_a_commit(slot)}", "hook.post-commit.enabled=false"]
        settings = each_after("-c", [*settings, "core.fsmonitor=false"])
        command = [*settings, "commit", "--quiet", "--cleanup=whitespace", f"--file={slot}/message"]
        failure = run_as_operator(command, folder.path, environment, lock=folder.lock, log=f"{slot}/log")
        if failure or (commit := checkout.head()) == parent:
            raise CommitRefusedError(failure or "a hook undid it")
        checkout.give_to_project(commit, *draft.parents)
        self._project.hold(draft.key, [commit])
        return commit

    def _hooks_before_a_commit(self, slot: str) -> str:
        """A folder without `post-commit`, which might publish a commit that has yet to be checked."""
        theirs, ours = self._project.hooks_folder(), f"{slot}/hooks"
        if not os.path.exists(f"{theirs}/post-commit"):
            return theirs
        delete(ours)
        for name in (name for name in _HOOKS if os.access(f"{theirs}/{name}", os.X_OK)):
            # Through a link, a hook would not find the files that it keeps beside itself.
            write_whole(f"{ours}/{name}", f'#!/bin/sh\nexec {shlex.quote(f"{theirs}/{name}")} "$@"\n')
            os.chmod(f"{ours}/{name}", 0o700)
        return ours
