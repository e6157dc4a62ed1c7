"""One state of a worktree's work, to be examined. Nothing here needs its folder, or changes anything."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from .disk import write_whole
from .git import SUBMODULE_MODE, Change, nul_ended
from .handle import Worktree, repository_of
from .site import Site

_LINK_MODE = "120000"


class Patch:
    """How the tree `after` differs from the commit `before`."""

    def __init__(self, worktree: Worktree, before: str, after: str) -> None:
        self.before, self.after = before, after
        self._site = Site(worktree, repository_of(worktree))
        self._git = self._site.git

    @cached_property
    def changes(self) -> dict[str, Change]:
        return self._git.changes("diff-tree", self.before, self.after)

    @cached_property
    def new_texts(self) -> dict[str, str]:
        """It leaves out a file that was only moved, which may be of any size."""
        moved = {change.old for change in self.changes.values()}
        return self._texts(
            {path: change.new for path, change in self.changes.items() if change.new not in moved}
        )

    def old_texts(self, paths: Collection[str]) -> dict[str, str]:
        return self._texts({path: self.changes[path].old for path in paths})

    def texts(self, paths: Collection[str]) -> dict[str, str]:
        return self._texts({path: self.changes[path].new for path in paths})

    @property
    def new_links(self) -> dict[str, str]:
        """Where each leads."""
        return self.texts(
            [path for path, change in self.changes.items() if change.new.startswith(_LINK_MODE)]
        )

    def base_paths(self) -> list[str]:
        return list(self._git.entries(self.before))

    def has(self, path: str) -> bool:
        return bool(self._git("ls-tree", "--full-tree", self.after, "--", path))

    def base_has(self, line: str) -> bool:
        """It goes on stdin, since it may be a secret."""
        return bool(self._git("grep", "-l", "-F", "-f", "-", self.before, stdin=line, ok=(0, 1)))

    def newly_ignored(self) -> list[str]:
        """The new files that the target ignores now, and did not when the work began."""
        new = [path for path, change in self.changes.items() if not change.old]
        start = self._site.ledger.start
        if not (new and start) or (target := self._site.target_tip()) in ("", start):
            return []
        if not any(map(_is_ignore_file, self._git.changes("diff-tree", start, target))):
            return []
        return sorted(self._ignored_by(target, new) - self._ignored_by(start, new))

    def conflicts_with(self, other: "Patch") -> list[str]:
        shared = self.changes.keys() & other.changes.keys()
        merged = self._git.merge(other.before, other.after, self.after).conflicts if shared else ()
        return sorted(shared.intersection(merged))

    def conflicts_with_target(self) -> Sequence[str]:
        return self._git.merge(self.before, self.after, self._site.target_tip() or self.before).conflicts

    def on_this_base(self, earlier: "Patch") -> str:
        """The tree of an earlier state, with what the target has brought in since. Conflicts keep markers."""
        return self._git.merge(earlier.before, earlier.after, self.before).tree

    def commit_with(self, entries: Mapping[str, str], texts: Mapping[str, str]) -> str:
        """The work, with these entries and with these texts in the place of its own."""
        entries = dict(entries)
        for path, text in texts.items():
            mode = self.changes[path].new.split()[0]
            entries[path] = f"{mode} {self._git('hash-object', '-w', '--stdin', stdin=text)}"
        tree = self._site.project.amended(self._git.tree_of(self.after), entries)
        return self._git.commit(tree, self.before, message="A trial")

    def _texts(self, entries: Mapping[str, str]) -> dict[str, str]:
        files = {
            path: entry for path, entry in entries.items() if entry and not entry.startswith(SUBMODULE_MODE)
        }
        return dict(zip(files, self._git.texts([entry.split()[1] for entry in files.values()]), strict=True))

    def _ignored_by(self, commit: str, paths: Sequence[str]) -> set[str]:
        rules = {path: entry for path, entry in self._git.entries(commit).items() if _is_ignore_file(path)}
        with tempfile.TemporaryDirectory() as folder:
            for path, text in self._texts(rules).items():
                write_whole(f"{folder}/{path}", text)
            git = self._site.project.git_for_files(folder, f"{folder}/.index").using(
                GIT_LITERAL_PATHSPECS="0"
            )
            listed = nul_ended(f"./{path}" for path in paths)
            found = git.fields("check-ignore", "--no-index", "-z", "--stdin", stdin=listed, ok=(0, 1))
        return {path.removeprefix("./") for path in found}


def _is_ignore_file(path: str) -> bool:
    return os.path.basename(path) == ".gitignore"
