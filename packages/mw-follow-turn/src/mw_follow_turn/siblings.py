"""Find our other programs."""

import os
import sys


def sibling(name: str) -> str:
    """The program installed beside this one, so that versions match; else `name`, for `PATH` to find."""
    for script in (os.path.realpath(sys.argv[0]), sys.executable):
        path = os.path.join(os.path.dirname(script), name)
        if os.access(path, os.X_OK):
            return path
    return name
