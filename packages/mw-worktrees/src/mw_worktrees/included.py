"""Copy the operator's ignored files that a worktree or a check needs."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence

from .disk import delete, folders_above, is_folder, obstacle
from .errors import WorktreeError
from .git import complaint, nul_ended
from .repository import Repository

# Where the file system can, the copies share their blocks. GNU's cp does so by default, macOS's with -c.
_COPY = ("/bin/cp", "-ac" if sys.platform == "darwin" else "-a")


def included_paths(project: Repository, local_files: Sequence[str] = ()) -> list[str]:
    """Of those that `.worktreeinclude` names and of `local_files`, the files and folders that git ignores."""
    root, ignored = project.root, set[str]()
    named = {path for path in local_files if os.path.lexists(f"{root}/{path}")}
    if os.path.isfile(f"{root}/.worktreeinclude"):
        options = ("--others", "--ignored", "--directory", "--exclude-from=.worktreeinclude")
        named.update(path.rstrip("/") for path in project.git.fields("ls-files", "-z", *options))
    while named:
        ignored |= _ignored(project, named)
        # A folder that is named but not ignored may still hold files that are.
        folders = (path for path in named - ignored if is_folder(f"{root}/{path}"))
        named = {
            f"{path}/{name}" for path in folders for name in os.listdir(f"{root}/{path}") if name != ".git"
        }
    return sorted(path for path in ignored if ignored.isdisjoint(folders_above(path)))


def copy_included(project: Repository, paths: Iterable[str], folder: str) -> None:
    """Each takes the place of what is there, so check the tracked files out afterwards."""
    for path in paths:
        source, copy = f"{project.root}/{path}", f"{folder}/{path}"
        if obstacle(folder, path):
            continue
        delete(copy)
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if not is_folder(source):
            shutil.copy2(source, copy, follow_symlinks=False)
        elif (done := subprocess.run([*_COPY, source, copy], capture_output=True)).returncode:
            raise WorktreeError(f"{path} could not be copied: {complaint(os.fsdecode(done.stderr))}")


def _ignored(project: Repository, paths: Iterable[str]) -> set[str]:
    # check-ignore refuses to be told that paths are literal, and "./" has the same effect.
    question = nul_ended(f"./{path}" for path in paths if not obstacle(project.root, path))
    git = project.git.using(GIT_LITERAL_PATHSPECS="0")
    command = ("check-ignore", "-z", "--stdin", "--no-index")
    answer = git.fields(*command, stdin=question, ok=(0, 1)) if question else []
    return {path.removeprefix("./") for path in answer}
