"""One file for each agent, with all that we know of it."""
