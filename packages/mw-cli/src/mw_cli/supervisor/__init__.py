"""Run one turn's command and record it. Nothing here knows of a terminal or of herdr."""
