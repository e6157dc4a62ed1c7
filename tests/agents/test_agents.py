"""Each agent's command lines, and what a later turn keeps of the first one's."""

import json
import shlex
import tomllib

import pytest

from mw_agents import AGENTS, NotResumableError, Site, agent_named, is_credential
from mw_agents.agent import instruction_files, standing_instruction
from tests.support.privacy import PROMPT, SECRET

INSTRUCTION = standing_instruction(Site("", "", {}))
(INSTRUCTION_FILE,) = instruction_files(Site("", "", {}))
ODD_PROMPT = b'--help "$(x)"\n\xf0\x9f\x8d\xb5 \xff'


@pytest.fixture
def site(tmp_path):
    (tmp_path / "shop").mkdir()
    return Site("agent", str(tmp_path / "shop"), {"HOME": str(tmp_path)})


def shown(arguments):
    """A command line without the standing instruction."""
    kept = [word for word in arguments if "running unattended" not in word]
    return shlex.join(word for word in kept if word not in ("-c", "--append-system-prompt"))


def test_programs_are_known_by_their_last_name():
    found = [agent_named(name) for name in ("/opt/bin/claude", "agent", "cursor-agent", "pi", "pip", "")]
    assert [agent and agent.kind for agent in found] == ["claude", None, "cursor", "pi", None, None]
    assert agent_named("agent", loosely=True).kind == "cursor"


@pytest.mark.parametrize(
    ("kind", "start", "resume", "screen"),
    [
        ("claude", "-p --output-format stream-json --verbose M", "{start} --resume S", "--resume S M"),
        ("codex", "exec M --json -", "exec M --json resume S -", "resume S M --no-daemon"),
        ("cursor", "-p --output-format stream-json M", "{start} --resume S", "--resume S M"),
        ("gemini", "--output-format stream-json M", "{start} --resume S", "--resume S M"),
        ("opencode", "run --format json M", "{start} --session S", "--session S M"),
        ("pi", "-p --mode json M", "{start} --session S", "--session S M"),
        ("qwen", "--output-format stream-json M", "{start} --resume S", "--resume S M"),
    ],
)
def test_the_three_command_lines(site, kind, start, resume, screen):
    agent, flags = AGENTS[kind], ["--model", "m"]
    first, second = agent.start(flags, ODD_PROMPT, site), agent.resume(flags, [], "S", ODD_PROMPT, site)
    lines = [first.arguments, second.arguments, agent.screen(flags, "S", Site("agent", "/", {})).arguments]
    assert [shown(line).replace("--model m", "M") for line in lines] == [
        start,
        resume.format(start=start),
        screen,
    ]
    assert first.stdin.removesuffix(f"\n\n{INSTRUCTION}".encode()) == second.stdin == ODD_PROMPT
    assert "running unattended" in str(first) or INSTRUCTION_FILE in str(first.environment)
    assert agent.reusable_flags([*agent.by_hand("S"), *flags, PROMPT]) == flags


@pytest.mark.parametrize("kind", AGENTS)
def test_a_session_id_cannot_pass_for_a_flag(site, kind):
    with pytest.raises(NotResumableError):
        AGENTS[kind].resume([], [], "--yolo", b"", site)
    assert "--yolo" not in AGENTS[kind].by_hand("--yolo")


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("claude -p PROMPT --verbose --allowedTools Bash Edit -c --session-id 1", "--allowedTools Bash Edit"),
        ("claude -p --allowedTools=Bash PROMPT --max-turns 5", "--allowedTools=Bash --max-turns 5"),
        (
            "claude -p --allowedTools Read 'Bash(git *)' mcp__a__b",
            "--allowedTools Read 'Bash(git *)' mcp__a__b",
        ),
        ("claude -p --add-dir a b -- PROMPT", "--add-dir a b"),
        ("claude -p '- a list' --new --newer=1 --resume old -w tree", "--new --newer=1"),
        ("codex -a never e -mgpt -i a.png b.png --json -c a=1 PROMPT", "-a never -mgpt -c a=1"),
        ("codex exec resume --last -s read-only PROMPT", "-s read-only"),
        ("opencode run fix the dates -f a b --title PROMPT --format json --auto", "--auto"),
        ("gemini --yolo false -p PROMPT -o stream-json -e a b", "--yolo false -e a b"),
        ("qwen --prompt=PROMPT --approval-mode plan", "--approval-mode plan"),
        ("pi -p --mode json -nt @notes.md PROMPT -t read --session x", "-nt -t read"),
        ("cursor-agent -p --force --resume old PROMPT", "--force"),
        ("codex exec -c max_tokens=9 -c 'p.env_key=\"MY_KEY\"'", "-c max_tokens=9 -c 'p.env_key=\"MY_KEY\"'"),
    ],
)
def test_a_later_turn_keeps_the_flags_and_never_the_prompt(line, kept):
    program, *arguments = [word.replace("PROMPT", PROMPT) for word in shlex.split(line)]
    assert shlex.join(agent_named(program).reusable_flags(arguments)) == kept


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("claude -p --allowedTools Bash PROMPT", "--allowedTools cannot be told"),
        ("claude -p --allowedTools Bash PROMPT --verbose", "--allowedTools cannot be told"),
        ("claude -p --debug PROMPT", "--debug cannot be told"),
        ("claude -p --new PROMPT", "--new cannot be told"),
        ("gemini -yp PROMPT", "-yp cannot be told"),
        ("pi -p --api-key abc PROMPT", "--api-key held a credential"),
        ("cursor-agent -p -a abc PROMPT", "--api-key held a credential"),
        (f"codex exec -c key={SECRET} PROMPT", "--config held a credential"),
        ("""claude -p --settings '{"env": {"MY_TOKEN": "abc"}}'""", "--settings held a credential"),
        ("qwen --proxy http://me:abc@proxy.example PROMPT", "--proxy held a credential"),
        ("codex exec --ephemeral PROMPT", "--ephemeral leaves no session"),
    ],
)
def test_what_cannot_be_kept_is_refused_without_being_quoted(line, reason):
    program, *arguments = [word.replace("PROMPT", PROMPT) for word in shlex.split(line)]
    with pytest.raises(NotResumableError, match=reason) as refusal:
        agent_named(program).reusable_flags(arguments)
    assert not any(text in str(refusal.value) for text in (PROMPT, SECRET, "abc"))


def test_flags_that_come_without_a_prompt_are_not_doubted():
    flags = ["--new", "some words", "--add-dir", "a", "b"]
    assert AGENTS["claude"].reusable_flags(flags, may_hold_prompt=False) == flags


def test_an_extra_flag_replaces_the_first_turns_unless_it_can_be_repeated(site):
    first = ["-s", "read-only", "--add-dir", "a", "--search"]
    extra = ["--sandbox=x", "--add-dir", "b", "--json"]
    arguments = AGENTS["codex"].resume(first, extra, "S", b"", site).arguments
    assert shlex.join(arguments) == "--search exec --add-dir a --sandbox=x --add-dir b --json resume S -"


def test_the_agents_own_screen_gets_no_headless_flag():
    assert AGENTS["claude"].screen(
        ["--json-schema", "{}", "--bare"], "S", Site("agent", "/", {})
    ).arguments == [
        "--resume",
        "S",
        "--bare",
    ]
    assert AGENTS["opencode"].screen(["--thinking", "--dir=a"], "S", Site("agent", "/", {})).arguments == [
        "--session",
        "S",
        "a",
    ]


@pytest.mark.parametrize("kind", ["claude", "qwen"])
@pytest.mark.parametrize(
    "flags", [["--append-system-prompt", "Be brief."], ["--append-system-prompt=Be brief."]]
)
def test_our_instruction_joins_the_operators_system_prompt(site, kind, flags):
    arguments = AGENTS[kind].start(flags, b"", site).arguments
    assert arguments[-2:] == ["--append-system-prompt", f"Be brief.\n\n{INSTRUCTION}"]
    assert str(arguments).count("--append-system-prompt") == 1


@pytest.mark.parametrize("value", ['"Be \\"brief\\"."', "'Be \"brief\".'", 'Be "brief".'])
def test_our_instruction_joins_the_operators_in_codexs_flag(site, value):
    arguments = AGENTS["codex"].start(["-c", f"developer_instructions={value}"], b"", site).arguments
    (setting,) = (word for word in arguments if word.startswith("developer_instructions"))
    assert tomllib.loads(setting) == {"developer_instructions": f'Be "brief".\n\n{INSTRUCTION}'}


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("codex", ".codex/config.toml"),
        ("codex", "shop/.codex/config.toml"),
        ("pi", ".pi/agent/APPEND_SYSTEM.md"),
        ("pi", "shop/.pi/APPEND_SYSTEM.md"),
    ],
)
def test_an_instruction_in_the_operators_file_is_not_displaced(site, tmp_path, kind, path):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text('\ufeffdeveloper_instructions = "Be brief."\r\n', encoding="utf-8")
    invocation = AGENTS[kind].start([], b"Fix it", site)
    assert invocation.stdin.decode() == f"Fix it\n\n{INSTRUCTION}"
    assert "unattended" not in str(invocation.arguments)


@pytest.mark.parametrize(("version", "is_2"), [("1.19.5", False), ("opencode v2.2.5", True)])
def test_opencode_2_works_apart_from_its_shared_service(machine, version, is_2):
    script = f'[ "$1" = --version ] && echo {version} || [ "$4" = S ] || echo "Session not found: $4" >&2'
    agent, site = AGENTS["opencode"], Site(str(machine.program("opencode", script)), "/", {})
    flags = ["-m", "a/b", "--agent", "plan", "--auto"]
    assert ("--standalone" in agent.start(flags, b"", site).arguments) == is_2
    assert ("--standalone" in agent.resume(flags, [], "S", b"", site).arguments) == is_2
    assert agent.screen(flags, "S", site).arguments[2:] == (["--auto", "--standalone"] if is_2 else flags)
    assert "--standalone" not in agent.start(["--server=http://localhost"], b"", site).arguments
    if is_2:
        with pytest.raises(NotResumableError, match="no longer has this session"):
            agent.resume(flags, [], "gone", b"", site)


def test_our_instruction_joins_the_operators_opencode_configuration():
    def start(config):
        return AGENTS["opencode"].start(
            [], b"Fix it", Site("/no/opencode", "/", {"OPENCODE_CONFIG_CONTENT": config})
        )

    (joined,) = start('{"model": "m", "instructions": ["mine.md"]}').environment.values()
    assert json.loads(joined) == {"model": "m", "instructions": ["mine.md", INSTRUCTION_FILE]}
    assert list(start(joined).environment.values()) == [joined]
    assert start("{ // A comment\n}")[1:] == ({}, f"Fix it\n\n{INSTRUCTION}".encode())


def test_settings_are_kept_and_credentials_only_named():
    settings = {"ANTHROPIC_MODEL": "m", "CLAUDE_CONFIG_DIR": "/c", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "9"}
    credentials = {
        "ANTHROPIC_API_KEY": "x",
        "ANTHROPIC_BASE_URL": "https://me:abc@proxy.example",
        "ANTHROPIC_CUSTOM_HEADERS": "X: y",
        "CLAUDE_CODE_OAUTH_TOKEN": "x",
    }
    of_a_parent_agent = {"CLAUDE_CODE_SESSION_ID": "1", "CLAUDE_CODE_MESSAGING_TOKEN": "x", "CLAUDECODE": "1"}
    environ = settings | credentials | of_a_parent_agent | {"OPENAI_API_KEY": "x", "EDITOR": "vi"}
    assert AGENTS["claude"].settings_in(environ) == settings
    assert AGENTS["claude"].credentials_in(environ) == list(credentials)


@pytest.mark.parametrize("kind", AGENTS)
def test_variables_of_the_operators_other_work_are_left_alone(kind):
    environ = dict.fromkeys(["AZURE_STORAGE_CONNECTION_STRING", "GOOGLE_MAPS_SIGNATURE", "GITHUB_TOKEN"], "x")
    assert (AGENTS[kind].settings_in(environ), AGENTS[kind].credentials_in(environ)) == ({}, [])


@pytest.mark.parametrize("kind", ["gemini", "opencode", "pi"])
def test_a_providers_variables_are_the_agents_own(kind):
    environ = {"GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_GENERATIVE_AI_API_KEY": "x"}
    assert AGENTS[kind].settings_in(environ) == {"GOOGLE_CLOUD_PROJECT": "p"}
    assert AGENTS[kind].credentials_in(environ) == ["GOOGLE_GENERATIVE_AI_API_KEY"]


@pytest.mark.parametrize(("key", "is_secret"), [("abc", True), ("{env:MY_KEY}", False)])
def test_a_configuration_that_holds_a_key_is_a_credential(key, is_secret):
    environ = {"OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"a": {"options": {"apiKey": key}}}})}
    assert AGENTS["opencode"].credentials_in(environ) == (list(environ) if is_secret else [])
    assert AGENTS["opencode"].settings_in(environ) == ({} if is_secret else environ)


@pytest.mark.parametrize("kind", AGENTS)
def test_in_a_worktree_the_agent_is_told_that_we_commit(site, kind):
    for is_worktree in (False, True):
        invocation = AGENTS[kind].start(
            [], b"Fix it", site._replace(worktree="/w" * is_worktree, stands_for=("/p",))
        )
        is_told = "committed for you" in str(invocation) or "worktree_instruction.md" in str(invocation)
        assert is_told == is_worktree


@pytest.mark.parametrize(
    ("kind", "base", "given", "merged"),
    [
        ("claude", "--model a --allowedTools A", "--model=b --allowedTools B", "--allowedTools A {}"),
        ("claude", "--allowedTools=A --bare", "--allowedTools=A", "--bare {}"),
        ("claude", "--dangerously-skip-permissions --bare", "--permission-mode plan", "--bare {}"),
        ("claude", "--permission-mode plan", "--dangerously-skip-permissions", "{}"),
        ("codex", "--yolo -m a", "-s read-only", "-m a {}"),
        ("codex", "--full-auto -c a=1", "--yolo -c b=2", "-c a=1 {}"),
        ("gemini", "-y", "--approval-mode plan", "{}"),
        ("qwen", "--approval-mode plan", "-y", "{}"),
        ("cursor", "--force", "--model a", "--force {}"),
    ],
)
def test_given_flags_replace_or_add(kind, base, given, merged):
    assert AGENTS[kind].with_flags(base.split(), given.split()) == merged.format(given).split()


def test_a_credential_is_told_from_a_setting_anywhere_in_the_environment():
    credentials = """
        DATABASE_URL=postgres://me:pw@db/shop REDIS_URL=redis://:pw@cache DB=mysql://me:a/b@db GITHUB_TOKEN=x
        PGPASSWORD=x MYSQL_PWD=x GH_PAT=x AWS_SECRET_ACCESS_KEY=/x npm_config__authToken=x SENTRY_DSN=x
        SLACK_WEBHOOK_URL=x JAVA_OPTS=-Ddb.password=x DB=me:pw@tcp(db) DB=Server=a;Pwd=b SECRET_KEY_BASE=x
    """
    settings = """
        DATABASE_URL=postgres://me@db:5432/shop SSH_AUTH_SOCK=/a KUBECONFIG=/a PWD=/a OLDPWD=/a GIT_ASKPASS=/a
        PATH=/sk-experiments-1/bin:/bin PASSWORD_STORE_DIR=/a TOKENIZERS_PARALLELISM=false XAUTHORITY=/a
        GIT_AUTHOR_NAME=a AWS_SHARED_CREDENTIALS_FILE=/a NO_PROXY=a,b PGPASSFILE=/a GIT_CONFIG_KEY_0=a.b
    """
    found = [each for each in (credentials + settings).split() if is_credential(*each.split("=", 1))]
    assert found == credentials.split()


GATEWAY = 'model_provider = "gw"\n[model_providers.gw]\nenv_key = "GW"\n[model_providers.b]\nenv_key = "B"'
OWN_KEY = '{"providers": {"gw": {"apiKey": "$GW"}, "b": {"apiKey": "$B"}}}'


@pytest.mark.parametrize(
    ("kind", "flags", "account", "files", "names"),
    [
        ("claude", "", "ANTHROPIC_API_KEY", {}, "ANTHROPIC_API_KEY"),
        ("claude", "", "none", {}, ""),
        ("pi", "", "anthropic", {}, "ANTHROPIC_API_KEY"),
        ("pi", "", "openai", {}, "OPENAI_API_KEY"),
        ("pi", "", "amazon-bedrock", {}, "AWS_SECRET_ACCESS_KEY"),
        ("pi", "", "gw", {".pi/agent/models.json": OWN_KEY}, "GW"),
        ("pi", "", "", {}, "ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY OPENAI_API_KEY"),
        ("codex", "", "", {}, "OPENAI_API_KEY"),
        ("codex", "", "", {".codex/config.toml": GATEWAY}, "GW"),
        ("codex", "-c model_provider=b", "", {".codex/config.toml": GATEWAY}, "B"),
        ("opencode", "-m openai/a", "", {}, "OPENAI_API_KEY"),
        ("opencode", "", "", {"shop/opencode.jsonc": '{\n// Mine\n"model": "local/a",\n}'}, ""),
        ("qwen", "--auth-type anthropic", "", {}, "ANTHROPIC_API_KEY"),
        ("gemini", "", "", {}, ""),
    ],
)
def test_only_the_keys_of_the_account_in_use_are_needed(site, tmp_path, kind, flags, account, files, names):
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    keys = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "GW", "B")
    site.environ.update(dict.fromkeys(keys, "x"))
    assert AGENTS[kind].account_variables(site, flags.split(), account) == names.split()


def test_claude_on_a_cloud_needs_that_clouds_keys(site):
    site.environ.update(CLAUDE_CODE_USE_BEDROCK="1", AWS_SESSION_TOKEN="x", ANTHROPIC_API_KEY="x")
    assert AGENTS["claude"].account_variables(site, [], "none") == ["AWS_SESSION_TOKEN"]


def test_claudes_screen_gets_the_text_of_an_agents_file(site, tmp_path):
    (tmp_path / "shop/team.json").write_text('{"a": {}}')
    for value in ("team.json", '{"a": {}}'):
        assert AGENTS["claude"].screen(["--agents", value], "S", site).arguments[2:] == [
            "--agents",
            '{"a": {}}',
        ]
