"""Read what a commit of the operator's checkout holds, and what it lacks."""

from collections.abc import Iterator, Mapping

from .git import SUBMODULE_MODE, Git


class CommittedFiles(Mapping[str, str]):
    """The text of each file under `folder`, by its path from there. A file is read only when asked for."""

    def __init__(self, root: str, commit: str, folder: str = "") -> None:
        self._git, prefix = Git(root), f"{folder}/".lstrip("/")
        self._entries = {
            path.removeprefix(prefix): entry
            for path, entry in self._git.entries(commit).items()
            if path.startswith(prefix) and not entry.startswith(SUBMODULE_MODE)
        }

    def __getitem__(self, path: str) -> str:
        return self._git("cat-file", "blob", self._entries[path].split()[1]).removeprefix("\ufeff")

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def uncommitted_paths(root: str) -> list[str]:
    """The files that differ from HEAD, or are new and not ignored."""
    lines = Git(root).fields("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
    return [line[3:] for line in lines]
