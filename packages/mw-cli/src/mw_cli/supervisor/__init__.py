"""Run one turn's phases, and record them. Nothing here knows of a terminal or of herdr."""
