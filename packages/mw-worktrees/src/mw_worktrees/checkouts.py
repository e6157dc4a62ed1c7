"""Find checkouts and their git folders by reading files, with no git process."""

import os


def checkout_root(folder: str) -> str:
    """The root of the checkout that holds `folder`, or "" if there is none."""
    folder = os.path.realpath(folder)
    while not git_folder(folder):
        if folder == "/":
            return ""
        folder = os.path.dirname(folder)
    return folder


def main_checkout(folder: str) -> str:
    """Like `checkout_root`, but a linked worktree gives the main one, if its repository has one."""
    root = checkout_root(folder)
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


def worktree_entries(common: str) -> list[str]:
    """The git folders of a repository's linked worktrees."""
    folder = f"{common}/worktrees"
    return [f"{folder}/{name}" for name in os.listdir(folder)] if os.path.isdir(folder) else []


def follow(pointer: str) -> str:
    """The path that one of git's pointer files holds, or ""."""
    path = read_line(pointer).removeprefix("gitdir: ")
    return path and os.path.realpath(os.path.join(os.path.dirname(pointer), path))


def read_line(path: str) -> str:
    """The text of one of git's small files, or "" if it is not there."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).rstrip("\r\n")
    except OSError:
        return ""
