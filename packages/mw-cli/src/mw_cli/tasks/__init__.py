"""Finding tasks, describing them, and acting on those that `mw-cli` made."""
