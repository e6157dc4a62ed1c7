"""Confine a process with Linux's Landlock, which can only grant."""

import contextlib
import os
from collections.abc import Collection, Iterator

from landlockpy import AccessFS, AccessNet, Ruleset

from .policy import Policy

# Before this version, a file could not be renamed from one folder to another.
_FIRST_USABLE_ABI = 2
_READ = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.RESOLVE_UNIX
_EVERYTHING = AccessFS(sum(AccessFS))
_OF_A_FILE = _READ | AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.IOCTL_DEV


def ruleset_for(policy: Policy) -> Ruleset:
    """It raises `OSError` if the kernel cannot confine."""
    ruleset = Ruleset(handled_net=AccessNet.NONE)
    if ruleset.abi_version < _FIRST_USABLE_ABI:
        raise OSError("the kernel is older than 5.19")
    ruleset.allow_path("/", AccessFS.READ_DIR)
    grants = [(path, _EVERYTHING) for path in policy.temporary]
    for folder in ("/", *policy.readable):
        grants += [(path, _READ) for path in _around(folder, policy.hidden)]
    for folder in policy.writable:
        grants += [(path, _READ) for path in _around(folder, policy.hidden)]
        grants += [
            (path, _EVERYTHING & ~_READ) for path in _around(folder, [*policy.readable, *policy.hidden])
        ]
    for path, access in grants:
        with contextlib.suppress(OSError):  # It has gone since, or is closed to us anyway.
            ruleset.allow_path(path, access if os.path.isdir(path) else access & _OF_A_FILE)
    return ruleset


def _around(path: str, excepted: Collection[str]) -> Iterator[str]:
    """The fewest paths that cover `path` but for what is excepted inside it. A link would lead elsewhere."""
    if not (inside := [each for each in excepted if each.startswith(os.path.join(path, ""))]):
        yield path
        return
    with contextlib.suppress(OSError):
        for entry in os.scandir(path):
            if not entry.is_symlink() and entry.path not in inside:
                yield from _around(entry.path, inside)
