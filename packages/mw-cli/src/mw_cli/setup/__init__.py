"""`mw-cli setup --local`: fit this machine's herdr, and teach its agents to delegate."""
