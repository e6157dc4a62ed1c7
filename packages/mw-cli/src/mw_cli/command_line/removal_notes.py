"""What the operator should know of a worktree or a row that `close` or `merge` has removed."""

from mw_follow_turn.transcript import counted

from ..closing.removal import RemovedWorktree

KEPT_SHELL = "our workspace keeps a plain shell, since herdr would close your worktree's with it"
_UNITS = (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))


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
        notes.append(
            f"commits and stashes that were left aside are now on {', '.join(removal.rescued_branches)}"
        )
    if trash := removal.trash:
        files = f"{counted(trash.files, 'file')} ({_in_units(trash.size)})"
        notes.append(f"moved {files} that no commit has to the trash, for 30 days: {trash.folder}")
    return notes


def _in_units(size: int) -> str:
    unit, length = next((each for each in _UNITS if size >= each[1]), ("bytes", 1))
    return f"{round(size / length):,} {unit}"
