"""Commit a worktree's work on its branch in the project. The worktree's HEAD stays where it is."""

from .branches import commit_work, publish, take_branch
from .conflicts import files_with_markers
from .disk import holds_files
from .handle import Worktree, worktree_in
from .opening import opened
from .site import Site
from .work import SavedWork, View, observe, work_in
from .writing import write_changes


def save(worktree: Worktree) -> SavedWork:
    """If the folder has gone, this describes the work as it was last saved."""
    with opened(worktree) as site:
        if not (site.ledger.branch or holds_files(site.path)):  # It has been removed, or was never made.
            return SavedWork("", "")
        view = save_work(site)
        if marked := files_with_markers(site, view, site.target_tip() or view.base):
            view = view._replace(
                left_out="; ".join(filter(None, [view.left_out, f"{marked[0]} has conflict markers"]))
            )
        return work_in(site, view)


def save_parent(worktree: Worktree) -> None:
    """The target is the branch of the worktree that this one was started in. Saving that syncs the two."""
    if parent := worktree.parent and worktree_in(worktree.parent):
        save(parent)


def save_work(site: Site) -> View:
    """Afterwards the ledger's tip has the work."""
    view = observe(site)
    if not site.ledger.published:
        take_branch(site)
    ledger, seen = site.ledger, site.branch_tip()
    if seen not in ("", ledger.published, ledger.tip):
        commit_work(site, view)
        view = _take_in_commits(site, view, seen)
    commit_work(site, view)
    if view.left_out != ledger.left_out:
        site.record(left_out=view.left_out)
    publish(site, seen)
    return view


def _take_in_commits(site: Site, view: View, theirs: str) -> View:
    """Someone has committed on the branch in the project. A conflict leaves markers, which never land."""
    git, published = site.git, site.ledger.published
    site.hold(theirs)
    merged = git.merge(published, view.tree, theirs)
    # If they have merged the target in, or rebased onto it, what came from there is no part of the work.
    brought_in = git("merge-base", theirs, site.target_tip() or view.base, ok=(0, 1))
    if brought_in and not any(git.contains(commit, brought_in) for commit in (published, view.base)):
        move_onto(site, view, brought_in, merged.tree)
        return View(brought_in, brought_in, merged.tree, view.left_out)
    if site.has_folder:
        write_changes(site, view.tree, merged.tree)
    return view._replace(tree=merged.tree, has_landed=view.has_landed and merged.tree == view.tree)


def move_onto(site: Site, view: View, base: str, tree: str) -> None:
    """Makes `base` the base and `tree` the files, with a commit on HEAD as `git merge` would make one.

    The files go first. After a kill, the work then merely seems to have some of the base's changes too.
    """
    if site.has_folder:
        checkout, head = site.checkout, site.checkout.head()
        if head and not site.git.resolve(head):
            checkout.give_to_project(head, view.fork)
        parents = site.git.independent(head, base)
        is_committed = len(parents) == 1 and site.git.tree_of(parents[0]) == tree
        message = f"Merge {site.worktree.target}"
        commit = parents[0] if is_committed else site.git.commit(tree, *parents, message=message)
        site.hold(base, commit)
        write_changes(site, view.tree, tree)
        checkout.files("read-tree", "--reset", "-i", commit)
        checkout.plumbing("update-ref", "-m", message, "HEAD", commit)
        checkout.copy_refs()
    commit_work(site, View(base, base, tree))
