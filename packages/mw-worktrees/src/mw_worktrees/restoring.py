"""Give a worktree its work back after a merge, when the target no longer has that."""

from .branches import commit_work, take_branch
from .merged import arrival_of, note_a_true_merge, with_landing_noted
from .moving import move_to
from .site import Site
from .work import View, as_saved, has_work, observe


def restore_branch(site: Site) -> bool:
    """A merge takes the branch away, and this brings it back if it is needed. Says whether there is one."""
    view = None if site.ledger.branch else recall_merged_work(site)
    if view and not with_landing_noted(site, view).has_landed:
        if view.was_undone:
            commit_work(site, view, afresh=True)
        take_branch(site)
    return bool(site.ledger.branch)


def look_at_work(site: Site) -> View | None:
    """The work as it is now, or as it was merged if the branch has gone. Only the ledger may change."""
    if not site.ledger.branch:
        return recall_merged_work(site)
    note_a_true_merge(site)
    return observe(site)


def recall_merged_work(site: Site) -> View | None:
    """That of a worktree which was removed after its merge. A target that has gone is taken to have it."""
    if forgotten := _forgotten_work(site):
        commit = site.worktree.merged_as
        site.hold(commit)
        site.record(start=forgotten.base, base=forgotten.base, fork=forgotten.base, tip=commit, pushed="")
        _note_as_landed(site, commit)
    return as_saved(site) if (site.ledger.landing or site.ledger.undo) and site.target_tip() else None


def with_reset_work_back(site: Site, view: View) -> View:
    """A worktree that was made again after a merge has that work in its base, and may have no other."""
    commit = site.worktree.merged_as
    if not commit or view.left_out or has_work(site, view) or site.target_with(commit):
        return view
    tips, forgotten = list(site.target_tips()), _forgotten_work(site)
    if not (tips and forgotten) or arrival_of(site, forgotten, tips):
        return view
    move_to(site, view, commit, forgotten.base)
    _note_as_landed(site, commit)
    return forgotten


def _forgotten_work(site: Site) -> View | None:
    """The merged work that only the caller still knows of, since the ledger has begun anew or is gone."""
    commit, ledger = site.worktree.merged_as, site.ledger
    parent = site.git.resolve(f"{commit}^") if commit and not (ledger.landing or ledger.undo) else ""
    return View(parent, parent, site.git.tree_of(commit)) if parent else None


def _note_as_landed(site: Site, commit: str) -> None:
    site.record(
        landing=commit, landing_tip=commit, landed_change=[], after=[], after_tips=[], converted=[commit]
    )
