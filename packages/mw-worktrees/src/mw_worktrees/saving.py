"""Commit a worktree's work on its branch in the project, with what others have added to that branch."""

from .branches import commit_work, publish, rescue, take_branch
from .conflicts import with_markers_left_out
from .disk import holds_files
from .handle import Worktree, worktree_in
from .merged import with_landing_noted
from .moving import move_onto
from .opening import opened
from .remote_branch import has_lost_some, news_on_the_remote
from .site import Site
from .work import SavedWork, View, as_saved, observe, work_in
from .writing import write_changes


def save(worktree: Worktree) -> SavedWork:
    """If the folder has gone, this describes the work as it was last saved."""
    with opened(worktree) as site:
        if not (has_branch(site) or holds_files(site.path)):
            return SavedWork("", "")
        return work_in(site, with_markers_left_out(site, save_work(site)))


def save_parent(worktree: Worktree) -> None:
    """The target is the branch of the worktree that this one was started in. Saving that syncs the two."""
    if parent := worktree.parent and worktree_in(worktree.parent):
        save(parent)


def has_branch(site: Site) -> bool:
    """A merge has taken the branch away, and it comes back here if the target no longer has the work."""
    if (
        not site.ledger.branch
        and (view := merged_work(site))
        and not with_landing_noted(site, view).has_landed
    ):
        if view.was_undone:  # If its commit were in the target's history, the work would seem to be none.
            commit_work(site, view, afresh=True)
        take_branch(site)
    return bool(site.ledger.branch)


def merged_work(site: Site) -> View | None:
    """The work of a worktree that has been removed after its merge. A target that has gone keeps it."""
    commit = site.worktree.merged_as
    if (
        not (site.ledger.landing or site.ledger.undo)
        and commit
        and (parent := site.git.resolve(f"{commit}^"))
    ):
        site.hold(commit)
        site.record(**dict.fromkeys(("start", "base", "fork"), parent), tip=commit, pushed="", after=[])
        site.record(landing=commit, landing_tip=commit, landed_change=[], converted=[commit])
    return as_saved(site) if (site.ledger.landing or site.ledger.undo) and site.target_tip() else None


def save_work(site: Site) -> View:
    """Afterwards the ledger's tip has the work. The worktree's HEAD moves only if its base does."""
    view = observe(site)
    if not site.ledger.published:
        take_branch(site)
    ledger, seen = site.ledger, site.branch_tip()
    has_news = seen not in ("", ledger.published, ledger.tip)
    commit_work(site, view)
    if has_news:
        commit_work(site, view := _take_in(site, view, ledger.published, seen))
    view, dropped = with_landing_noted(site, view), ""
    if theirs := news_on_the_remote(site, view):
        dropped = ledger.pushed if has_lost_some(site, theirs) else ""
        view = _take_in(site, view, ledger.pushed, theirs)
        site.record(pushed=theirs)
        commit_work(site, view)
        view = with_landing_noted(site, view)
    if view.left_out != ledger.left_out:
        site.record(left_out=view.left_out)
    publish(site, seen)
    if dropped:
        rescue(site, [dropped])
    return view


def _take_in(site: Site, view: View, since: str, theirs: str) -> View:
    """Someone has committed on the branch. A conflict leaves markers, which never land."""
    git = site.git
    site.hold(theirs)
    merged = git.merge(since, view.tree, theirs)
    # If they have merged the target in, or rebased onto it, what came from there is no part of the work.
    brought_in = git("merge-base", theirs, view.base, *site.target_tips(), ok=(0, 1))
    if brought_in and not any(git.contains(commit, brought_in) for commit in (since, view.base)):
        move_onto(site, view, brought_in, merged.tree)
        return View(brought_in, brought_in, merged.tree, view.left_out)
    if site.has_folder:
        write_changes(site, view.tree, merged.tree)
    return view._replace(tree=merged.tree, has_landed=view.has_landed and merged.tree == view.tree)
