"""Decide how a turn ended."""

from .exit import TIMED_OUT_CODE as TIMED_OUT_CODE, Exit as Exit
from .judging import Verdict as Verdict, judge as judge
