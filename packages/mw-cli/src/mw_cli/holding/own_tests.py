"""Whether the work passes its check only because it has changed the tests."""

import hashlib
import os
from functools import cached_property

from mw_worktrees import Patch

from ..checking.checker import CheckLine
from .testing_files import (
    is_runners_own,
    is_test,
    part_restorer,
    paths_named_by,
    reach_of_runners_file,
    takes_over_go_tests,
)


class ChangedTests:
    """What the work has changed of the base's tests and of their runner."""

    def __init__(self, patch: Patch, check: CheckLine) -> None:
        self._patch, changes = patch, patch.changes
        self._named, scripts = paths_named_by(check.line, check.subfolder)
        new = {path: text for path, text in patch.new_texts.items() if not changes[path].old}
        runners = {
            *filter(is_runners_own, changes),
            *(path for path in new if takes_over_go_tests(path, new[path])),
        }
        self._whole = {path for path in changes if is_test(path) or path in runners or path in scripts}
        self._parts = _with_old_parts(
            patch, [path for path in changes.keys() - self._whole if all(changes[path])]
        )
        taking_over = {path for path in runners if self._has_old_tests(reach_of_runners_file(path))}
        self.files = sorted(
            {*self._parts, *(path for path in self._whole if changes[path].old), *taking_over}
        )
        """It is empty if the work only adds tests."""

    @property
    def digest(self) -> str:
        """It stays the same for as long as these files do."""
        listed = "".join(f"{path}{self._patch.changes[path].new}" for path in self.files)
        return listed and hashlib.sha256(os.fsencode(listed)).hexdigest()[:16]

    def put_back(self) -> str:
        """A commit of the work with the base's tests. New tests go, as they may need a changed helper."""
        changes = self._patch.changes
        # The check could not run at all without the new files and folders that it names.
        needed = tuple(f"{path}/" for path in self._named if not self._has_old_tests(path))
        entries = {
            path: changes[path].old
            for path in self._whole
            if changes[path].old or not f"{path}/".startswith(needed)
        }
        return self._patch.commit_with(entries, self._parts)

    def _has_old_tests(self, folder: str) -> bool:
        return any(path.startswith(os.path.join(folder, "")) for path in self._old_tests)

    @cached_property
    def _old_tests(self) -> list[str]:
        return list(filter(is_test, self._patch.base_paths()))


def _with_old_parts(patch: Patch, paths: list[str]) -> dict[str, str]:
    restorers = {path: restorer for path in paths if (restorer := part_restorer(path))}
    old, new = patch.old_texts(restorers), patch.texts(restorers)
    restored = {path: restorers[path](old[path], new[path]) for path in old.keys() & new.keys()}
    return {path: text for path, text in restored.items() if text != new[path]}
