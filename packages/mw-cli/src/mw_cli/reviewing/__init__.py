"""What `mw-cli review` shows of a task, and what it notes of the operator's answers."""
