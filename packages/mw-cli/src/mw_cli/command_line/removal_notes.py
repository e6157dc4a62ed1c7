"""What the operator should know of a worktree or a row that `close` or `merge` has removed."""

from ..closing.removal import RemovedWorktree

KEPT_SHELL = "our workspace keeps a plain shell, since herdr would close your worktree's with it"


def removal_notes(removed: RemovedWorktree | None) -> list[str]:
    if removed is None:
        return []
    (worktree, removal), notes = removed, []
    if removal.kept_branch:
        notes.append(f"kept the branch {removal.kept_branch}, whose work {worktree.target} lacks")
    if removal.discarded_commit:
        notes.append(f"to get the work back: git branch mw/{worktree.name} {removal.discarded_commit}")
    if removal.lost:
        notes.append(f"this cannot be restored: {removal.lost}")
    if removal.rescued_branches:
        notes.append(f"commits that were on no branch are now on {', '.join(removal.rescued_branches)}")
    if paths := removal.byproducts:
        named = ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if paths[3:] else "")
        see = f"git show {removal.byproducts_commit[:12]}"
        notes.append(f"left out {named}, changed during setup or a check (see: {see})")
    return notes
