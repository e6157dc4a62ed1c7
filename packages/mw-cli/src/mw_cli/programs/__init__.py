"""Running other programs, ours and the system's, without ever waiting on them for long."""
