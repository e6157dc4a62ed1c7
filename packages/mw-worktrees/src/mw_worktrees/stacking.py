"""Put the saved work of the worktrees that one follows on top of a commit."""

from collections.abc import Sequence
from typing import NamedTuple

from .errors import ConflictError
from .handle import ledger_folder
from .ledger import Ledger, read_ledger
from .site import Site


class Stack(NamedTuple):
    """The ledgers of the worktrees that one follows, each after those that it builds on."""

    site: Site
    ledgers: dict[str, Ledger]

    @classmethod
    def of(cls, site: Site, keys: Sequence[str]) -> "Stack":
        def ledger(key: str) -> Ledger:
            return read_ledger(ledger_folder(site.project, key))

        return cls(site, {each: ledger(each) for key in keys for each in (*ledger(key).after, key)})

    @property
    def tips(self) -> list[str]:
        return [ledger.tip for ledger in self.ledgers.values()]

    def on_top_of(self, commit: str) -> str:
        """Read the target after making the stack, so that work which lands meanwhile is in one of them."""
        git, (commit, rest) = self.site.git, self._built_already(commit)
        for theirs in rest:
            has_landed = theirs.landing_tip == theirs.tip and git.resolve(theirs.landing)
            if not theirs.tip or (has_landed and git.contains(commit, theirs.landing)):
                continue
            merged = git.merge(theirs.fork or theirs.base, commit, theirs.tip)
            if merged.conflicts:
                cause = f"the work on {theirs.branch} conflicts with the rest of the base"
                raise ConflictError(cause, merged.conflicts)
            if merged.tree != git.tree_of(commit):
                commit = git.commit(merged.tree, commit, message=f"Start from the work on {theirs.branch}")
        return commit

    def _built_already(self, root: str) -> tuple[str, list[Ledger]]:
        """A commit that has the first of them on top of `root`, and the rest. So a chain is built once."""
        keys, ledgers, tips = list(self.ledgers), list(self.ledgers.values()), self.tips
        for count, theirs in reversed(list(enumerate(ledgers))):
            is_on_them = (theirs.root, theirs.after, theirs.after_tips) == (root, keys[:count], tips[:count])
            if is_on_them and theirs.start == theirs.base:
                return theirs.start, ledgers[count:]
        return root, ledgers
