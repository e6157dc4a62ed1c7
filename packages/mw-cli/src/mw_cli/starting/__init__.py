"""Make options and settings into one `TaskSpec`, and that into a task's first turn."""
