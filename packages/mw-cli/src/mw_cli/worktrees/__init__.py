"""A task's worktree: find it from the records, set it up, and save its work."""
