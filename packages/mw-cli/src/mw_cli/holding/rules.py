"""The holds that can be read from the work itself. Each rule gives a reason, or nothing."""

import os
from collections import Counter
from collections.abc import Collection, Mapping

from mw_agents import credential_values
from mw_herdr_client.text import keys_in
from mw_records import Hold, Private, Work, WorkState
from mw_records.stored_text import DETAIL_BYTES, storable
from mw_worktrees import Patch, Worktree

from ..checking.checker import CheckLine
from ..resuming.launch import has_every_credential
from .own_tests import ChangedTests
from .testing_files import is_test_code

NAMED_FILES = 3


def with_holds(work: Work, worktree: Worktree, private: Private) -> Work:
    if work.state != WorkState.UNMERGED:
        return with_own_tests(work.with_reasons(dict.fromkeys([*_RULES, Hold.CREDENTIAL], "")))
    if not (work.fork and work.tree):  # It could not be saved, and so cannot land.
        return work
    patch = Patch(worktree, *work.sides)
    environment = {**(private.launch.environment if private.launch else {}), **os.environ}
    found = {kind: rule(patch) for kind, rule in _RULES.items()}
    # Without the value that a credential had, its absence from the work cannot be shown.
    if (words := _adds_a_credential(patch, environment)) or has_every_credential(private):
        found[Hold.CREDENTIAL] = words
    return work.with_reasons(found)


def with_untried_tests(work: Work, worktree: Worktree, check: CheckLine) -> Work:
    """Its tests may have been edited by hand since its last check, or it may have had no check then."""
    if not (work.state == WorkState.UNMERGED and work.fork and work.tree and check.line):
        return work
    if (changed := ChangedTests(Patch(worktree, *work.sides), check)).digest == work.tried_tests:
        return work
    words = reason("mw-cli check has yet to try it without its changes to {}", changed.files)
    return with_own_tests(work, words, changed.digest)


def with_own_tests(work: Work, words: str = "", tried: str = "") -> Work:
    """The reason and the tests for which it was decided are set together, or a hold could be lost."""
    return work.with_reasons({Hold.OWN_TESTS: words})._replace(tried_tests=tried)


def reason(words: str, files: Collection[str]) -> str:
    """`words` has a place for the names of the files. Without any, there is no reason."""
    names = sorted(files)
    listed = ", ".join(names[:NAMED_FILES]) + (
        f" and {len(names) - NAMED_FILES} more" if names[NAMED_FILES:] else ""
    )
    return storable(words.format(listed), DETAIL_BYTES) if files else ""


def _removes_tests(patch: Patch) -> str:
    """A line that some test file has gained was moved, and does not count."""
    tests = list(filter(is_test_code, patch.changes))
    old = {path: _lines(text) for path, text in patch.old_texts(tests).items()}
    new = {path: _lines(text) for path, text in patch.texts(tests if old else ()).items()}
    gained = sum((lines - old.get(path, Counter()) for path, lines in new.items()), Counter[str]())
    lost = {path: lines - new.get(path, Counter()) - gained for path, lines in old.items()}
    return reason(
        "it removes most of {}", [path for path in old if lost[path].total() > old[path].total() / 2]
    )


def _lines(text: str) -> Counter[str]:
    return Counter(filter(None, map(str.strip, text.splitlines())))


def _adds_a_key(patch: Patch) -> str:
    found = {path: keys_in(text) for path, text in patch.new_texts.items()}
    return reason("it adds a secret to {}", _with_new(patch, found))


def _adds_a_credential(patch: Patch, environment: Mapping[str, str]) -> str:
    values = credential_values(environment)
    found = {path: [value for value in values if value in text] for path, text in patch.new_texts.items()}
    return reason("it adds the value of one of your credentials to {}", _with_new(patch, found))


def _with_new(patch: Patch, secrets: Mapping[str, list[str]]) -> list[str]:
    """The files with a secret that the base has nowhere."""
    old = patch.old_texts([path for path in secrets if secrets[path]])

    def is_new(secret: str, path: str) -> bool:
        lines = secret.replace("\0", "\n").splitlines()  # git cannot search for a NUL.
        return secret not in old.get(path, "") and not all(map(patch.base_has, filter(None, lines)))

    return [path for path in secrets if any(is_new(secret, path) for secret in set(secrets[path]))]


def _adds_a_stray_link(patch: Patch) -> str:
    def leads_out(path: str, destination: str) -> bool:
        """What the commit lacks, such as a build's output, is outside it too."""
        place = os.path.normpath(os.path.join(os.path.dirname(path), destination))
        return place.partition("/")[0] in ("", "..") or not patch.has(place)

    links = [path for path, destination in patch.new_links.items() if leads_out(path, destination)]
    return reason("it adds a link that leads out of the repository: {}", links)


def _adds_an_ignored_file(patch: Patch) -> str:
    return reason("it adds what its target has begun to ignore: {}", patch.newly_ignored())


_RULES = {
    Hold.LOST_TESTS: _removes_tests,
    Hold.KEY: _adds_a_key,
    Hold.LINK: _adds_a_stray_link,
    Hold.IGNORED: _adds_an_ignored_file,
}
