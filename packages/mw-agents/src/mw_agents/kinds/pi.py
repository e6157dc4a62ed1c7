"""pi, which echoes its prompts, and repeats every message at the end of each step and of the turn."""

import os
import re
from operator import add
from typing import ClassVar

from mw_records import Carried, Json

from ..accounts import PROVIDER_VARIABLES, file_text, json_settings, keys_of_provider, member
from ..agent import Agent, Invocation, Request, Site, Trust, instruct_after_prompt, standing_instruction
from ..events import RUN, Attempt, Notice, Reasoning, Usage
from ..flags import FlagTable
from ..streams.errors import UNEXPLAINED, error_sentence
from ..streams.fields import content_text, diff_lines, figure, first_text, text
from ..streams.reader import OUTPUT_LIMIT
from ..streams.tools import ASK, ToolReader

_NOISE = {
    *("turn_start", "turn_end", "message_start", "tool_execution_update", "auto_retry_end", "entry_appended"),
    *("queue_update", "session_info_changed"),
}


class PiReader(ToolReader):
    verbs: ClassVar = {
        "bash": RUN,
        "read": "Read",
        "write": "Write",
        "edit": "Edit",
        "ls": "List",
        "grep": "Grep",
        "find": "Glob",
        **dict.fromkeys(("ask_question", "ask_user", "question", "questionnaire"), ASK),
    }

    def __init__(self, carried: Carried, folder: str) -> None:
        super().__init__(carried, folder)
        # An error is fatal only if no retry follows it.
        self._pending_error = ""
        self._stop_reason = ""
        self._unreported = Usage()

    @staticmethod
    def recognises(event: Json) -> bool:
        return event["type"] == "session" and event.keys() >= {"id", "cwd"}

    def _read_event(self, kind: str, event: Json) -> None:
        if kind == "message_update":
            if (update := event["assistantMessageEvent"])["type"] == "text_delta":
                self._deltas.append(text(update["delta"]))
        elif kind == "message_end":
            if event["message"]["role"] == "assistant":
                self._assistant(event["message"])
        elif kind == "tool_execution_start":
            self._begin_tool(event["toolCallId"], text(event["toolName"]), event["args"])
        elif kind == "tool_execution_end":
            self._tool_result(self._open_calls.pop(event["toolCallId"]), event)
        elif kind not in _NOISE:
            self._lifecycle(kind, event)

    def _lifecycle(self, kind: str, event: Json) -> None:
        if kind == "session":
            self._enter_session(text(event["id"]))
            self._folder = text(event.get("cwd", self._folder))
        elif kind == "agent_start":
            self.closed_normally = self.has_ended = False
        elif kind in ("compaction_start", "auto_compaction_start"):
            self.has_ended = False
        elif kind == "agent_end":
            self.closed_normally = self.has_ended = self._stop_reason == "stop"
        elif kind == "agent_settled":
            self.was_aborted = self.was_aborted or event.get("aborted") is True
            self.has_ended = True
            self._release_held()
        elif kind == "auto_retry_start":
            cause = error_sentence(event.get("errorMessage"))
            self._events.append(Notice(f"Retrying {event['attempt']:d}/{event['maxAttempts']:d} ({cause})"))
        elif kind in ("compaction_end", "auto_compaction_end"):
            self._events.append(Notice("The conversation was compacted"))
        else:
            self._fold(kind)

    def _release_held(self) -> None:
        if self._pending_error:
            self._fail(self._pending_error)
        super()._release_held()
        if any(self._unreported):
            self._spend(self._unreported)
        self._unreported = Usage()

    def _assistant(self, message: Json) -> None:
        self._deltas.clear()
        self._stop_reason, self.account = text(message["stopReason"]), first_text(message, "provider")
        self.was_aborted = self._stop_reason == "aborted"
        self._pending_error = self.error = ""
        if self._stop_reason == "error":
            self._pending_error = text(message.get("errorMessage") or UNEXPLAINED)
        elif self._stop_reason == "length":
            self._pending_error = OUTPUT_LIMIT
        blocks = message["content"]
        self._events += [
            Reasoning(text(block["thinking"])) for block in blocks if block["type"] == "thinking"
        ]
        self._say("\n\n".join([block["text"] for block in blocks if block["type"] == "text"]))
        if self._stop_reason == "stop":
            self._keep_answer()
        usage = message.get("usage") or {}
        cached = figure(usage, "cacheRead")
        read = figure(usage, "input") + figure(usage, "cacheWrite") + cached
        spent = Usage(read, cached, figure(usage, "output"), 0, figure(usage.get("cost"), "total"))
        self._unreported = Usage._make(map(add, self._unreported, spent))

    def _tool_result(self, attempt: Attempt, event: Json) -> None:
        result, is_command = event["result"], attempt.call.verb == RUN
        output = content_text(result["content"])
        if not event.get("isError"):
            patch = (result.get("details") or {}).get("patch", "") if attempt.call.verb == "Edit" else ""
            self._succeeded(attempt, output, 0 if is_command else None, diff_lines(patch))
        elif is_command and (code := re.search(r"Command exited with code (\d{1,3})$", output[-40:])):
            self._succeeded(attempt, output.removesuffix(code[0]), int(code[1]))
        else:  # pi asks for no approvals, but `--tools` can leave a tool out, and an extension can block one.
            is_withheld = output == f"Tool {attempt.tool} not found"
            self._failed(attempt, output, denied=is_withheld or output == "Tool execution was blocked")


def _own_folder(request: Request) -> str:
    given = request.value_of("--agent-dir") or request.site.environ.get("PI_CODING_AGENT_DIR")
    return os.path.join(request.site.folder, os.path.expanduser(given or f"{request.site.home}/.pi/agent"))


def _account_keys(request: Request, account: str) -> list[str]:
    if not (provider := account or request.value_of("--provider")):
        return [PROVIDER_VARIABLES]
    models = json_settings(file_text(_own_folder(request), "models.json"))
    return keys_of_provider(provider, member(models, "providers", provider))


def _instruct(request: Request) -> Invocation:
    # The flag can be repeated, but giving it at all stops pi from reading the operator's APPEND_SYSTEM.md.
    folders = (f"{request.site.folder}/.pi", _own_folder(request))
    has_file = any(os.path.exists(f"{folder}/APPEND_SYSTEM.md") for folder in folders)
    if has_file and not request.named("--append-system-prompt"):
        return instruct_after_prompt(request)
    return request.with_flags("--append-system-prompt", standing_instruction(request.site))


def _awaits_prompt(lines: list[str]) -> bool:
    """Its input box is one blank row between the last two rules. A dialog takes the box's place.

    herdr may call pi idle while it works, but the upper rule then has the word "Working" in it.
    """
    rules = [row for row, line in enumerate(lines) if re.fullmatch("─{10,}", line)]
    return len(rules) > 1 and lines[rules[-2] + 1 : rules[-1]] == [""]


def _trust(site: Site) -> Trust:
    """The decision for the nearest folder at or above the project counts."""
    home = site.environ.get("PI_CODING_AGENT_DIR") or f"{site.home}/.pi/agent"
    decisions, parts = json_settings(file_text(home, "trust.json")), site.stands_for[0].split("/")
    found = (member(decisions, "/".join(parts[:end]) or "/") for end in range(len(parts), 0, -1))
    return Trust(["--approve"] if next((each for each in found if isinstance(each, bool)), False) else [])


AGENT = Agent(
    kind="pi",
    programs=("pi",),
    reader=PiReader,
    event_flags="--mode json",
    start_line="-p --mode json {flags}",
    resume_line="-p --mode json {flags} --session {session}",
    screen_line="--session {session} {flags}",
    flags=FlagTable(
        kept="""
            --provider= --model= --models= --thinking= --system-prompt= --append-system-prompt=+
            --session-dir= --agent-dir=
            -n|--name= -nt|--no-tools -nbt|--no-builtin-tools -t|--tools= -xt|--exclude-tools=
            -e|--extension=+ -ne|--no-extensions --no-mcp --skill=+ -ns|--no-skills --prompt-template=+
            -np|--no-prompt-templates --theme=+ --use-theme= --no-themes -nc|--no-context-files --verbose
            --tui-mode= -a|--approve -na|--no-approve --offline
        """,
        ours="-p|--print --mode=",
        one_turn="-c|--continue -r|--resume --session= --session-id= --fork=",
        credentials="--api-key=",
        sessionless="--no-session",
    ),
    instruct=_instruct,
    variables=rf"""
        (?!PI_(?:SESSION_\w+|CODING_AGENT|MODEL|PROVIDER|REASONING_LEVEL)$) PI_\w+ | {PROVIDER_VARIABLES}
    """,
    trust=_trust,
    local_files="AGENTS.md AGENTS.override.md CLAUDE.md .pi",
    logins="$HOME/.pi $PI_CODING_AGENT_DIR",
    missing_session="no session found",
    account_keys=_account_keys,
    awaits_prompt=_awaits_prompt,
)
