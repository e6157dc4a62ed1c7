"""Prompt the interactive agent that delegated a task, when a turn of it ends."""
