"""What keeps work from being combined with its target."""

import re
from collections import Counter

from .errors import ConflictError, LeftOutError
from .site import Site
from .work import View

# An attribute can make them shorter. Those from our own merges are then known by the commit's id.
_MARKER = "^((<{7,}|>{7,}) |(<+|>+) [0-9a-f]{40})"


def require_no_conflict_left(site: Site, view: View) -> None:
    if marked := files_with_markers(site, view, site.target_tip() or view.base):
        raise ConflictError("conflict markers are left", marked)
    if untouched := unresolved(site, view):
        raise ConflictError("a conflict has not been resolved", untouched)


def with_markers_left_out(site: Site, view: View) -> View:
    if view.has_landed or not (marked := files_with_markers(site, view, site.target_tip() or view.base)):
        return view
    return view._replace(
        left_out="; ".join(filter(None, [view.left_out, f"{marked[0]} has conflict markers"]))
    )


def require_whole(view: View) -> None:
    if view.left_out:
        raise LeftOutError(f"its work is not saved whole: {view.left_out}")


def unresolved(site: Site, view: View) -> list[str]:
    """The files that conflicted when other work was brought in, and that nobody has touched since."""
    if not (conflicts := site.ledger.conflicts):
        return []
    edited = site.git.changes("diff-tree", site.ledger.conflicted_tree, view.tree)
    return [path for path in conflicts if path not in edited]


def files_with_markers(site: Site, view: View, target: str) -> list[str]:
    def markers(tree: str, path: str) -> Counter[str]:
        text = site.git("cat-file", "blob", f"{tree}:{path}", ok=(0, 128))
        return Counter(found[0] for found in re.finditer(_MARKER, text, re.MULTILINE))

    suspects = site.git.changes("diff-tree", "--text", f"-G{_MARKER}", view.fork, view.tree)
    return [
        path
        for path in suspects
        if markers(view.tree, path) - (markers(view.fork, path) | markers(target, path))
    ]
