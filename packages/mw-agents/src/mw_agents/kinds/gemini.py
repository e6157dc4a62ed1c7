"""Gemini CLI."""

import os
import re
import sys
from typing import ClassVar

from mw_records import Carried, Json

from ..accounts import GOOGLE_VARIABLES, file_text, json_settings, member
from ..agent import Agent, Sandbox, Site, Trust, instruct_after_prompt
from ..events import RUN, Attempt, Notice, Usage
from ..flags import FlagTable
from ..sandboxing import lack_on_linux
from ..streams.errors import error_sentence
from ..streams.fields import figure, text
from ..streams.tools import ASK, PROPOSE, TODO, ToolReader

_PYTHON_FILES = (".venv", "pyproject.toml", "requirements.txt")
_BY_A_HOOK = r"Agent execution (?:blocked|stopped)(?: by hook)?:? ?"
_BY_A_GUARD = r"(?i)loop detected|stopping execution|session turns|token limit|max_tokens"


class GeminiReader(ToolReader):
    verbs: ClassVar = {
        "run_shell_command": RUN,
        "read_file": "Read",
        "write_file": "Write",
        "replace": "Edit",
        "list_directory": "List",
        "grep_search": "Grep",
        "glob": "Glob",
        "web_fetch": "Fetch",
        "google_web_search": "Search",
        "invoke_agent": "Agent",
        "write_todos": TODO,
        "ask_user": ASK,
        "exit_plan_mode": PROPOSE,
    }

    def __init__(self, carried: Carried, folder: str) -> None:
        super().__init__(carried, folder)
        self._last_error = ""

    @staticmethod
    def recognises(event: Json) -> bool:
        return event["type"] == "init" and "session_id" in event and "model" in event

    def _read_event(self, kind: str, event: Json) -> None:
        if kind == "message":
            if text(event["role"]) == "assistant":  # The user's message is an echo of the prompt.
                self._deltas.append(text(event["content"]))
                self._last_error = ""
            return
        self._say_deltas()  # Text comes only in pieces, and a message is whole when another event follows.
        if kind == "tool_use":
            self._last_error = ""
            self._begin_tool(event["tool_id"], text(event["tool_name"]), event["parameters"])
        elif kind == "tool_result":
            self._tool_result(self._open_calls.pop(event["tool_id"]), event)
        elif kind == "init":
            self._enter_session(text(event["session_id"]))
            self.closed_normally = self.has_ended = False
        elif kind == "error":
            self._last_error = error_sentence(text(event["message"]))
            self._events.append(Notice(self._last_error))
            if re.match(_BY_A_HOOK, self._last_error):  # The hook may be sending the agent back to work.
                self._keep_answer()
        elif kind == "result":
            self._result(event)
        else:
            self._fold(kind)

    def _tool_result(self, attempt: Attempt, event: Json) -> None:
        output = text(event.get("output") or "")
        # Even a command that failed has this status, and its exit code is not given.
        if event["status"] == "success":
            if attempt.call.verb in (ASK, PROPOSE):  # Headless, Gemini approves its own plan.
                self.asked = None
            self._succeeded(attempt, output)
            return
        error = event.get("error") or {}
        if error.get("type") == "stop_execution":
            self._last_error = f"Agent execution stopped: {error_sentence(error)}"
        # A tool that needs approval is withheld from the model, so calling it finds no such tool.
        is_withheld = error.get("type") == "tool_not_registered" and attempt.tool in self.verbs
        is_denied = is_withheld or error.get("type") == "policy_violation"
        self._failed(attempt, output or error_sentence(error), denied=is_denied)

    def _result(self, event: Json) -> None:
        self.has_ended = True
        if text(event["status"]) == "success":
            self.closed_normally, self.error = True, ""
            # Gemini reports success even if the last thing that happened was that it was stopped.
            if hook := re.match(_BY_A_HOOK, self._last_error):
                self.obstacle = f"a hook stopped the work: {self._last_error[hook.end() :]}"
            elif re.search(_BY_A_GUARD, self._last_error):
                self._fail(self._last_error)
        elif "Cancellation" in str(event.get("error")):
            self.was_aborted = True
        else:
            self._fail(event.get("error") or self._last_error)
        self._release_held()
        names = ("input_tokens", "cached", "output_tokens", "duration_ms")
        self._spend(Usage(*[figure(event.get("stats"), name) for name in names]))


def _sandbox(site: Site) -> Sandbox:
    """No flag turns its sandbox on. The project's settings and the system's can turn it off again."""
    own = f"{_home(site)}/.gemini/settings.json"
    system = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
    others = [
        f"{site.folder}/.gemini/settings.json",
        site.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{system}/settings.json",
    ]
    for path in [own, *(other for other in others if "toolSandboxing" in file_text(other))]:
        if member(json_settings(file_text(path)), "security", "toolSandboxing") is not True:
            return Sandbox(lack=f"its sandbox is off until you set security.toolSandboxing to true in {path}")
    # It hides each link that leads out of the folder, and bwrap cannot mount on one, so no command starts.
    if sys.platform == "linux" and any(os.path.exists(f"{site.folder}/{name}") for name in _PYTHON_FILES):
        return Sandbox(lack="its sandbox runs no command in a folder that has a Python virtual environment")
    lack = lack_on_linux(site, "bwrap")
    return Sandbox([] if lack else ["--approval-mode=yolo"], lack, is_set_elsewhere=True)


def _home(site: Site) -> str:
    return site.environ.get("GEMINI_CLI_HOME") or site.home


def _trust(site: Site) -> Trust:
    """Of the rules for the folders above the project, the longest decides."""
    path = site.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or f"{_home(site)}/.gemini/trustedFolders.json"
    rules = json_settings(file_text(path))
    for folder in sorted(rules, key=len, reverse=True) if isinstance(rules, dict) else ():
        rule = member(rules, folder)
        covered = os.path.realpath(os.path.dirname(folder) if rule == "TRUST_PARENT" else folder)
        if f"{site.stands_for[0]}/".startswith(os.path.join(covered, "")):
            # With `--skip-trust` it would run, but would still ignore the project's own settings.
            is_trusted = rule in ("TRUST_FOLDER", "TRUST_PARENT")
            return Trust(environment={"GEMINI_CLI_TRUST_WORKSPACE": "true"} if is_trusted else {})
    return Trust()


AGENT = Agent(
    kind="gemini",
    programs=("gemini",),
    reader=GeminiReader,
    event_flags="--output-format stream-json",
    start_line="--output-format stream-json {flags}",
    resume_line="--output-format stream-json {flags} --resume {session}",
    screen_line="--resume {session} {flags}",
    flags=FlagTable(
        kept="""
            -d|--debug -m|--model= --skip-trust -s|--sandbox -y|--yolo --approval-mode= --policy=*
            --admin-policy=* --allowed-mcp-server-names=* --allowed-tools=* -e|--extensions=*
            --include-directories=* --screen-reader --raw-output --accept-raw-output-risk
        """,
        ours="-o|--output-format=",
        one_turn="-p|--prompt= -i|--prompt-interactive= -r|--resume=? --session-file= --session-id=",
        sessionless="-w|--worktree=?",
        modes="--approval-mode=default --approval-mode=auto_edit --approval-mode=yolo --yolo",
    ),
    instruct=instruct_after_prompt,
    variables=rf"(?!GEMINI_CLI(?:_IDE_\w+|_NO_RELAUNCH|_IN_SHELL)?$) GEMINI_\w+ | {GOOGLE_VARIABLES}",
    missing_session="invalid session identifier|no previous sessions found",
    forgets_unanswered=True,
    placeholders=".geminiignore .gitignore",
    untrusted_folder=("not running in a trusted directory", "--skip-trust"),
    trust=_trust,
    local_files="GEMINI.md .gemini .geminiignore",
    logins="$HOME/.gemini $GEMINI_CLI_HOME/.gemini",
    # It has no `grant`, because its flags name a whole tool, or a command with any further arguments.
    allow=lambda attempt, _: [f"--allowed-tools={attempt.tool}"],
    sandbox=_sandbox,
    sandbox_since=(0, 72, 0),
)
