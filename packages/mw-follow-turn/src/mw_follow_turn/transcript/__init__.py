"""Make text for a person out of a turn's logs. Bytes go in and text comes out, with no I/O."""

from .cleaning import clean as clean
from .figures import counted as counted
from .look import Look as Look
from .transcript import Transcript as Transcript, rendered_message as rendered_message
