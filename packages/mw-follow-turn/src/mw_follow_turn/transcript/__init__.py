"""A turn's logs as text for a person. Bytes go in and text comes out, with no I/O."""

from .logs import Transcript
from .look import Look

__all__ = ["Look", "Transcript"]
