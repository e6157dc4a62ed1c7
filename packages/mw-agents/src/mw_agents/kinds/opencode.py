"""OpenCode 1 and 2, in whose events a tool appears only once it has finished."""

import itertools
import os
import re
from operator import add
from typing import ClassVar

import orjson

from mw_records import Carried, Json

from ..accounts import PROVIDER_VARIABLES, file_text, json_settings, keys_of_provider, member
from ..agent import Agent, Invocation, Request, Site, instruct_after_prompt, instruction_files
from ..events import RUN, Attempt, Call, Notice, Reasoning, Usage
from ..flags import Flag, FlagTable, NotResumableError, words_of
from ..stream_summary import StreamSummary
from ..streams.errors import error_sentence
from ..streams.fields import diff_lines, exit_code, figure, file_path, first_text, text
from ..streams.reader import OUTPUT_LIMIT
from ..streams.tools import ASK, PROPOSE, TODO, ToolReader

_CONFIG = "OPENCODE_CONFIG_CONTENT"
# A provider that asks for a longer wait than this has run out of allowance, and is not merely busy.
_LONGEST_RATE_LIMIT_SECONDS = 600
_FAILURES = {"length": OUTPUT_LIMIT, "content-filter": "the provider's content filter stopped the answer"}


class OpenCodeReader(ToolReader):
    verbs: ClassVar = {
        **dict.fromkeys(("bash", "shell"), RUN),
        "read": "Read",
        "write": "Write",
        **dict.fromkeys(("edit", "apply_patch", "patch"), "Edit"),
        "list": "List",
        "grep": "Grep",
        "glob": "Glob",
        "webfetch": "Fetch",
        "websearch": "Search",
        **dict.fromkeys(("task", "subagent"), "Agent"),
        "todowrite": TODO,
        "question": ASK,
        "plan_exit": PROPOSE,
    }

    def __init__(self, carried: Carried, folder: str) -> None:
        super().__init__(carried, folder)
        self._unreported = Usage()
        self._began_at: float = 0
        self._step_has_tools = self._has_gone_on = self._has_erred = False
        self._cut_off = ""
        # These are the messages that closed a step since the last tool call. Only the first is the answer:
        # a later one is the summary of a compaction, or a reply to "Continue if you have next steps".
        self._closing_messages: list[str] = []

    @staticmethod
    def recognises(event: Json) -> bool:
        return "sessionID" in event and ("part" in event or "error" in event)

    def summary(self, agent: str, stderr: str) -> StreamSummary:
        """Version 2 can report a dropped connection, begin another step, and end on its answer."""
        summary = super().summary(agent, stderr)
        if self._has_gone_on and self.closed_normally and not self._cut_off:
            return summary._replace(error="", has_outlived_an_error=True)
        return summary

    def _read_event(self, kind: str, event: Json) -> None:
        if not self.session_id and type(session_id := event.get("sessionID")) is str:
            self._enter_session(session_id)
        self.has_ended = kind == "error" or (kind == "step_finish" and event["part"]["reason"] == "stop")
        if kind == "tool_use":
            self.closed_normally, self._step_has_tools = False, True
            self._closing_messages.clear()
            self._tool(text(event["part"]["tool"]), event["part"]["state"])
        elif kind == "text":
            self._text(event["part"])
        elif kind == "reasoning":
            self._events.append(Reasoning(text(event["part"]["text"])))
        elif kind == "step_start":
            self.closed_normally, self._step_has_tools, self._cut_off = False, False, ""
            self._has_gone_on = self._has_erred
            self._began_at = self._began_at or figure(event, "timestamp")
        elif kind == "step_finish":
            self._step_finished(event["part"], figure(event, "timestamp"))
        elif kind == "retry":
            cause = error_sentence(event.get("error"))
            self._events.append(Notice(f"Retrying ({cause})" if cause else "Retrying"))
        elif kind == "error":
            self._error(event["error"], figure(event, "timestamp"))
        else:
            self._fold(kind)

    def _text(self, part: Json) -> None:
        if member(part, "metadata", "compaction_continue"):
            self._compacted()
        elif not part.get("synthetic"):
            self._say(message := text(part["text"]))
            # OpenCode often exits on its answer, without the step that would close it.
            if message.strip() and not self._step_has_tools:
                self.closed_normally = True

    def _compacted(self) -> None:
        """The last message turns out to have been the summary of a compaction, and no answer."""
        if self._closing_messages and self.answers:
            self._closing_messages.pop()
            self.answers.pop()
        self.last_message, self.result, self.closed_normally = "", None, False
        self._events.append(Notice("The conversation was compacted"))

    def _error(self, error: Json, now: float) -> None:
        self._has_erred, self._has_gone_on = True, False
        self.was_aborted = error.get("name") == "MessageAbortedError"
        sentence, status = error_sentence(error), figure(error.get("data"), "statusCode")
        status = status or figure(error, "status")
        self._note_reset(error)
        wait = member(error, "data", "responseHeaders", "retry-after")
        if status == 429 and str(wait).isdecimal() and int(wait) > _LONGEST_RATE_LIMIT_SECONDS:
            self.limit_resets_at = now / 1000 + int(wait)
        self._fail(f"{status} {sentence}" if status and str(status) not in sentence else sentence)

    def _damaged(self, line: bytes) -> None:
        super()._damaged(line)
        # The lost line may have been a tool call, and then the text before it was not the answer.
        if self._began_at and b'"step_finish"' not in line[:40]:
            self.closed_normally = False

    def _release_held(self) -> None:
        if self._cut_off:
            self._fail(self._cut_off)
        self.last_message = next(iter(self._closing_messages), self.last_message)
        super()._release_held()
        if any(self._unreported):
            self._spend(self._unreported)
        self._unreported, self._began_at = Usage(), 0

    def _step_finished(self, part: Json, now: float) -> None:
        self.closed_normally, self._step_has_tools = part["reason"] == "stop", False
        self._cut_off = _FAILURES.get(part["reason"], "")
        tokens = part.get("tokens")
        cache = tokens.get("cache") if isinstance(tokens, dict) else None
        cached = figure(cache, "read")
        read = figure(tokens, "input") + cached + figure(cache, "write")
        step = Usage(
            read, cached, figure(tokens, "output") + figure(tokens, "reasoning"), 0, figure(part, "cost")
        )
        millis = max(now - self._began_at, 0) if self._began_at else 0
        self._unreported = Usage._make(map(add, self._unreported, step))._replace(millis=millis)
        if self.closed_normally:
            self.error = ""
            if self.last_message:
                self._closing_messages = [*self._closing_messages[:2], self.last_message]
                self._keep_answer()
            self._release_held()

    def _tool(self, tool: str, state: Json) -> None:
        arguments, metadata = state["input"], state.get("metadata") or {}
        metadata = metadata.get("metadata") or metadata  # OpenCode 2 nests it once more.
        if tool == "invalid":
            self._invalid(text(arguments["tool"]), text(arguments["error"]))
            return
        # No event names the working directory, but a tool's title is its path relative to that.
        title, path = first_text(state, "title"), file_path(arguments)
        if title and not self._folder and path.endswith(f"/{title}"):
            self._folder = path.removesuffix(f"/{title}")
        self._begin_tool("", tool, arguments)
        attempt = self._open_calls.pop("")
        if state["status"] == "error":
            self._failed(attempt, error_sentence(state["error"]))
            return
        output = text(state.get("output") or "")
        if "<task_result>" in output and attempt.call.verb == "Agent":
            output = output.partition("<task_result>")[2].partition("</task_result>")[0]
        self._succeeded(
            attempt, output, exit_code(metadata.get("exit")), diff_lines(first_text(metadata, "diff"))
        )

    def _invalid(self, tool: str, error: str) -> None:
        """A call of a tool that is switched off or unknown comes as `invalid`, without its arguments."""
        if self.verbs.get(tool) in (ASK, PROPOSE):
            self._begin_tool("", tool, {})
            return
        self._events.append(call := Call(tool, ""))
        is_withheld = "unavailable tool" in error and self.verbs.get(tool, TODO) != TODO
        self._failed(Attempt(call, tool, {}), error, denied=is_withheld)


def _instruct(request: Request) -> Invocation:
    if request.named("--server"):  # That server has an environment of its own.
        return instruct_after_prompt(request)
    if _is_version_2(request.site):
        request = _standalone(request)
        # Asked to resume a session that it does not have, version 2 silently makes an empty one.
        export = ("session", "export", "--standalone", request.session_id)
        if request.session_id and request.site.output_of(*export).startswith("Session not found"):
            raise NotResumableError("opencode no longer has this session")
    # OpenCode joins the lists of instruction files from all its configurations, of which this is one.
    try:
        config = orjson.loads(request.site.environ.get(_CONFIG) or "{}")
        files = [*config.get("instructions", []), *instruction_files(request.site)]
        config["instructions"] = [*dict.fromkeys(files)]
    except (ValueError, TypeError, AttributeError):  # It may have comments, which OpenCode allows.
        return instruct_after_prompt(request)
    return request.with_flags()._replace(environment={_CONFIG: orjson.dumps(config).decode()})


def _on_screen(request: Request) -> Invocation:
    """Version 2's screen has no flags for the model and the agent, and takes them from the session."""
    if not _is_version_2(request.site):
        return request.with_flags()
    return _standalone(request).with_flags(instead_of=[*request.named("--model"), *request.named("--agent")])


def _standalone(request: Request) -> Request:
    """Version 2 otherwise works in a shared service, which `cancel` and our variables do not reach."""
    is_placed = request.named("--server") or request.named("--standalone")
    return request if is_placed else request._replace(flags=[*request.flags, "--standalone"])


def _is_version_2(site: Site) -> bool:
    """Asking takes a second or more, so npm's folder decides where it can."""
    from shutil import which  # noqa: PLC0415 (it is slow to import, and every pane loads this file)

    path = os.path.realpath(which(site.program, path=site.environ.get("PATH", os.defpath)) or site.program)
    if "/@opencode/" in path or os.path.basename(site.program) == "opencode2":
        return True
    return "/node_modules/opencode-" not in path and bool(
        re.match(r"(?:opencode )?v?[2-9]\.", site.output_of("--version"))
    )


def _account_keys(request: Request, _: str) -> list[str]:
    """Its stream names no provider, so that is taken from the model in its flags or its settings."""
    site = request.site
    folders = (site.folder, f"{site.environ.get('XDG_CONFIG_HOME') or f'{site.home}/.config'}/opencode")
    files = [file_text(folder, name) for folder in folders for name in ("opencode.json", "opencode.jsonc")]
    layers = [json_settings(source) for source in (site.environ.get(_CONFIG, ""), *files)]
    models = [request.value_of("--model"), *(str(member(layer, "model")) for layer in layers)]
    if not (provider := next(filter(None, models), "").partition("/")[0]):
        return [r"OPENCODE_\w+", PROVIDER_VARIABLES]
    settings = [member(layer, "provider", provider) for layer in layers]
    return ["OPENCODE_(?:CONFIG|AUTH)_CONTENT", *keys_of_provider(provider, settings)]


def _rearrange(arguments: list[str]) -> list[str]:
    """OpenCode's own screen takes its folder as a plain argument, where `run` has a flag."""
    if arguments[0] == "run":
        return arguments
    parts = _FLAGS.parse(arguments)
    return words_of(part.value if isinstance(part, Flag) and part.name == "--dir" else part for part in parts)


def _awaits_prompt(lines: list[str]) -> bool:
    """Its empty box is three blank rows and then its mode, with a bar on their left and an edge below.

    While a dialog is open the box is still there, but faint.
    """
    edges = [(row, edge) for row, line in enumerate(lines) if (edge := re.search("╹▀+", line))]
    if not edges:
        return False
    bottom, edge = edges[-1]
    upwards = (line[edge.start() : edge.end()] for line in reversed(lines[:bottom]))
    box = [row[1:].strip() for row in itertools.takewhile(lambda row: row.startswith("┃"), upwards)][::-1]
    typed, mode = box[:3], box[3:]  # In a narrow pane the mode takes several rows.
    return bool(mode) and all(mode) and not any(typed) and not mode[0].startswith("Shell")


_FLAGS = FlagTable(
    kept="-m|--model= --agent= --auto --pure --print-logs --log-level= --port= --dir= --standalone --server=",
    headless="--variant= --thinking --attach= -u|--username= --dangerously-skip-permissions",
    ours="--format=",
    one_turn="-c|--continue -s|--session= --fork -f|--file=* --title= --command= --share",
    credentials="-p|--password=",
    subcommands=("run",),
    modes="--auto --dangerously-skip-permissions",
)

AGENT = Agent(
    kind="opencode",
    programs=("opencode", "opencode2"),
    reader=OpenCodeReader,
    event_flags="--format json",
    start_line="run --format json {flags}",
    resume_line="run --format json {flags} --session {session}",
    screen_line="--session {session} {flags}",
    flags=_FLAGS,
    instruct=_instruct,
    variables=rf"(?!OPENCODE_(?:PID|RUN_ID|PROCESS_ROLE)$)OPENCODE_\w+ | {PROVIDER_VARIABLES}",
    local_files="AGENTS.md CLAUDE.md opencode.json opencode.jsonc .opencode",
    logins="$XDG_DATA_HOME/opencode $XDG_CONFIG_HOME/opencode",
    missing_session="session not found",
    # No flag allows one tool. This one approves whatever the operator's rules do not deny.
    allow=lambda attempt, _: ["--agent=build"] if attempt.call.verb == PROPOSE else ["--auto"],
    account_keys=_account_keys,
    on_screen=_on_screen,
    rearrange=_rearrange,
    awaits_prompt=_awaits_prompt,
)
