"""Run a turn at the operator's terminal, and show it there."""
