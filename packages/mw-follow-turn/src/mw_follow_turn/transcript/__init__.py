"""Make text for a person out of a turn's logs. Bytes go in and text comes out, with no I/O."""

from .cleaning import clean as clean
from .look import Look
from .transcript import Transcript, rendered_message as rendered_message

__all__ = ["Look", "Transcript"]
