"""Tell from an agent's error whether its service will soon be back, or its account needs the operator."""

import re

from mw_records import ServiceFault

_BY_STATUS = {
    **dict.fromkeys((401, 402, 403), ServiceFault.ACCOUNT),
    **dict.fromkeys((408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529), ServiceFault.PASSING),
}
# API Error: 529 Overloaded; unexpected status 401; Request rejected (429). A count of tokens is no status.
_STATUS = r"(?i)(?:^|(?:error|status|code|http)\W{1,3}|rejected \()([45]\d\d)(?!\w|[,.]\d)"
_ACCOUNT = r"""(?ix)
      (?:invalid|incorrect|missing|no) \s (?:x-)?api.key | api.key \s (?:not\svalid|expired)
    | failed\sto\sauthenticate | unauthori[sz]ed | not\slogged\sin | (?:log|sign)\sin\sagain | run\s/login
    | (?:login|token|session) \s (?:has\s)? (?:expired|revoked) | token\scould\snot\sbe\srefreshed
    | credit\sbalance | (?:out\sof|insufficient|no) \W? (?:credit|balance|funds|budget) | insufficient_quota
    | credits? \s (?:is|are) \s used\sup | payment\srequired | spend\s(?:cap|limit)
    | organi[sz]ation \s has \s (?:been\s)? disabled
"""
_PASSING = r"""(?ix)
      overloaded | high\s(?:demand|load) | at\scapacity | (?:server|model)s? \W (?:\w+\s){0,2} busy
    | rate.?limit | too\smany\srequests | temporarily\s(?:limiting|unavailable) | service\sunavailable
    | server\serror | bad\sgateway | request\stimed\sout | (?:cannot|unable\sto)\sconnect | fetch\sfailed
    | connection \s (?:error|failed|refused|lost|closed|reset) | stream\sdisconnected | network\serror
    | socket \s (?:hang\sup|connection\swas\sclosed) | error\ssending\srequest
    | \b E(?:CONN(?:RESET|REFUSED|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|NETUNREACH) \b
"""
# The same request would meet these again, though the agents word them as a lost connection.
_LASTING = r"(?i)certificate|content_filter"


def service_fault(error: str, exit_code: int) -> ServiceFault | None:
    """An empty account can come with any status, and a bad request with any words, so the order matters."""
    if re.search(_ACCOUNT, error):
        return ServiceFault.ACCOUNT
    if status := re.search(_STATUS, error):
        return _BY_STATUS.get(int(status[1]))
    if re.search(_PASSING, error):
        return None if re.search(_LASTING, error) else ServiceFault.PASSING
    # Gemini's error leaves the status out, but it exits with that, of which the system keeps the low byte.
    return next((fault for status, fault in _BY_STATUS.items() if status % 256 == exit_code > 15), None)
