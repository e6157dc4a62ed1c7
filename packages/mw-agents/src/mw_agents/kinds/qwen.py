"""Qwen Code, which prints Claude's events and has tools named like Gemini's."""

import re
import sys
from typing import ClassVar

from mw_records import Json

from ..accounts import file_text, json_settings, keys_of_provider, member
from ..agent import Agent, Request, Sandbox, Site, instruct_in_system_prompt
from ..events import RUN, Attempt, Usage
from ..flags import Flag, FlagTable
from ..rules import exact_path
from ..sandboxing import lack_on_linux
from ..streams.fields import figure, file_path
from ..streams.messages import MessagesReader
from ..streams.tools import ASK, PROPOSE, TODO

_TOKEN_COUNTS = ("input_tokens", "cache_read_input_tokens", "output_tokens")
_FILE_TOOLS = {"Read": ("read_file",), "Write": ("edit", "write_file"), "Edit": ("edit",)}
_COMMAND_REPORT = r"(?s)\nOutput: (.*)\nError: [^\n]*\nExit Code: (\d{1,3})\n"


class QwenReader(MessagesReader):
    verbs: ClassVar = {
        "run_shell_command": RUN,
        "read_file": "Read",
        "write_file": "Write",
        "edit": "Edit",
        "list_directory": "List",
        "grep_search": "Grep",
        "glob": "Glob",
        "web_fetch": "Fetch",
        "web_search": "Search",
        **dict.fromkeys(("agent", "task"), "Agent"),
        "todo_write": TODO,
        "ask_user_question": ASK,
        "exit_plan_mode": PROPOSE,
    }

    @staticmethod
    def recognises(event: Json) -> bool:
        return event["type"] == "system" and "qwen_code_version" in event

    def _returned(self, attempt: Attempt, output: str, details: Json) -> None:
        self._succeeded(attempt, output, 0 if attempt.call.verb == RUN else None)

    def _failed_command(self, output: str) -> tuple[str, int] | None:
        start = output.find("\nOutput: ")
        report = re.compile(_COMMAND_REPORT).match(output, start) if start >= 0 else None
        return (report[1].removeprefix("(empty)"), int(report[2])) if report else None

    def _usage(self, event: Json) -> Usage:
        """Qwen counts tokens from the start of the session, with the cached ones among those of the input."""
        tokens = [self._share_of(name, figure(event.get("usage"), name)) for name in _TOKEN_COUNTS]
        return Usage(*tokens)._replace(millis=figure(event, "duration_ms"))


def _allow(attempt: Attempt, _: list[Flag]) -> list[str]:
    """Qwen judges `write_file`, and a command that writes a file, by its rule for edits."""
    verb = attempt.call.verb
    by_name = [] if verb in ("Write", "Edit", PROPOSE) else [f"--allowed-tools={attempt.tool}"]
    return [*by_name, "--approval-mode=auto-edit"] if verb == RUN or not by_name else by_name


def _grant(attempts: list[Attempt], _: list[Flag]) -> list[str]:
    """Only a file gets a rule, as a command's would allow any further arguments. A comma splits a rule."""
    return [
        f"--allowed-tools={tool}({path})"
        for attempt in attempts
        for tool in _FILE_TOOLS.get(attempt.call.verb, ())
        if (path := exact_path(file_path(attempt.arguments))) and "," not in path
    ]


def _sandbox(site: Site) -> Sandbox:
    """No flag turns its sandbox on, and a project's settings can turn it neither on nor off."""
    if sys.platform != "linux":
        return Sandbox(lack="its sandbox for tools works only on Linux")
    path = f"{site.environ.get('QWEN_HOME') or f'{site.home}/.qwen'}/settings.json"
    policy = member(json_settings(file_text(path)), "tools", "executionSandbox")
    if member(policy, "filesystem") != "workspace-write" or not member(policy, "network"):
        wanted = '{"filesystem": "workspace-write", "network": "open"}'
        return Sandbox(lack=f"its sandbox needs you to set tools.executionSandbox to {wanted} in {path}")
    lack = lack_on_linux(site, "bwrap")
    return Sandbox([] if lack else ["--approval-mode=yolo"], lack, is_set_elsewhere=True)


def _account_keys(request: Request, _: str) -> list[str]:
    settings = "".join(
        file_text(each, ".qwen/settings.json") for each in (request.site.folder, request.site.home)
    )
    chosen = re.search(r'"selectedType"\s*:\s*"([\w-]+)', settings)
    provider = request.value_of("--auth-type") or (chosen[1] if chosen else "openai")
    return [r"(?:DASHSCOPE|BAILIAN)_\w+", *keys_of_provider(provider, settings)]


AGENT = Agent(
    kind="qwen",
    programs=("qwen",),
    reader=QwenReader,
    event_flags="--output-format stream-json",
    start_line="--output-format stream-json {flags}",
    resume_line="--output-format stream-json {flags} --resume {session}",
    screen_line="--resume {session} {flags}",
    flags=FlagTable(
        kept="""
            -m|--model= --fallback-model=* --system-prompt= --append-system-prompt= --output-style=
            -s|--sandbox --sandbox-image= -y|--yolo --approval-mode= --allowed-tools=* --core-tools=*
            --exclude-tools=* --allowed-mcp-server-names=* --mcp-config= -e|--extensions=*
            --add-dir|--include-directories=* --auth-type= --openai-base-url= --openai-logging
            --openai-logging-dir= --proxy= --insecure -d|--debug --bare --safe-mode --chat-recording
            --experimental-lsp --channel= --screen-reader --max-session-turns= --max-subagent-depth=
            --disabled-slash-commands=* --telemetry --telemetry-target= --telemetry-otlp-endpoint=
            --telemetry-otlp-protocol= --telemetry-log-prompts --telemetry-outfile=
        """,
        headless="--include-partial-messages --json-schema= --max-wall-time= --max-tool-calls=",
        ours="-o|--output-format= --input-format=",
        one_turn="""
            -p|--prompt= -i|--prompt-interactive= -c|--continue -r|--resume=? --session-id= --fork-session
            --json-fd= --json-file= --input-file=
        """,
        credentials="--openai-api-key=",
        sessionless="--worktree=? --no-chat-recording",
        modes="--approval-mode=auto-edit --approval-mode=auto --approval-mode=yolo --yolo",
    ),
    instruct=instruct_in_system_prompt,
    variables=r"QWEN_(?!CODE)\w+ | QWEN_CODE_(?:SYSTEM|SUPPRESS|MAX)\w+ | (?:OPENAI|DASHSCOPE|BAILIAN)_\w+",
    local_files="""
        QWEN.md AGENTS.md .qwenignore .qwen/settings.json .qwen/QWEN.local.md .qwen/agents .qwen/skills
    """,
    logins="$HOME/.qwen",
    missing_session="no saved session found",
    allow=_allow,
    grant=_grant,
    sandbox=_sandbox,
    sandbox_since=(0, 24, 4),
    account_keys=_account_keys,
)
