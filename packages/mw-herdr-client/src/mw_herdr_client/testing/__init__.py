"""A fake herdr on a real Unix socket, for tests."""

from .server import FakeHerdr

__all__ = ["FakeHerdr"]
