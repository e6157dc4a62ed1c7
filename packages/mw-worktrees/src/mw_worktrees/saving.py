"""Commit a worktree's work on its branch in the project, with what others have added to that branch."""

from .branches import commit_work, publish, rescue, take_branch
from .conflicts import with_markers_left_out
from .disk import holds_files
from .handle import Worktree, worktree_in
from .merged import note_a_true_merge, with_landing_noted
from .opening import opened
from .restoring import restore_branch, with_reset_work_back
from .site import Site
from .taking_in import news_on_the_remote, take_in_local_commits, take_in_remote_commits
from .work import SavedWork, View, observe, work_in


def save(worktree: Worktree) -> SavedWork:
    """If the folder has gone, this describes the work as it was last saved."""
    with opened(worktree) as site:
        if not (restore_branch(site) or holds_files(site.path)):
            return SavedWork("", "")
        return work_in(site, with_markers_left_out(site, save_work(site)))


def save_parent(worktree: Worktree) -> None:
    """The target is the branch of the worktree that this one was started in. Saving that syncs the two."""
    if parent := worktree.parent and worktree_in(worktree.parent):
        save(parent)


def save_work(site: Site) -> View:
    """Afterwards the ledger's tip has the work, and the ledger knows whether that is pushed or merged."""
    note_a_true_merge(site)
    view = with_reset_work_back(site, observe(site))
    if not site.ledger.published:
        take_branch(site)
    ledger, seen = site.ledger, site.branch_tip()
    has_news = seen not in ("", ledger.published, ledger.tip)
    commit_work(site, view)
    view = with_landing_noted(site, take_in_local_commits(site, view, seen) if has_news else view)
    theirs, pushed = news_on_the_remote(site, view), ledger.remote_tip
    if theirs:
        view = with_landing_noted(site, take_in_remote_commits(site, view, theirs))
    if view.left_out != ledger.left_out:
        site.record(left_out=view.left_out)
    publish(site, seen)
    if theirs and not site.project.has_change(theirs, site.git("merge-base", pushed, theirs), pushed):
        rescue(site, [pushed])  # A forced push has dropped some of it.
    return view
