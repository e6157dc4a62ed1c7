"""Questions about a worktree. None of them saves, or moves a branch."""

from collections.abc import Sequence
from contextlib import suppress

from .disk import holds_files
from .errors import WorktreeError
from .handle import Worktree, repository_of
from .merged import is_merged_on
from .opening import opened
from .restoring import look_at_work, recall_merged_work
from .site import Site
from .work import observe


def is_merged(worktree: Worktree, *, counts_either: bool = True) -> bool:
    """Whether the target or its upstream has all the work, as both do when there is none. In doubt it is not.

    Without `counts_either`, only the one of the two counts that the work is for.
    """
    try:
        with opened(worktree) as site:
            if not (view := look_at_work(site)):
                return not holds_files(site.path)
            has_news = bool(site.ledger.branch) and site.branch_tip() not in ("", site.ledger.published)
            tips = list(site.target_tips())[: 2 if counts_either else 1]
            return not (view.left_out or has_news) and is_merged_on(site, view, tips)
    except WorktreeError:
        return False


def was_taken_off_the_target(worktree: Worktree) -> bool:
    """For a worktree that was removed after its merge. In doubt it was not."""
    with suppress(WorktreeError):
        commit, git = worktree.merged_as, repository_of(worktree).git
        if commit and git.contains(f"refs/heads/{worktree.target}", commit):  # This spares most of the work.
            return False
        with opened(worktree) as site:
            view = recall_merged_work(site)
            return view is not None and not is_merged_on(site, view, list(site.target_tips()))
    return False


def target_name(worktree: Worktree) -> str:
    """For work that is to be pushed, it is that of the upstream."""
    return Site(worktree, repository_of(worktree)).target_name


def diff_command(worktree: Worktree, arguments: Sequence[str] = (), sides: Sequence[str] = ()) -> list[str]:
    """git's own `diff` of the work as it is now, or between two other `sides`. Paths start at the root."""
    with opened(worktree) as site:
        sides = sides or [(view := observe(site)).fork, view.tree]
        # The worktree's files let git recognise a path among the arguments. Its settings are not read, nor
        # since git 2.43 its attributes, with which any file could be passed off as binary.
        in_folder = ["-C", site.path, f"--git-dir={site.project.git_folder}", "--work-tree=."]
        place = in_folder if arguments and site.has_folder else ["-C", site.project.root]
        return ["git", *place, "-c", f"attr.tree={site.target_tip() or sides[0]}", "diff", *sides, *arguments]
