"""Read a turn: its records (`turn`), its agent's events (`streams`) and their `transcript`.

Nothing is imported here, so that a program which needs only `turn` pays for nothing else.
"""

__version__ = "0.1.0"
__all__: list[str] = []
