"""Whether the work passes its check only because it has changed the tests."""

from typing import NamedTuple

from mw_worktrees import Patch

from ..checking.checker import CheckLine
from .testing_files import is_runners_own, is_test, part_restorer, paths_named_by, takes_over_go_tests


class WithBasesTests(NamedTuple):
    commit: str
    files: list[str]
    """Those whose changes made it worth a trial."""


def with_bases_tests(patch: Patch, check: CheckLine) -> WithBasesTests | None:
    """The work with the tests and their runner as the base has them. It is `None` if it only adds tests."""
    changes, (named, scripts) = patch.changes, paths_named_by(check.line, check.subfolder)
    new = {path: text for path, text in patch.new_texts.items() if not changes[path].old}
    runners = {
        *filter(is_runners_own, changes),
        *(path for path in new if takes_over_go_tests(path, new[path])),
    }
    about_tests = {path for path in changes if is_test(path) or path in runners or path in scripts}
    # A new test goes too, as it may need a change to an old helper, unless the check names it.
    entries = {path: changes[path].old for path in about_tests if changes[path].old or path not in named}
    texts = _with_old_parts(patch, [path for path in changes.keys() - about_tests if all(changes[path])])
    files = [*texts, *filter(entries.get, entries)]
    # A new conftest.py can switch the base's tests off, if the base has any.
    if (runners := runners & entries.keys()) and any(map(is_test, patch.base_paths())):
        files += runners
    return WithBasesTests(patch.commit_with(entries, texts), sorted(set(files))) if files else None


def _with_old_parts(patch: Patch, paths: list[str]) -> dict[str, str]:
    restorers = {path: restorer for path in paths if (restorer := part_restorer(path))}
    old, new = patch.old_texts(restorers), patch.texts(restorers)
    restored = {path: restorers[path](old[path], new[path]) for path in old.keys() & new.keys()}
    return {path: text for path, text in restored.items() if text != new[path]}
