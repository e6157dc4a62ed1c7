"""Describe tasks: as JSON, as a line, as a table, and with the command that goes on from there."""
