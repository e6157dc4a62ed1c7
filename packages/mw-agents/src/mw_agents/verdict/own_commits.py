"""In a worktree we commit the work, so an agent that was kept from doing that has lacked nothing."""

import re

from ..events import RUN, Attempt
from ..rules import simple_commands, without_here_documents
from ..stream_summary import StreamSummary

_GIT = r"git (?:-[Cc] \S+ )*"
_COMMITS = rf"{_GIT}(?:add|commit)(?!\S)"
_ONLY_LOOKS = rf"(?:cd|{_GIT}(?:status|diff|log|show))(?!\S)"


def without_refused_commits(stream: StreamSummary) -> StreamSummary:
    if not stream.denials or not all(map(_only_commits, stream.denials)):
        return stream
    result = stream.result
    # An agent that gives another cause for being blocked is believed.
    if result and result.status == "blocked" and re.search(r"(?i)\b(?:git|commit)", result.summary):
        result = result._replace(status="done", questions=[])
    return stream._replace(denials=(), standing_denial=None, result=result)


def _only_commits(attempt: Attempt) -> bool:
    verb, subject, _ = attempt.call
    commands = simple_commands(without_here_documents(subject)) if verb == RUN else []
    others = [command for command in commands if not re.match(_COMMITS, command)]
    return len(others) < len(commands) and all(re.match(_ONLY_LOOKS, command) for command in others)
