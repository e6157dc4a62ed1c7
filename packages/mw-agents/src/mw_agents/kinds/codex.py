"""Codex."""

import os
import re

import orjson

from mw_records import Carried, Json

from ..accounts import file_text, keys_of_provider, member
from ..agent import (
    Agent,
    Invocation,
    Request,
    Sandbox,
    Site,
    Trust,
    instruct_after_prompt,
    standing_instruction,
)
from ..events import RUN, Attempt, Call, Notice, Plan, Reasoning, Result, Return, Usage
from ..flags import Flag, FlagTable, words_of
from ..sandboxing import writable_caches
from ..stream_summary import StreamSummary
from ..streams.errors import error_sentence
from ..streams.fields import arguments_text, content_text, exit_code, figure, text
from ..streams.tools import MAX_OPEN_CALLS, SANDBOX_FAILURE, ToolReader

_USUAL_WRAPPERS = ("/bin/bash -lc '", "/bin/zsh -lc '")
_SHELL_WRAPPER = r"(?:\S*/)?(?:ba|z|da)?sh -l?c "
# This is one piece of a quoted word. `shlex` would do, but it is quadratic in the length of a word.
_QUOTED_PIECE = r"""(?s)'([^']*+)'|"((?>(?:[^"\\]++|\\.)*))"|\\(.)"""
_CALLS = {"command_execution", "mcp_tool_call", "collab_tool_call"}
_NOT_WORK = ("agent_message", "reasoning", "error")
_FILE_VERBS = {"add": "Write", "delete": "Delete"}
_TOKEN_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens")
_SANDBOX_ERRORS = ("Read-only file system", "Operation not permitted")
_SAYS_REFUSED = r"""(?ix)
    (?:could\s?n.t|can.?t|cannot|unable\sto) \s (?:write|edit|apply|create|modify|save|make\sthe)
    [^\n]{0,200} (?:sandbox|read-only)
"""
_SETTING = "developer_instructions"
_WORKSPACE_WRITE = "--sandbox=workspace-write"


class CodexReader(ToolReader):
    def __init__(self, carried: Carried, folder: str) -> None:
        super().__init__(carried, folder)
        self._running: dict[str, Call] = {}
        self._has_succeeded = False

    @staticmethod
    def recognises(event: Json) -> bool:
        return event["type"] == "thread.started" and "thread_id" in event

    def summary(self, agent: str, stderr: str) -> StreamSummary:
        """A line of stderr cannot be placed among the events, so it counts only if no work was done."""
        summary = super().summary(agent, stderr)
        # A command that the sandbox refuses often leaves no trace but what the agent then says of it.
        was_refused = "patch rejected" in stderr or re.search(_SAYS_REFUSED, self.last_message[:4000])
        failure = re.search(SANDBOX_FAILURE, f"{self.last_message}\n{stderr}")
        if failure and not (self._has_succeeded or self.has_changed_files):
            return summary._replace(obstacle=f"the sandbox could not start: {failure[0]}")
        if was_refused and not (self.has_changed_files or self.standing_denials):
            edit = Attempt(Call("Edit", ""), "apply_patch", {})
            return summary._replace(denials=(*summary.denials, edit), standing_denial=edit)
        if "request_user_input is unavailable" in stderr and not (was_refused or self.has_acted):
            return summary._replace(asked=Result("needs_input", "", [], []))
        return summary

    def _read_event(self, kind: str, event: Json) -> None:
        if kind == "item.completed":
            self._completed(event["item"])
        elif kind == "item.started" or kind == "item.updated":
            self._progressed(event["item"])
        elif kind == "thread.started":
            self._enter_session(text(event["thread_id"]))
        elif kind == "turn.started":
            self.closed_normally = self.has_ended = False
        elif kind == "turn.completed":
            self.closed_normally = self.has_ended = True
            self.error, usage = "", event.get("usage")
            while self._running:
                self._task_stopped(self._running.popitem()[1].subject)
            self._spend(Usage(*[self._share_of(name, figure(usage, name)) for name in _TOKEN_COUNTS]))
        elif kind == "turn.failed":
            self.has_ended = True
            self._fail(event["error"])
        elif kind != "error":
            self._fold(kind)
        elif event["message"].startswith("Reconnecting") or self.closed_normally:
            self._events.append(Notice(error_sentence(event["message"])))
        else:
            self._fail(event["message"])

    def _progressed(self, item: Json) -> None:
        if item["type"] == "todo_list":
            self._plan(item)
        elif item["id"] not in self._running and (call := _call(item)):
            if len(self._running) >= MAX_OPEN_CALLS:
                del self._running[next(iter(self._running))]
            self._running[item["id"]] = call
            self._events.append(call)

    def _completed(self, item: Json) -> None:
        kind = item["type"]
        self._has_just_spoken = self._has_just_spoken and kind in _NOT_WORK
        self.has_acted = self.has_acted or kind not in _NOT_WORK
        if kind in _CALLS and (call := self._running.pop(item["id"], None)):
            self._returned(call, item)
        elif kind == "agent_message":
            self._say(text(item["text"]))
        elif kind == "reasoning":
            self._events.append(Reasoning(text(item["text"])))
        elif kind == "todo_list":
            self._plan(item)
        elif kind == "file_change":
            self._files_changed(item)
        elif kind == "web_search":
            self._events.append(Call("Search", text(item["query"])))
        elif kind == "error":
            self._events.append(Notice(error_sentence(text(item["message"]))))
        elif call := _call(item):
            self._events.append(call)
            self._returned(call, item)
        elif kind != "collab_tool_call":
            self._fold(kind)

    def _plan(self, item: Json) -> None:
        steps = [
            (text(step["text"]), "completed" if step["completed"] else "pending") for step in item["items"]
        ]
        self._events.append(Plan(steps))

    def _files_changed(self, item: Json) -> None:
        calls = [
            Call(_FILE_VERBS.get(change["kind"], "Edit"), self._relative(text(change["path"])))
            for change in item["changes"]
        ]
        self._events += calls
        if (status := item.get("status")) in ("failed", "declined"):
            self._failed(Attempt(calls[-1], "apply_patch", {}), "", denied=status == "declined")
        else:
            self._note_change()
            self._work_around(Attempt(calls[-1], "apply_patch", {}))

    def _returned(self, call: Call, item: Json) -> None:
        status = item.get("status")
        if status == "declined":
            tool = "shell" if call.verb == RUN else call.verb
            self._failed(Attempt(call, tool, {}), text(item.get("aggregated_output") or ""), denied=True)
            return
        if call.verb == RUN:
            output, code = text(item["aggregated_output"]), exit_code(item.get("exit_code"))
            self._has_succeeded = self._has_succeeded or code == 0
            self._ran(call, output, code)
        elif item["type"] == "collab_tool_call":
            states = item["agents_states"].values()
            output, code = "\n".join([state["message"] for state in states if state.get("message")]), None
        elif item.get("error"):
            reason = text(item["error"]["message"])
            self._failed(Attempt(call, call.verb, {}), reason, denied=reason.startswith("user cancelled"))
            return
        else:
            output, code = content_text((item.get("result") or {}).get("content")), None
        self._events.append(Return(call, output, status == "failed", code))
        if code and output[-80:].rstrip().endswith(_SANDBOX_ERRORS):
            self._deny(Attempt(call, "shell", {}))
        elif self.denials:
            self._work_around(Attempt(call, "shell", {}))


def _call(item: Json) -> Call | None:
    """Gives `None` for an item that has nothing to show until it completes."""
    kind = item["type"]
    if kind == "command_execution":
        return Call(RUN, _unwrapped(item["command"]))
    if kind == "mcp_tool_call":
        return Call(f"{text(item['server'])}.{text(item['tool'])}", arguments_text(item.get("arguments")))
    if kind == "collab_tool_call" and item["tool"] != "close_agent":
        return Call("Agent", text(item.get("prompt") or item["tool"]))
    return None


def _unwrapped(command: str) -> str:
    """Turns `/bin/bash -lc 'make test'` back into `make test`, as the agent wrote it."""
    if command.startswith(_USUAL_WRAPPERS) and command[-1] == "'" and command.count("'") == 2:
        return command.split("'")[1]
    wrapper = re.match(_SHELL_WRAPPER, command)
    return re.sub(_QUOTED_PIECE, _unquoted, command[wrapper.end() :]) if wrapper else command


def _unquoted(piece: re.Match[str]) -> str:
    single, double, escaped = piece.groups("")
    return single or escaped or (re.sub(r'\\([\\"$`])', r"\1", double) if "\\" in double else double)


def _instruct(request: Request) -> Invocation:
    """`developer_instructions` is one setting, so ours must be joined to the operator's."""
    if not request.is_first_turn:  # Codex keeps the first turn's instruction, and ignores a new one.
        return request.with_flags()
    given = [flag for flag in request.named("--config") if flag.value.partition("=")[0].strip() == _SETTING]
    if not given and any(_mentions_setting(path) for path in _config_files(request)):
        # Which of those files holds depends on profiles and on trust, and that is for Codex to decide.
        return instruct_after_prompt(request)
    own = [str(_override(flag).get(_SETTING, "")) for flag in given[-1:]]
    value = _quoted("\n\n".join([*own, standing_instruction(request.site)]))
    return request.with_flags("-c", f"{_SETTING}={value}", instead_of=given)


def _home(site: Site) -> str:
    return site.environ.get("CODEX_HOME") or f"{site.home}/.codex"


def _trust(site: Site) -> Trust:
    """Without this, Codex would ignore the project's own `.codex/config.toml`."""
    projects = member(_toml(file_text(_home(site), "config.toml")), "projects")
    levels = (member(projects, folder, "trust_level") for folder in site.stands_for)
    if next(filter(None, levels), "") != "trusted":
        return Trust()
    return Trust([f'--config=projects={{{_quoted(site.worktree)}={{trust_level="trusted"}}}}'])


def _config_files(request: Request) -> list[str]:
    home = _home(request.site)
    profiles = [f"{home}/{flag.value}.config.toml" for flag in request.named("--profile")]
    chosen = [flag.value for flag in request.named("--cd")]
    parts = os.path.normpath(os.path.join(request.site.folder, *chosen)).split("/")
    projects = ["/".join([*parts[:end], ".codex/config.toml"]) for end in range(1, len(parts) + 1)]
    return ["/etc/codex/config.toml", f"{home}/config.toml", *profiles, *projects]


def _mentions_setting(path: str) -> bool:
    return any(_SETTING in line.partition("#")[0] for line in file_text(path).split("\n"))


def _toml(source: str) -> Json:
    import tomllib  # noqa: PLC0415 (it is slow to import, and every pane loads this file)

    try:
        return tomllib.loads(source)
    except tomllib.TOMLDecodeError:
        return {}


def _override(flag: Flag) -> Json:
    """Codex reads the value of `-c` as TOML, and takes it literally if that fails."""
    key, _, value = flag.value.partition("=")
    return _toml(flag.value) or _toml(f"{key} = {_quoted(value)}")


def _quoted(value: str) -> str:
    return orjson.dumps(value.encode(errors="replace").decode()).decode()


def _account_keys(request: Request, _: str) -> list[str]:
    """Its stream names no provider, so that is looked up in its settings, of which the last counts."""
    layers = [*map(_toml, map(file_text, _config_files(request))), *map(_override, request.named("--config"))]
    provider = next(
        (str(each["model_provider"]) for each in layers[::-1] if "model_provider" in each), "openai"
    )
    settings = [member(layer, "model_providers", provider) for layer in layers]
    own = [r"CODEX_(?:API_KEY|ACCESS_TOKEN)"] if provider == "openai" else []
    return [*own, *keys_of_provider(provider, settings)]


def _allow(attempt: Attempt, flags: list[Flag]) -> list[str]:
    """Codex has no rule for one tool, so this is the next wider sandbox."""
    set_modes = [_override(flag).get("sandbox_mode") for flag in flags if flag.name == "--config"]
    present = [*_FLAGS.flags_in([f"--sandbox={mode}" for mode in set_modes]), *flags]
    offers = _FLAGS.flags_in([_WORKSPACE_WRITE, "--sandbox=danger-full-access"])
    wider = [offer for offer in offers if _FLAGS.adds_permission(offer, present)]
    return words_of(wider[:1]) if attempt.tool in ("apply_patch", "shell") else []


def _sandbox(site: Site) -> Sandbox:
    """Without the network, a test could not even start a server on loopback."""
    folders, variables = writable_caches(site)
    settings = [
        "sandbox_workspace_write.network_access=true",
        *(f"shell_environment_policy.set.{name}={_quoted(path)}" for name, path in variables.items()),
    ]
    writable = [f"--add-dir={folder}" for folder in folders]
    return Sandbox(
        [_WORKSPACE_WRITE, *writable, *(f"--config={setting}" for setting in settings)],
        reach="run commands that write only its own folder and build caches, with the network open",
    )


def _on_screen(request: Request) -> Invocation:
    """Codex's shared server would keep the session after the screen has closed, and so refuse a reply."""
    is_placed = request.named("--remote") or request.named("--no-daemon")
    return request.with_flags(*([] if is_placed else ["--no-daemon"]))


def _rearrange(arguments: list[str]) -> list[str]:
    """Two of Codex's flags are accepted only before the subcommand."""
    parts = _FLAGS.parse(arguments)
    leading = [
        part for part in parts if isinstance(part, Flag) and part.name in ("--search", "--ask-for-approval")
    ]
    return words_of([*leading, *(part for part in parts if part not in leading)])


def _awaits_prompt(lines: list[str]) -> bool:
    empty_box = r"""(?mx)
        ^ ─* \n
        › \n
        ─* \n
        [^›─]* for[ ](?:shortcuts|agents) [^›─]* \Z   # A search, a menu or a draft replaces these hints.
    """  # noqa: RUF001
    return re.search(empty_box, "\n".join(lines)) is not None


_FLAGS = FlagTable(
    kept="""
        -c|--config=+ --enable=+ --disable=+ --strict-config -m|--model= --oss --local-provider= -p|--profile=
        -s|--sandbox= -a|--ask-for-approval= --approve-for-me
        --yolo|--dangerously-bypass-approvals-and-sandbox
        --dangerously-bypass-hook-trust -C|--cd= --add-dir=+ --search --remote= --remote-auth-token-env=
    """,
    headless="""
        --full-auto --skip-git-repo-check --trust --ignore-user-config --ignore-rules --output-schema=
        --color= -o|--output-last-message= --thread-source= --cyber-access-program=
    """,
    ours="--experimental-json|--json",
    one_turn="-i|--image=* --last --all --uncommitted --base= --commit= --title=",
    sessionless="--ephemeral --worktree --cloud",
    subcommands=("exec", "e", "resume", "fork", "review"),
    modes="""
        --sandbox=read-only --sandbox=workspace-write --full-auto --approve-for-me
        --sandbox=danger-full-access --dangerously-bypass-approvals-and-sandbox
    """,
)

AGENT = Agent(
    kind="codex",
    programs=("codex",),
    reader=CodexReader,
    event_flags="--json",
    # `--json` follows the operator's flags because `-i` would swallow any plain word after it.
    start_line="exec {flags} --json -",
    resume_line="exec {flags} --json resume {session} -",
    screen_line="resume {session} {flags}",
    flags=_FLAGS,
    instruct=_instruct,
    variables=r"""
        (?!CODEX_(?:\w+_ID$|SANDBOX|CI$|MANAGED_|VERSION|INTERNAL_|APPLY_PATCH)) (?:CODEX|OPENAI)_\w+
    """,
    missing_session="no rollout found",
    untrusted_folder=("not inside a trusted directory", "--skip-git-repo-check"),
    trust=_trust,
    local_files="AGENTS.md AGENTS.override.md .codex .agents/skills",
    logins="$HOME/.codex $CODEX_HOME",
    allow=_allow,
    sandbox=_sandbox,
    account_keys=_account_keys,
    on_screen=_on_screen,
    rearrange=_rearrange,
    awaits_prompt=_awaits_prompt,
)
