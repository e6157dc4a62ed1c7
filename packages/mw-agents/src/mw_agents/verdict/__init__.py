"""Decide how a turn ended."""

from .exit import TIMED_OUT_CODE as TIMED_OUT_CODE, Exit as Exit
from .judging import judge as judge
from .stderr_reason import most_telling_line as most_telling_line
from .verdict import Verdict as Verdict
