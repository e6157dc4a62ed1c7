"""Read a submodule's folder in a worktree. Only its commit can be part of the work."""

from .checkouts import git_folder
from .disk import holds_files
from .private import PrivateRepository, plumbing_in


def declared_submodules(checkout: PrivateRepository) -> set[str]:
    settings = checkout.files.fields(
        "config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$", ok=(0, 1)
    )
    return {setting.partition("\n")[2] for setting in settings}


def commit_in(checkout: PrivateRepository, path: str, recorded: str) -> str | None:
    """The commit that is checked out there, or "" if none is. It is `None` if the folder has work of its own.

    `recorded` is the commit that the base has for it, if any.
    """
    folder = f"{checkout.folder}/{path}"
    if not (inner := git_folder(folder)):
        return None if holds_files(folder) else ""
    plumbing, files = plumbing_in(folder, inner), checkout.project.git_for_files(folder, f"{inner}/index")
    local = ("HEAD", "--branches", "refs/stash")
    has_work = (
        files("ls-files", "--modified", "--others", "--exclude-standard")
        or plumbing("diff-index", "--cached", "--name-only", "HEAD", "--")
        or plumbing(
            "rev-list", "-1", "--ignore-missing", *local, "--not", "--remotes", *filter(None, [recorded])
        )
    )
    return None if has_work else plumbing("rev-parse", "HEAD")


def is_left_behind(checkout: PrivateRepository, path: str, commit: str, start: str, fork: str) -> bool:
    """Whether the base has moved on from `commit` since `start`. Merging does not update the folder."""
    options = ("-1", "--format=%H", "--no-patch", "--no-show-signature", "--full-history", "-m")
    return bool(
        checkout.project.git("log", *options, f"--find-object={commit}", f"{start}..{fork}", "--", path)
    )
