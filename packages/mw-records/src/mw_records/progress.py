"""What the records say of a task's worktree, its place in the queue, and each turn beyond its outcome.

The keys in `status.json` are the fields of these values. Their texts were scrubbed before they were stored.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class WorkState(StrEnum):
    EMPTY = "empty"
    UNMERGED = "unmerged"
    MERGED = "merged"


class TakenBack(StrEnum):
    """How someone took work off its target, or off the remote."""

    UNDONE = "undone"
    RESET = "reset"
    DELETED = "deleted"


class Hold(StrEnum):
    """A kind of reason why a person has to look at work before it lands."""

    OWN_TESTS = "own_tests"
    LOST_TESTS = "lost_tests"
    KEY = "key"
    CREDENTIAL = "credential"
    LINK = "link"
    IGNORED = "ignored"
    CONFLICT_LEFT = "conflict_left"
    STRAY_WRITE = "stray_write"


# These come from something that happened and not from the work, so they last until they are accepted.
_EVENTS = (Hold.CONFLICT_LEFT, Hold.STRAY_WRITE)


class Sides(NamedTuple):
    """A state of the work, which is how git's `tree` differs from the commit `fork`."""

    fork: str = ""
    tree: str = ""


class Work(NamedTuple):
    """A task's work in its worktree, as it was last committed."""

    branch: str = ""
    target: str = ""
    state: WorkState = WorkState.EMPTY
    files: int = 0
    insertions: int = 0
    deletions: int = 0
    tree: str = ""
    """git's id for its files, by which we see that a check is out of date."""
    fork: str = ""
    """The commit from which they differ."""
    commit: str = ""
    """The one that `merge` made."""
    merged_after_turn: int = 0
    """The number of the task's newest turn at that merge."""
    first_files: tuple[str, ...] = ()
    left_out: str = ""
    """Words for what could not be committed."""
    stacked_on: tuple[str, ...] = ()
    """The keys of the tasks from whose work this one starts."""
    is_tidied: bool = False
    """The worktree, the branch and the row have been removed after a merge."""
    began_after_turn: int = 0
    """The turns up to this one were about earlier work, which had been merged."""
    is_pushed: bool = False
    refusal: str = ""
    """The conflict or the failed check for which its last merge or push was refused."""
    taken_back: TakenBack | None = None
    reasons: dict[str, str] = {}  # noqa: RUF012 (it is never changed in place)
    """The words for each kind of `Hold` that was found."""
    tried_tests: str = ""
    """A hash of the changed tests for which its `Hold.OWN_TESTS` was decided."""
    accepted: tuple[str, ...] = ()
    """The holds that the operator has accepted for this very tree."""

    @property
    def sides(self) -> Sides:
        return Sides(self.fork, self.tree)

    @property
    def holds(self) -> list[str]:
        """The reasons why a person has to look before it lands."""
        words = {
            TakenBack.UNDONE: "its merge was undone",
            TakenBack.RESET: f"it was merged, but {self.target} no longer has it",
            TakenBack.DELETED: "its remote branch has been deleted, and not all of it was merged",
        }
        taken_back = [words[self.taken_back]] if self.taken_back and self.state == WorkState.UNMERGED else []
        return [each for each in (*taken_back, *self.reasons.values()) if each not in self.accepted]

    def with_reasons(self, found: Mapping[Hold, str]) -> "Work":
        """An empty reason takes the earlier one of its kind away."""
        reasons = self.reasons | {kind.value: words for kind, words in found.items()}
        return self._replace(reasons={kind: words for kind, words in reasons.items() if words})

    def as_accepted(self) -> "Work":
        """An event is forgotten, so that the same one holds the work again. git keeps saying `DELETED`."""
        taken_back = self.taken_back if self.taken_back is TakenBack.DELETED else None
        work = self.with_reasons(dict.fromkeys(_EVENTS, ""))._replace(taken_back=taken_back, accepted=())
        return work._replace(accepted=tuple(work.holds))

    @property
    def size(self) -> str:
        return f"+{self.insertions} −{self.deletions}"

    @property
    def marks(self) -> list[str]:
        """What a row or a line says of it, ahead of the summary."""
        unmerged = ["pushed", self.size] if self.is_pushed else [self.size]
        words = {WorkState.MERGED: ["merged", self.size], WorkState.UNMERGED: unmerged}
        marks = words.get(self.state, [])
        return [*marks, f"not committed: {self.left_out}"] if self.left_out else marks


class QueuePlace(NamedTuple):
    """How a turn stands towards the caps. It is queued for as long as it is `waiting_for` something."""

    counts: bool = False
    is_reply: bool = False
    arrived_at_millis: int = 0
    parents: tuple[str, ...] = ()
    """The keys of the running tasks under which it was started, outermost first. Each has its own queue."""
    after: tuple[str, ...] = ()
    """The keys of the tasks that have to be done first."""
    seen_done: tuple[str, ...] = ()
    """Those of `after` that were done when last seen, and may therefore be closed."""
    waiting_for: str = ""
    checkout: str = ""
    """A hash of the checkout in which its agent works. The turns that share one take turns."""
    account: str = ""
    """A hash of its agent's keys and service. A limit or a fault holds up only the turns that share it."""
    own_cap: int = 0
    """It waits while this many turns run, unless the settings have a cap for its agent."""
    not_before_millis: int = 0
    """When it is to try again, after a passing fault of the agent's service."""
    held_at_millis: int = 0
    """When it was held back, because other turns had failed on its agent's account."""
    released_at_millis: int = 0
    needs_operator: bool = False
    is_abandoned: bool = False
    """One of `after` was closed before it was done."""
    takes_messages: bool = False
    """Its supervisor will go on with the messages that `reply --queue` leaves."""


class Origin(StrEnum):
    """What began a turn, if not a prompt or a reply."""

    RETRY = "retry"
    FIX = "fix"
    REPAIR = "repair"
    MESSAGES = "messages"
    LIMIT_RESET = "limit_reset"
    PASSING_FAULT = "passing_fault"


class ServiceFault(StrEnum):
    """Why an agent's service failed a turn."""

    PASSING = "passing"
    """It was overloaded, or could not be reached."""
    ACCOUNT = "account"
    """It refused the key, or the account is empty. Only the operator can mend that."""


class Check(StrEnum):
    PASSED = "passed"
    FAILED = "failed"


class TurnNotes(NamedTuple):
    origin: str = ""
    check: str = ""
    is_flaky: bool = False
    """The check failed on this work before it passed."""
    resets_at_millis: int = 0
    failed_on_account: bool = False
    answered_at_millis: int = 0
    """When its agent got to its end, which shows that the service and the account worked then."""
    limit_was_lifted: bool = False
    """The queue has no more use for its limit or its account's fault, as when a later turn has succeeded."""
    work: Sides = Sides()
    """The work as the turn left it."""
    work_began_after_turn: int = 0
    """That work's `began_after_turn`. The task's own moves on after each merge."""
    cost_usd: float = 0.0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0

    @property
    def check_marks(self) -> list[str]:
        return ["checked", *["flaky"] * self.is_flaky] if self.check == Check.PASSED else []

    @property
    def continues_series(self) -> bool:
        return self.origin in (Origin.REPAIR, Origin.MESSAGES, Origin.LIMIT_RESET, Origin.PASSING_FAULT)
