"""Keep what a worktree's setup changed out of its work."""

from .site import Site


def commit_of_setup(site: Site, fork: str, before: str, after: str) -> str:
    """It differs from its parent by what setup changed, and that from its own by the work before setup."""
    if before == after:
        return ""
    parent = site.git.commit(before, fork, message="The work before setup")
    site.hold(commit := site.git.commit(after, parent, message="What setup changed"))
    return commit


def without_setup(site: Site, fork: str, tree: str) -> str:
    """A file that is still as setup left it is taken to be as the base, or the work before setup, has it."""
    if not (setup := site.ledger.setup_commit):
        return tree
    now = site.git.changes("diff-tree", fork, tree)
    earlier_work = site.git.changes("diff-tree", f"{setup}~2", f"{setup}^")
    restored = {}
    for path, by_setup in site.git.changes("diff-tree", f"{setup}^", setup).items():
        if path not in now or now[path].new != by_setup.new:
            continue
        if path not in earlier_work:
            restored[path] = now[path].old
        # Where the base has changed the file since, this would undo that change.
        elif earlier_work[path].old == now[path].old:
            restored[path] = by_setup.old
    return site.project.amended(tree, restored)
