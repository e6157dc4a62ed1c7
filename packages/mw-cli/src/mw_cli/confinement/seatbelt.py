"""Confine a command with macOS's `sandbox-exec`, in whose profile the last rule that matches decides."""

from .policy import Policy

_OPENING = """(version 1)
(allow default)
(deny file-write*)
(allow process-exec (with no-sandbox) (literal "/bin/ps"))"""
_RULES = {
    "temporary": "(allow file-read-data process-exec file-write* {0})",
    "hidden": """(deny file-read-data process-exec file-write* {0})
        (deny network-outbound (remote unix-socket {0}))""",
    "readable": "(allow file-read-data process-exec {0}) (deny file-write* {0})",
    "writable": """(allow file-read-data process-exec file-write* {0})
        (allow network-outbound (remote unix-socket {0}))""",
}
# Programs look at the folders above their own, and as on Linux may list any.
_CLOSING = "(allow file-read-data (vnode-type DIRECTORY))"


def sandboxed(argv: list[str], policy: Policy) -> list[str]:
    """A path is passed as a parameter, so that none can be taken for a part of the profile."""
    rules = sorted(
        ((path, kind) for kind in _RULES for path in getattr(policy, kind)), key=lambda rule: rule[0]
    )
    parameters = [word for number, (path, _) in enumerate(rules) for word in ("-D", f"P{number}={path}")]
    lines = [_RULES[kind].format(f'(subpath (param "P{number}"))') for number, (_, kind) in enumerate(rules)]
    return ["/usr/bin/sandbox-exec", *parameters, "-p", "\n".join([_OPENING, *lines, _CLOSING]), *argv]
