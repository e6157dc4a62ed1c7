"""Decide what to send, given the rows that are wanted and a view of herdr. Nothing here does any I/O."""

from .changes import Change as Change, Plan as Plan, plan as plan
