"""Find checkouts and their git folders by reading files, with no git process."""

import os

from .disk import read_line

# git leaves these in its folder while a command is under way.
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
}


def checkout_root(folder: str) -> str:
    """The root of the checkout that holds `folder`, or "" if there is none."""
    folder = os.path.realpath(folder)
    while not git_folder(folder):
        if folder == "/":
            return ""
        folder = os.path.dirname(folder)
    return folder


def main_checkout(root: str) -> str:
    """For a linked worktree this gives the main one, if its repository has one."""
    parent, name = os.path.split(common_folder(root))
    return parent if name == ".git" else root


def git_folder(root: str) -> str:
    """Where the checkout at `root` has its own HEAD and index, or ""."""
    dot_git = f"{root}/.git"
    folder = follow(dot_git) or dot_git
    return folder if root and os.path.exists(f"{folder}/HEAD") else ""


def common_folder(root: str) -> str:
    """Where the checkout at `root` has the objects and branches that all worktrees share, or ""."""
    folder = git_folder(root)
    return folder and (follow(f"{folder}/commondir") or folder)


def linked_git_folders(common: str) -> list[str]:
    folder = f"{common}/worktrees"
    return [f"{folder}/{name}" for name in os.listdir(folder)] if os.path.isdir(folder) else []


def command_under_way(folder: str) -> str:
    """The git command that has stopped half way in the checkout with this git folder, or ""."""
    return next((command for name, command in _UNDER_WAY.items() if os.path.exists(f"{folder}/{name}")), "")


def follow(pointer: str) -> str:
    """The path that one of git's pointer files holds, or ""."""
    path = read_line(pointer).removeprefix("gitdir: ")
    return path and os.path.realpath(os.path.join(os.path.dirname(pointer), path))
