"""Put the saved work of the worktrees that one follows on top of a commit."""

from collections.abc import Sequence
from typing import NamedTuple

from .errors import ConflictError
from .handle import ledger_folder
from .ledger import Ledger, read_ledger
from .merged import is_merged_on
from .site import Site
from .work import View, since_landing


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
        for key in rest:
            if not (theirs := self.ledgers[key]).tip:
                continue
            merged = git.merge(theirs.fork or theirs.base, commit, theirs.tip)
            whose = theirs.branch or key[:12]
            if merged == (git.tree_of(commit), ()) or self._was_merged(key, commit):
                continue
            if merged.conflicts:
                raise ConflictError(
                    f"the work on {whose} conflicts with the rest of the base", merged.conflicts
                )
            commit = git.commit(merged.tree, commit, message=f"Start from the work on {whose}")
        return commit

    def _was_merged(self, key: str, commit: str) -> bool:
        """Work that has been changed since it was merged must not be put there again."""
        site = Site(self.site.worktree._replace(key=key), self.site.project)
        site.ledger = theirs = self.ledgers[key]
        view = View(theirs.base, theirs.fork or theirs.base, site.git.tree_of(theirs.tip))
        return is_merged_on(site, view._replace(has_landed=since_landing(site, view).has_landed), [commit])

    def _built_already(self, root: str) -> tuple[str, list[str]]:
        """A commit that has the first of them on top of `root`, and the rest. So a chain is built once."""
        keys, ledgers, tips = list(self.ledgers), list(self.ledgers.values()), self.tips
        for count, theirs in reversed(list(enumerate(ledgers))):
            is_on_them = (theirs.root, theirs.after, theirs.after_tips) == (root, keys[:count], tips[:count])
            if is_on_them and theirs.start == theirs.base:
                return theirs.start, keys[count:]
        return root, keys
