"""Which project a folder belongs to. This runs no git."""

import os


def checkout_of(folder: str) -> str:
    """The root of the git checkout that holds `folder`, or an empty string."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return ""
    return folder
