"""A fake herdr on a real Unix socket, for tests."""

from .server import FakeHerdr, Fault

__all__ = ["FakeHerdr", "Fault"]
