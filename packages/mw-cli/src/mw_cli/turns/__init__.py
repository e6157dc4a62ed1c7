"""Begin a turn, in the foreground or detached, and report it to herdr."""
