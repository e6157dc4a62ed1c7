"""Read an agent's command line well enough to run it again: which words are flags, values and the prompt."""

import os
import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple


class NotResumableError(Exception):
    """A command line cannot be used again. The message says why, and quotes no value from it."""


class Role(Enum):
    KEPT = auto()
    HEADLESS = auto()
    OURS = auto()
    ONE_TURN = auto()
    CREDENTIAL = auto()
    SESSIONLESS = auto()
    UNKNOWN = auto()


class Flag(NamedTuple):
    """A flag as it was given. `name` is its long name, and `words` are the arguments that make it up."""

    name: str
    role: Role
    takes: str
    words: list[str]

    @property
    def value(self) -> str:
        """The last value, whether it was a word of its own or joined to the flag."""
        word = self.words[-1]
        if len(self.words) > 1:
            return word
        return word.partition("=")[2] if word.startswith("--") else word[2:].removeprefix("=")


class FlagTable(NamedTuple):
    """An agent's flags by their role, each written as its names and then what it takes.

    `-y|--yolo` takes nothing, `-m|--model=` one value, `--config=+` one value each of any number of times,
    `--tools=*` all the words up to the next flag, and `--debug=?` a value if one follows.
    """

    kept: str
    """These hold for every turn, and on the agent's own screen."""
    headless: str = ""
    """These hold for every turn, but the agent's own screen refuses them."""
    ours: str = ""
    """These make the agent headless and print events, so we give them ourselves."""
    one_turn: str = ""
    """These choose a session or belong to one prompt."""
    credentials: str = ""
    sessionless: str = ""
    """These leave no session that could be resumed from the task's folder."""
    subcommands: tuple[str, ...] = ()
    modes: str = ""
    """The ways to set the permission mode, by long name and value, from the strictest to the freest."""

    def parse(self, arguments: Sequence[str]) -> list[Flag | str]:
        """The flags, and as strings the words that belong to none. An unknown flag takes the next word."""
        known, rest = self._by_name(), list(reversed(arguments))
        parsed: list[Flag | str] = []
        while rest:
            word = rest.pop()
            if word == "--":
                return [*parsed, word, *reversed(rest)]
            if not _is_flag(word):
                parsed.append(word)
                continue
            given = word.partition("=")[0]
            if given not in known and word[:2] in known and known[word[:2]].takes:  # As in `-msonnet`.
                given = word[:2]
            flag = known.get(given, Flag(given, Role.UNKNOWN, "=?", []))
            parsed.append(flag._replace(words=[word, *(_values(flag, rest) if word == given else ())]))
        return parsed

    def flags_in(self, arguments: Sequence[str]) -> list[Flag]:
        return [part for part in self.parse(arguments) if isinstance(part, Flag)]

    def merged(self, base: Sequence[Flag | str], given: Sequence[Flag | str]) -> list[Flag | str]:
        """A given flag replaces the same one unless that can be repeated, and a mode replaces every mode."""
        flags = [part for part in given if isinstance(part, Flag)]
        replaced = {flag.name for flag in flags if flag.takes not in ("=+", "=*")}
        if replaced & (modes := {mode.partition("=")[0] for mode in self.modes.split()}):
            replaced |= modes
        kept = [
            part for part in base if isinstance(part, str) or not (part.name in replaced or part in flags)
        ]
        return [*kept, *given]

    def adds_permission(self, offer: Flag, present: Sequence[Flag]) -> bool:
        """Whether `offer` neither repeats nor lowers what the flags in `present` already allow."""
        if rank := self._rank(offer):
            return all(self._rank(flag) < rank for flag in present)
        values = [
            word for flag in present if flag.name == offer.name for word in (flag.value, *flag.words[1:])
        ]
        return not any(offer.value in (value, *re.split("[, ]", value)) for value in values)

    def _rank(self, flag: Flag) -> int:
        mode, modes = f"{flag.name}={flag.value}" if flag.takes else flag.name, self.modes.split()
        return modes.index(mode) + 1 if mode in modes and flag.words[-1] != "false" else 0

    def reusable(self, arguments: Sequence[str], *, may_hold_prompt: bool) -> list[Flag]:
        parts = self.parse(arguments)
        flags = [part for part in parts if isinstance(part, Flag)]
        has_prompt = any(isinstance(part, str) and part not in self.subcommands for part in parts) or any(
            flag.name == "--prompt" for flag in flags
        )
        for flag in flags:
            if flag.role is Role.CREDENTIAL:
                raise NotResumableError(f"{flag.name} held a credential, which is never stored")
            if flag.role is Role.SESSIONLESS:
                raise NotResumableError(f"{flag.name} leaves no session to resume in the task's folder")
            if may_hold_prompt and _could_hold_prompt(flag, has_prompt=has_prompt):
                raise NotResumableError(f"the value of {flag.name[:40]} cannot be told from the prompt")
        return [flag for flag in flags if flag.role not in (Role.OURS, Role.ONE_TURN)]

    def _by_name(self) -> dict[str, Flag]:
        known: dict[str, Flag] = {}
        for role, entries in (
            (Role.KEPT, self.kept),
            (Role.HEADLESS, self.headless),
            (Role.OURS, self.ours),
            (Role.ONE_TURN, self.one_turn),
            (Role.CREDENTIAL, self.credentials),
            (Role.SESSIONLESS, self.sessionless),
        ):
            for entry in entries.split():
                spellings, equals, takes = entry.partition("=")
                names = spellings.split("|")
                known |= dict.fromkeys(names, Flag(names[-1], role, equals + takes, []))
        return known


def words_of(parts: Iterable[Flag | str]) -> list[str]:
    return [word for part in parts for word in (part.words if isinstance(part, Flag) else [part])]


def _is_flag(word: str) -> bool:
    """A prompt can begin with a dash too, but then it has a space where a flag has its name."""
    return word.startswith("-") and word.strip("-") != "" and len(word.partition("=")[0].split()) == 1


def _values(flag: Flag, rest: list[str]) -> list[str]:
    """Take the flag's values from `rest`, which holds the remaining arguments in reverse."""
    if not flag.takes:  # Several agents accept `--yolo false`, which must not become `--yolo`.
        return [rest.pop()] if rest and rest[-1] in ("true", "false") else []
    if flag.takes in ("=", "=+"):
        return [rest.pop()] if rest else []
    values: list[str] = []
    while rest and not rest[-1].startswith("-") and (flag.takes == "=*" or not values):
        values.append(rest.pop())
    return values


def _could_hold_prompt(flag: Flag, *, has_prompt: bool) -> bool:
    # An unknown flag may be a switch that the prompt follows, or a cluster such as `-yp` that ends in `-p`.
    if flag.role is Role.UNKNOWN:
        return len(flag.words) > 1 or (not flag.name.startswith("--") and len(flag.name) > 2)
    if has_prompt or flag.role in (Role.OURS, Role.ONE_TURN):
        return False
    doubtful = {"=*": flag.words[2:], "=?": flag.words[1:]}.get(flag.takes, [])
    return not all(re.fullmatch(_PLAIN_VALUE, word) or os.path.exists(word) for word in doubtful)


_PLAIN_VALUE = r"""(?x)
      [A-Z][a-z]+ (?:[A-Z][a-z]+)* (?:\(.*\))?      # WebFetch, or Bash(git *)
    | [a-z]+ (?:_+[a-z*-]+)+ (?:\(.*\))?            # run_shell_command, or mcp__stock__find
    | [~.]{0,2}/\S* | \S+\.json | \{.*\}            # A path, or JSON
"""
