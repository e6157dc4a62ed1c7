"""Run a turn for the operator, in the foreground or detached, and report it to herdr."""
