"""What keeps work from being combined with its target."""

import re
from collections import Counter

from .errors import ConflictError, LeftOutError
from .site import Site
from .work import View

_MARKER = "^(<{7,}|>{7,}) "


def combined(site: Site, view: View, target: str) -> str:
    """The tree of the commit `target` with the work in it, or "" if that is nothing new."""
    require_whole(view)
    if view.has_landed:
        return ""
    merged = site.git.merge(view.fork, view.tree, target)
    if merged.conflicts:
        raise ConflictError(f"the work conflicts with {site.worktree.target}", merged.conflicts)
    if marked := files_with_markers(site, view, target):
        raise ConflictError("conflict markers are left", marked)
    if untouched := unresolved(site, view):
        raise ConflictError(f"a conflict with {site.worktree.target} has not been resolved", untouched)
    return "" if merged.tree == site.git.tree_of(target) else merged.tree


def require_whole(view: View) -> None:
    if view.left_out:
        raise LeftOutError(f"its work is not saved whole: {view.left_out}")


def unresolved(site: Site, view: View) -> list[str]:
    """The files that conflicted when the target was brought in, and that nobody has touched since."""
    if not (conflicts := site.ledger.conflicts):
        return []
    edited = site.git.changes("diff-tree", site.ledger.conflicted_tree, view.tree)
    return [path for path in conflicts if path not in edited]


def files_with_markers(site: Site, view: View, target: str) -> list[str]:
    def markers(tree: str, path: str) -> Counter[str]:
        text = site.git("cat-file", "blob", f"{tree}:{path}", ok=(0, 128))
        return Counter(re.findall(_MARKER, text, re.MULTILINE))

    suspects = site.git.changes("diff-tree", "--text", f"-G{_MARKER}", view.fork, view.tree)
    return [
        path
        for path in suspects
        if markers(view.tree, path) - (markers(view.fork, path) | markers(target, path))
    ]
