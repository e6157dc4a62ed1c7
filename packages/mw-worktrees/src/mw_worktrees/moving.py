"""Take a worktree to another base, so that a kill at any point neither loses work nor makes any up."""

from .branches import commit_work
from .site import Site
from .snapshot import snapshot
from .work import View
from .writing import write_changes


def move_onto(site: Site, view: View, base: str, tree: str, merged_in: str = "") -> None:
    """Makes `base` the base and `tree` the files, with a commit on HEAD as `git merge` would make one."""
    git, head = site.git, site.checkout.head() if site.has_folder else ""
    if head and not git.resolve(head):
        site.checkout.give_to_project(head, view.fork)
    # If HEAD kept commits of the target that the new base lacks, the work would seem to revert those.
    shared = (git("merge-base", head, tip, ok=(0, 1)) for tip in site.target_tips()) if head else ()
    parent = head if all(not commit or git.contains(base, commit) for commit in shared) else ""
    message = f"Merge {site.ledger.remote_branch if merged_in else site.target_name}"
    move_to(site, view, git.commit_if_new(tree, parent, merged_in, base, message=message), base)


def move_to(site: Site, view: View, commit: str, base: str) -> None:
    """Makes `commit` the files and HEAD. The work that `view` shows must be saved."""
    site.hold(base, commit)
    site.record(moving=[view.tree, commit, base])
    _arrive(site, view.tree, commit, commit, base)


def finish_move(site: Site, start: str, commit: str, base: str) -> None:
    """We were killed on the way from the tree `start`, and someone may have edited the files since."""
    files = snapshot(site, base, is_limited=False).tree if site.has_folder else start
    _arrive(site, files, site.git.merge(start, files, commit).tree, commit, base)


def _arrive(site: Site, old_files: str, new_files: str, commit: str, base: str) -> None:
    if site.has_folder:
        write_changes(site, old_files, new_files)
        site.checkout.files("read-tree", "--reset", "-i", commit)
        site.checkout.plumbing("update-ref", "-m", f"Merge {site.target_name}", "HEAD", commit)
        site.checkout.copy_refs()
    commit_work(site, View(base, base, site.git.tree_of(commit)))
    site.record(moving=[])
