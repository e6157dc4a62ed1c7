"""What we need to know of an agent, and the command lines that follow from it."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from .accounts import file_text
from .credentials import holds_credential, is_credential
from .events import Attempt
from .flags import Flag, FlagTable, NotResumableError, Role, words_of
from .streams.tools import ToolReader

_HERE = os.path.dirname(os.path.abspath(__file__))
_SERVICE = r"(?:URL|ENDPOINT|API_BASE|PROFILE|CONFIG_DIR|_HOME)$"

Environment = Mapping[str, str]


class Invocation(NamedTuple):
    """How to run an agent. `arguments` leave out the program, and `environment` holds only additions."""

    arguments: list[str]
    environment: dict[str, str]
    stdin: bytes


class Trust(NamedTuple):
    """What makes an agent trust a folder for one call."""

    flags: Sequence[str] = ()
    environment: Mapping[str, str] = {}


class Sandbox(NamedTuple):
    """How an agent can work unasked inside its maker's own sandbox."""

    flags: Sequence[str] = ()
    lack: str = ""
    """Where there are no such flags, or only weaker ones, this says why, as in "it has no sandbox"."""
    is_set_elsewhere: bool = False
    """It depends on the agent's own settings, so a change to those could let the flags allow too much."""
    reach: str = "do whatever the sandbox in its own settings allows"
    """What the flags let it do."""


class Site(NamedTuple):
    """Where an agent is about to run. Its own settings are looked for from here, as it will look for them."""

    program: str
    folder: str
    environ: Environment
    worktree: str = ""
    """The root of the worktree that it will run in, if any."""
    stands_for: tuple[str, ...] = ()
    """The operator's own folders for which that worktree stands, innermost first."""

    @property
    def home(self) -> str:
        return self.environ.get("HOME") or os.path.expanduser("~")

    def output_of(self, *arguments: str) -> str:
        """The start of what the agent prints for these, or nothing if it cannot be run."""
        import subprocess  # noqa: PLC0415 (it is slow to import, and every pane loads this file)

        try:
            done = subprocess.run(
                [self.program, *arguments],
                input=b"",
                capture_output=True,
                cwd=self.folder,
                env=self.environ,
                timeout=30,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        return (done.stdout or done.stderr)[:200].decode(errors="replace")


class Request(NamedTuple):
    """What the operator asked for, before the standing instruction is added to it."""

    flags: list[Flag | str]
    prompt: bytes
    site: Site
    is_first_turn: bool
    session_id: str = ""

    def named(self, name: str) -> list[Flag]:
        return [flag for flag in self.flags if isinstance(flag, Flag) and flag.name == name]

    def value_of(self, name: str) -> str:
        return next((flag.value for flag in reversed(self.named(name))), "")

    def with_flags(self, *words: str, instead_of: Sequence[Flag] = ()) -> Invocation:
        kept = words_of(flag for flag in self.flags if flag not in instead_of)
        return Invocation([*kept, *words], {}, self.prompt)


def instruction_files(site: Site) -> list[str]:
    names = ("standing", "worktree") if site.worktree else ("standing",)
    return [f"{_HERE}/{name}_instruction.md" for name in names]


def standing_instruction(site: Site) -> str:
    return "\n\n".join(file_text(path).strip() for path in instruction_files(site))


def instruct_after_prompt(request: Request) -> Invocation:
    """This serves where no flag can. The instruction then stays in the session, so a reply needs none."""
    suffix = f"\n\n{standing_instruction(request.site)}".encode() if request.is_first_turn else b""
    return request.with_flags()._replace(stdin=request.prompt + suffix)


def instruct_in_system_prompt(request: Request) -> Invocation:
    """An agent takes only one `--append-system-prompt`, so ours is joined to the operator's."""
    given = request.named("--append-system-prompt")
    text = "\n\n".join([*(flag.value for flag in given[-1:]), standing_instruction(request.site)])
    option = ("--append-system-prompt", text)
    return request.with_flags(*(["=".join(option)] if text.startswith("-") else option), instead_of=given)


class Agent(NamedTuple):
    kind: str
    programs: tuple[str, ...]
    """The names that it is run by, the usual one first."""
    reader: type[ToolReader]
    event_flags: str
    """What makes it print events, for the hint that a turn without any gets."""
    start_line: str
    resume_line: str
    screen_line: str
    """Each line is its arguments, with places for `{flags}` and `{session}`. The prompt goes on stdin."""
    flags: FlagTable
    instruct: Callable[[Request], Invocation]
    """Gives the words for `{flags}`, the variables and the stdin that carry the standing instruction."""
    variables: str
    """A verbose pattern for its own settings and credentials in the environment. It leaves out the variables
    with which the agent describes itself to its tools, since one agent may be starting another."""
    missing_session: str = ""
    """A pattern for what it says when asked to resume a session that it does not have."""
    forgets_unanswered: bool = False
    """Its session drops a message to which the model never replied."""
    placeholders: str = ""
    """The empty files that its sandbox makes in a folder that lacks them. They are no part of the work."""
    untrusted_folder: tuple[str, str] | None = None
    """A pattern for what it says in a folder that it does not trust, and the flag that overrides that."""
    trust: Callable[[Site], Trust] = lambda _: Trust()
    """Extends to a worktree the trust that the operator has given to their project."""
    local_files: str = ""
    """Its settings and instructions in a project. A worktree gets a copy of those that git ignores."""
    logins: str = ""
    """Where it keeps its credentials, which a check must not read. A path may begin with a variable."""
    allow: Callable[[Attempt, list[Flag]], list[str]] = lambda *_: []
    """Gives the flags that would allow a denied tool for a turn, given those that it was denied under."""
    grant: Callable[[list[Attempt], list[Flag]], list[str]] = lambda *_: []
    """Gives rules that allow these calls and no others. It leaves out a call that has no such rule."""
    join_grant: Callable[[list[Flag], list[Flag]], list[str]] = lambda granted, _: words_of(granted)
    """Gives a grant's flags, joined with any of the task's own that they would otherwise replace."""
    sandbox: Callable[[Site], Sandbox] = lambda _: Sandbox(lack="it has no sandbox")
    sandbox_since: tuple[int, ...] = ()
    """The first version known to obey its sandbox's settings. An older one may ignore them without a word."""
    account_keys: Callable[[Request, str], list[str]] | None = None
    """Gives verbose patterns for the keys of the account that a turn used. Without it, all its keys count."""
    on_screen: Callable[[Request], Invocation] = Request.with_flags
    """Gives the words for `{flags}` on its own screen, and the variables that it needs there."""
    rearrange: Callable[[list[str]], list[str]] = lambda arguments: arguments
    """Corrects a finished command line, for an agent that wants some flag in another place or form."""
    awaits_prompt: Callable[[list[str]], bool] | None = None
    """Says whether its screen, with faint text made blank, shows an empty input box and no dialog."""

    def start(self, flags: Sequence[str], prompt: bytes, site: Site) -> Invocation:
        request = Request(self._without_ours(flags), prompt, site, is_first_turn=True)
        return self._invoke(self.start_line, request, self.instruct)

    def resume(
        self,
        flags: Sequence[str],
        extra_flags: Sequence[str],
        session_id: str,
        message: bytes,
        site: Site,
    ) -> Invocation:
        merged = self.flags.merged(self.flags.flags_in(flags), self._without_ours(extra_flags))
        _check_session_id(session_id)
        return self._invoke(
            self.resume_line, Request(merged, message, site, False, session_id), self.instruct
        )

    def screen(self, flags: Sequence[str], session_id: str, site: Site) -> Invocation:
        _check_session_id(session_id)
        accepted = [flag for flag in self.flags.flags_in(flags) if flag.role in (Role.KEPT, Role.UNKNOWN)]
        request = Request([*accepted], b"", site, False, session_id)
        return self._invoke(self.screen_line, request, self.on_screen)

    def with_flags(self, base: Sequence[str], given: Sequence[str]) -> list[str]:
        """A given flag replaces the same one unless that can be repeated, and a mode replaces every mode."""
        return words_of(self.flags.merged(self.flags.parse(base), self.flags.parse(given)))

    def by_hand(self, session_id: str) -> list[str]:
        """The arguments that resume a session, or without one start afresh. The operator adds a message."""
        line = self.resume_line if _is_session_id(session_id) else self.start_line
        return [word for word in self._filled(line, [], session_id) if word != "-"]

    def reusable_flags(self, arguments: Sequence[str], *, may_hold_prompt: bool = True) -> list[str]:
        """The flags among `arguments` that later turns keep. Raises `NotResumableError` if that is not safe.

        The flags of `start` are known to hold no prompt, and then no value needs to be doubted.
        """
        flags = self.flags.reusable(arguments, may_hold_prompt=may_hold_prompt)
        for flag in flags:
            if holds_credential(" ".join(flag.words)):
                raise NotResumableError(f"{flag.name[:40]} held a credential, which is never stored")
        return words_of(flags)

    def settings_in(self, environ: Environment) -> dict[str, str]:
        credentials = self.credentials_in(environ)
        return {name: environ[name] for name in self._variables_in(environ) if name not in credentials}

    def credentials_in(self, environ: Environment) -> list[str]:
        return [
            name
            for name in self._variables_in(environ)
            if environ[name] and is_credential(name, environ[name])
        ]

    def service_variables_in(self, environ: Environment) -> list[str]:
        """Those of its settings that say where its key is sent, or where its login is kept."""
        return [name for name in self.settings_in(environ) if re.search(_SERVICE, name)]

    def account_variables(self, site: Site, flags: Sequence[str], account: str) -> list[str]:
        """The variables that are credentials of the account that a turn used. `account` is its verdict's."""
        if not self.account_keys:
            return self.credentials_in(site.environ)
        keys = self.account_keys(Request(self.flags.parse(flags), b"", site, is_first_turn=False), account)
        matches = re.compile("|".join(keys), re.VERBOSE).fullmatch
        # A variable that the agent's settings give as a key is one, whatever its name.
        return sorted(
            name
            for name, value in site.environ.items()
            if value and (name in keys or (matches(name) and is_credential(name, value)))
        )

    def session_is_gone(self, reason: str) -> bool:
        return bool(self.missing_session and re.search(self.missing_session, reason, re.IGNORECASE))

    def _variables_in(self, environ: Environment) -> list[str]:
        return sorted(filter(re.compile(self.variables, re.VERBOSE).fullmatch, environ))

    def _without_ours(self, flags: Sequence[str]) -> list[Flag | str]:
        return [
            part for part in self.flags.parse(flags) if isinstance(part, str) or part.role is not Role.OURS
        ]

    def _invoke(self, line: str, request: Request, prepare: Callable[[Request], Invocation]) -> Invocation:
        """The flags of trust go first, so that the operator's own outrank them."""
        flags, environment, stdin = prepare(request)
        trust = self.trust(request.site) if request.site.worktree else Trust()
        flags = [*(word for word in trust.flags if word not in flags), *flags]
        return Invocation(
            self._filled(line, flags, request.session_id), {**trust.environment, **environment}, stdin
        )

    def _filled(self, line: str, flags: list[str], session_id: str) -> list[str]:
        places = {"{flags}": flags, "{session}": [session_id]}
        return self.rearrange([word for part in line.split() for word in places.get(part, [part])])


def _check_session_id(text: str) -> None:
    # The id comes from the agent's output, so it must not be able to pass for a flag.
    if not _is_session_id(text):
        raise NotResumableError("the agent named no session that could be resumed")


def _is_session_id(text: str) -> bool:
    return re.fullmatch(r"\w[\w.-]{0,127}", text, re.ASCII) is not None
