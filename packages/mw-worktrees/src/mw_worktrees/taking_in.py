"""Take into a worktree what others have committed on its branch, in the project or on the remote."""

from .branches import commit_work
from .conflicts import unresolved
from .moving import move_onto
from .site import Site
from .work import View, fork_of
from .writing import write_changes


def take_in_local_commits(site: Site, view: View, theirs: str) -> View:
    """HEAD stays where it is unless the base moves, since an agent may be at work there."""
    since = site.ledger.published
    tree = _merged(site, view, since, view.tree, theirs)
    if base := _brought_in(site, view, since, theirs):
        move_onto(site, view, base, tree)
        return View(base, base, tree, view.left_out)
    if site.has_folder:
        write_changes(site, view.tree, tree)
    commit_work(site, view := view._replace(tree=tree, has_landed=view.has_landed and tree == view.tree))
    return view


def take_in_remote_commits(site: Site, view: View, theirs: str) -> View:
    """Where they have rewritten the branch, what they dropped goes from the work too."""
    git, since, ours = site.git, site.ledger.remote_tip, view.tree
    if base := _brought_in(site, view, since, theirs):
        # Commits of the operator's that the new base lacks would otherwise become part of the work.
        if (public := git.merge(view.fork, view.tree, git("merge-base", view.fork, base, since))).conflicts:
            return view
        ours = public.tree
    base, tree = base or view.fork, _merged(site, view, since, ours, theirs)
    move_onto(site, view, base, tree, theirs)
    site.record(remote_tip=theirs, pushed=theirs)
    commit_work(site, view := View(base, base, tree), afresh=True)
    return view


def _merged(site: Site, view: View, since: str, ours: str, theirs: str) -> str:
    """A conflict keeps the work from landing until someone has seen to it, with markers or without."""
    site.hold(theirs)
    if (merged := site.git.merge(since, ours, theirs)).conflicts:
        conflicts = sorted({*unresolved(site, view), *merged.conflicts})
        site.record(conflicts=conflicts, conflicted_tree=merged.tree)
    return merged.tree


def _brought_in(site: Site, view: View, since: str, theirs: str) -> str:
    """The commit of the target that they have merged in or rebased onto, which is no part of the work."""
    commit = fork_of(site, site.git, theirs, [view.base, *site.target_tips()])
    return "" if any(site.git.contains(each, commit) for each in (since, view.base) if commit) else commit


def news_on_the_remote(site: Site, view: View) -> str:
    """The pushed branch's tip as it was last fetched, if others have added to it or rewritten it."""
    ledger, git = site.ledger, site.git
    ours = [each for each in (ledger.remote_tip, ledger.pushed, ledger.sent) if each]
    if (
        view.has_landed
        or view.left_out
        or all(git.contains(view.fork, each) for each in ours)
        or not site.upstream
    ):
        return ""
    name = ledger.remote_branch or ledger.branch
    theirs = git.resolve(f"refs/remotes/{site.upstream.push_remote}/{name}")
    # Until it has been seen with a commit of ours, a branch of that name may be anyone's.
    seen = next((each for each in reversed(ours) if theirs and git.contains(theirs, each)), "")
    if seen not in ("", ledger.remote_tip):
        site.record(remote_branch=name, remote_tip=seen, pushed=seen, sent="")
        commit_work(site, view)
    if theirs == ledger.remote_tip or not ledger.remote_tip:
        return ""
    if seen or (theirs and _is_the_same_work(site, view, theirs)):
        return theirs
    site.record(remote_branch="", remote_tip="", pushed="", sent="", has_lost_its_branch=True)
    commit_work(site, view, afresh=True)
    return ""


def _is_the_same_work(site: Site, view: View, theirs: str) -> bool:
    """A branch that has none of our files has been deleted, and its name taken for other work."""
    git = site.git
    start = git("merge-base", theirs, view.fork, *site.target_tips(), ok=(0, 1))
    ours = git.changes("diff-tree", view.fork, site.ledger.remote_tip)
    return bool(start) and not ours.keys().isdisjoint(git.changes("diff-tree", start, theirs))
