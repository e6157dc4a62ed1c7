"""Decide what to send, given the rows that are wanted and a view of herdr. Nothing here does any I/O."""

from .changes import Change, Plan, plan

__all__ = ["Change", "Plan", "plan"]
