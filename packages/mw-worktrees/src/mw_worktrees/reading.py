"""Questions about a worktree. None of them saves, or moves a branch."""

from collections.abc import Sequence

from .disk import holds_files
from .errors import WorktreeError
from .handle import Worktree
from .opening import opened
from .work import observe, target_has


def is_merged(worktree: Worktree) -> bool:
    """Whether the target has all the work, as it does when there is none. In doubt it has not."""
    try:
        with opened(worktree) as site:
            if not site.ledger.branch:
                return not holds_files(site.path)
            view, has_news = observe(site), site.branch_tip() not in ("", site.ledger.published)
            return not (view.left_out or has_news) and target_has(site, view)
    except WorktreeError:
        return False


def diff_command(worktree: Worktree, arguments: Sequence[str] = (), commit: str = "") -> list[str]:
    """git's own `diff` of the work as it is now, or of a `commit` that landed. Paths start at the root."""
    with opened(worktree) as site:
        sides = [f"{commit}^", commit] if commit else [(view := observe(site)).fork, view.tree]
        # The worktree's files let git recognise a path among the arguments, and its settings are not read.
        in_folder = ["-C", site.path, f"--git-dir={site.project.git_folder}", "--work-tree=."]
        return [
            "git",
            *(in_folder if site.has_folder else ["-C", site.project.root]),
            "diff",
            *sides,
            *arguments,
        ]
