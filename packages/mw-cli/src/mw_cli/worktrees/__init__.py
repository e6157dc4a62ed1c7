"""A task's worktree: find it from the records, set it up, point an environment at it, and save its work."""
