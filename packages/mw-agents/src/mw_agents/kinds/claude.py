"""Claude Code."""

import re
import sys
from typing import ClassVar

import orjson

from mw_records import Json

from ..accounts import AWS_KEYS, file_text, json_settings, member
from ..agent import Agent, Invocation, Request, Sandbox, Site, instruct_in_system_prompt
from ..events import RUN, Attempt
from ..flags import Flag, FlagTable, words_of
from ..rules import exact_command, exact_path
from ..sandboxing import lack_on_linux, writable_caches
from ..streams.fields import content_text, file_path, text
from ..streams.messages import MessagesReader
from ..streams.tools import ASK, PROPOSE, TODO


class ClaudeReader(MessagesReader):
    verbs: ClassVar = {
        "Bash": RUN,
        "Read": "Read",
        "Write": "Write",
        **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit"), "Edit"),
        "Task": "Agent",
        "WebFetch": "Fetch",
        "WebSearch": "Search",
        "TodoWrite": TODO,
        "AskUserQuestion": ASK,
        "ExitPlanMode": PROPOSE,
    }

    @staticmethod
    def recognises(event: Json) -> bool:
        if event["type"] == "result":  # With `--output-format json`, the result is the only event.
            return "session_id" in event and ("num_turns" in event or "total_cost_usd" in event)
        if event["type"] != "system" or "session_id" not in event or "qwen_code_version" in event:
            return False
        # Cursor's first event has `apiKeySource` too, but it lists no tools or servers.
        is_cursors = "apiKeySource" in event and not event.keys() & {"tools", "mcp_servers"}
        return not is_cursors and event.get("subtype") in ("init", "hook_started", "hook_response")

    def _returned(self, attempt: Attempt, output: str, details: Json) -> None:
        verb = attempt.call.verb
        if verb == RUN:
            if output.startswith("<persisted-output>"):
                output = f"{text(details.get('stdout', output)).rstrip()}\n… the rest was saved to a file"
            self._succeeded(attempt, output, None if "backgroundTaskId" in details else 0)
        elif verb == "Agent":
            self._succeeded(attempt, content_text(details.get("content", output)))
        else:
            hunks = details.get("structuredPatch") or ()
            diff = [text(line) for hunk in hunks for line in ("@@", *hunk["lines"])]
            self._succeeded(attempt, output, diff=diff[1:])

    def _failed_command(self, output: str) -> tuple[str, int] | None:
        code = re.match(r"Exit code (\d{1,3})(?:\n|\Z)", output)
        return (output[code.end() :], int(code[1])) if code else None


def _allow(attempt: Attempt, _: list[Flag]) -> list[str]:
    if attempt.call.verb == PROPOSE:
        return ["--permission-mode=acceptEdits"]
    return [f"--allowedTools={attempt.tool}"]


def _grant(attempts: list[Attempt], flags: list[Flag]) -> list[str]:
    rules = list(filter(None, map(_rule_for, attempts)))
    # `--allowedTools` is split at a space or comma after any `)`, so such a rule has to go in the settings.
    awkward = [rule for rule in rules if re.search(r"\)[^(]*[ ,]", rule)]
    granted = [f"--allowedTools={rule}" for rule in rules if rule not in awkward]
    return [*granted, *_settings_allowing(awkward, [])] if _settings_allowing(awkward, flags) else granted


def _join_grant(granted: list[Flag], lasting: list[Flag]) -> list[str]:
    """Claude reads only its last `--settings`, so a grant's has to hold all that the task's did."""
    settings = [flag for flag in granted if flag.name == "--settings"]
    rules = [rule for flag in settings for rule in orjson.loads(flag.value)["permissions"]["allow"]]
    return [*words_of(flag for flag in granted if flag not in settings), *_settings_allowing(rules, lasting)]


def _settings_allowing(rules: list[str], flags: list[Flag]) -> list[str]:
    """The `--settings` among `flags` with the rules added, or nothing if it can gain none."""
    try:
        settings = orjson.loads(next((flag.value for flag in flags[::-1] if flag.name == "--settings"), "{}"))
        allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
        allowed += (added := [rule for rule in rules if rule not in allowed])
    except (ValueError, TypeError, AttributeError):  # The operator's settings are a file, which must stay.
        return []
    return [f"--settings={orjson.dumps(settings).decode()}"] if added else []


def _rule_for(attempt: Attempt) -> str:
    """The rule for any other tool could name only the whole tool, or a whole domain."""
    verb = attempt.call.verb
    if verb == RUN:
        tool, content = "Bash", exact_command(attempt.call.subject)
    elif verb in ("Read", "Write", "Edit"):
        tool, content = "Read" if verb == "Read" else "Edit", exact_path(file_path(attempt.arguments))
    else:
        return ""
    return content and tool + "(" + re.sub(r"[\\()]", r"\\\g<0>", content) + ")"


def _sandbox(site: Site) -> Sandbox:
    if lack := lack_on_linux(site, "bwrap", "socat"):
        return Sandbox(lack=lack)
    caches = writable_caches(site)
    sandbox = {
        "enabled": True,
        "autoAllowBashIfSandboxed": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "filesystem": {"allowWrite": caches.folders},
        "network": {"allowLocalBinding": True},
    }
    # Even in its sandbox it asks about a loop or `find -exec`. The rule that allows those is in the same
    # flag as the sandbox, so that whatever replaces the one replaces the other.
    gap = _gap_in_sandbox(site)
    allowed = {} if gap else {"permissions": {"allow": ["Bash"]}}
    settings = orjson.dumps({"sandbox": sandbox, **allowed, "env": caches.variables}).decode()
    reach = "run commands that write only its own folder and build caches, and reach only allowed hosts"
    return Sandbox(["--permission-mode=acceptEdits", f"--settings={settings}"], gap, not gap, reach)


def _gap_in_sandbox(site: Site) -> str:
    """No flag takes a command off this list, and with a rule for Bash it would run outside unasked."""
    managed = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
    for path in (
        f"{site.environ.get('CLAUDE_CONFIG_DIR') or f'{site.home}/.claude'}/settings.json",
        f"{site.folder}/.claude/settings.local.json",
        f"{managed}/managed-settings.json",
    ):
        if member(json_settings(file_text(path)), "sandbox", "excludedCommands"):
            return f"sandbox.excludedCommands in {path} lets commands out of its sandbox"
    return ""


def _account_keys(request: Request, account: str) -> list[str]:
    clouds = {"BEDROCK": AWS_KEYS, "VERTEX": "GOOGLE_APPLICATION_CREDENTIALS", "FOUNDRY": r"\w+_FOUNDRY_\w+"}
    for cloud, keys in clouds.items():
        if request.site.environ.get(f"CLAUDE_CODE_USE_{cloud}", "").lower() not in ("", "0", "false"):
            return [f"(?:{keys})"]
    key = ["ANTHROPIC_API_KEY"] if account in ("", "ANTHROPIC_API_KEY") else []
    return [*key, "ANTHROPIC_(?:AUTH_TOKEN|CUSTOM_HEADERS|BASE_URL)", "CLAUDE_CODE_OAUTH_TOKEN"]


def _on_screen(request: Request) -> Invocation:
    """Only a headless Claude takes a file for `--agents`, so its screen is given the file's text."""
    value = request.value_of("--agents")
    if not value or value.lstrip().startswith("{"):
        return request.with_flags()
    agents = file_text(request.site.folder, value)
    return request.with_flags(*(["--agents", agents] if agents else []), instead_of=request.named("--agents"))


def _awaits_prompt(lines: list[str]) -> bool:
    empty_box = r"""(?mx)
        ^ ─+ (?: [ ][^@\n]+[ ]─+ )? \n   # The upper rule may name the session. An @ names a subagent in view.
        ❯ \n
        ─+ \n
        (?P<footer> (?:(?:[ ].*)?\n)* ) \Z   # The status line and the hints are indented, unlike a dialog.
    """  # noqa: RUF001
    box = re.search(empty_box, "\n".join(lines) + "\n")
    menu = r"(?im)\b(esc|enter) to\b|search prompts|for commands|^ *❯ \d+\. "  # noqa: RUF001
    return box is not None and not re.search(menu, box["footer"])


AGENT = Agent(
    kind="claude",
    programs=("claude",),
    reader=ClaudeReader,
    event_flags="--output-format stream-json --verbose",
    start_line="-p --output-format stream-json --verbose {flags}",
    resume_line="-p --output-format stream-json --verbose {flags} --resume {session}",
    screen_line="--resume {session} {flags}",
    flags=FlagTable(
        kept="""
            --add-dir=* --agent= --agents= --allow-account-switch --allow-dangerously-skip-permissions
            --allowed-tools|--allowedTools=* --disallowed-tools|--disallowedTools=* --tools=*
            --append-system-prompt= --append-system-prompt-file= --system-prompt= --system-prompt-file=
            --system-prompt-snapshot= --exclude-dynamic-system-prompt-sections --autocompact=
            --ax-screen-reader
            --bare --betas=* --brief --chrome --no-chrome --dangerously-skip-permissions -d|--debug=?
            --debug-file= --disable-slash-commands --effort= --ide --max-thinking-tokens= --mcp-config=*
            --model= -n|--name= --permission-mode= --plugin-dir=+ --plugin-url=+ --restricted --safe-mode
            --setting-sources= --settings= --strict-mcp-config
        """,
        headless="""
            --fallback-model= --forward-subagent-text --include-hook-events --include-partial-messages
            --json-schema= --max-budget-usd= --max-turns= --permission-prompts= --permission-prompt-tool=
            --prompt-suggestions=?
        """,
        ours="-p|--print --output-format= --verbose --input-format= --replay-user-messages",
        # A resumed session goes back into its worktree by itself.
        one_turn="""
            -c|--continue -r|--resume=? --session-id= --fork-session --from-pr=? --teleport=? --file=*
            -w|--worktree=? --tmux
        """,
        sessionless="--no-session-persistence --cloud=? --environment= --bg|--background",
        modes="""
            --permission-mode=plan --permission-mode=default --permission-mode=acceptEdits
            --permission-mode=auto --permission-mode=bypassPermissions --dangerously-skip-permissions
        """,
    ),
    instruct=instruct_in_system_prompt,
    variables=r"""
        (?!CLAUDE_(?:CODE_(?:ENTRYPOINT|EXECPATH|SSE_PORT|SESSION|CHILD|MESSAGING|PERSONS|STARTER)
            |PID|PROJECT_DIR|ENV_FILE|EFFORT))
        (?:ANTHROPIC|CLAUDE)_\w+ | MCP_(?:TOOL_)?TIMEOUT | MAX_THINKING_TOKENS | BASH_\w+_TIMEOUT_MS
        | AWS_(?:PROFILE|REGION|BEARER_TOKEN_BEDROCK) | CLOUD_ML_REGION
    """,
    # Its own worktrees are in `.claude` too, so that folder is not copied whole.
    local_files="""
        CLAUDE.md CLAUDE.local.md .mcp.json .claude/CLAUDE.md .claude/settings.json
        .claude/settings.local.json .claude/agents .claude/commands .claude/hooks .claude/rules .claude/skills
    """,
    logins="$HOME/.claude $HOME/.claude.json $CLAUDE_CONFIG_DIR",
    missing_session="no conversation found",
    allow=_allow,
    grant=_grant,
    join_grant=_join_grant,
    sandbox=_sandbox,
    sandbox_since=(2, 1, 110),
    account_keys=_account_keys,
    on_screen=_on_screen,
    awaits_prompt=_awaits_prompt,
)
