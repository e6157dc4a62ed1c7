"""The flags that let an agent work unasked are given only where its own sandbox would hold it."""

import json
import sys

import pytest

from mw_agents import AGENTS, Site

GEMINI_ON = {".gemini/settings.json": {"security": {"toolSandboxing": True}}}
GEMINI_OFF = {"security": {"toolSandboxing": False}}
POLICY = {"tools": {"executionSandbox": {"filesystem": "workspace-write", "network": "closed"}}}


@pytest.fixture
def sandbox_of(machine, monkeypatch):
    def sandbox_of(kind, programs="bwrap socat", files=(), platform="linux"):
        monkeypatch.setattr(sys, "platform", platform)
        for program in programs.split():
            machine.program(program, "")
        for name, content in dict(files).items():
            machine.write(name, json.dumps(content))
        environ = {"HOME": str(machine.home), "PATH": f"{machine.home}/bin"}
        try:
            return AGENTS[kind].sandbox(Site(kind, str(machine.folder), environ))
        finally:
            monkeypatch.undo()

    return sandbox_of


@pytest.mark.parametrize(
    ("kind", "options", "lack"),
    [
        ("claude", {"programs": ""}, "install bubblewrap and socat"),
        ("claude", {"programs": "bwrap"}, "install socat"),
        ("gemini", {}, "security.toolSandboxing"),
        ("gemini", {"files": GEMINI_ON, "programs": ""}, "install bubblewrap"),
        ("gemini", {"files": GEMINI_ON | {"shop/.gemini/settings.json": GEMINI_OFF}}, "shop/.gemini"),
        ("gemini", {"files": GEMINI_ON | {"shop/pyproject.toml": ""}}, "virtual environment"),
        ("qwen", {}, "tools.executionSandbox"),
        ("qwen", {"files": {"shop/.qwen/settings.json": POLICY}}, "tools.executionSandbox"),
        ("qwen", {"files": {".qwen/settings.json": POLICY}, "programs": ""}, "install bubblewrap"),
        ("qwen", {"files": {".qwen/settings.json": POLICY}, "platform": "darwin"}, "only on Linux"),
        ("opencode", {}, "no sandbox"),
    ],
)
def test_without_its_sandbox_an_agent_gets_no_flags(sandbox_of, kind, options, lack):
    sandbox = sandbox_of(kind, **options)
    assert not sandbox.flags
    assert lack in sandbox.lack


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("claude", {}),
        ("claude", {"programs": "", "platform": "darwin"}),
        ("codex", {"programs": ""}),
        ("gemini", {"files": GEMINI_ON}),
        ("qwen", {"files": {".qwen/settings.json": POLICY}}),
    ],
)
def test_a_reply_and_the_agents_own_screen_keep_every_flag(sandbox_of, kind, options):
    flags, lack, *_ = sandbox_of(kind, **options)
    assert (bool(flags), lack) == (True, "")
    assert AGENTS[kind].reusable_flags(flags) == flags
    assert set(flags) <= set(AGENTS[kind].screen(flags, "s1", Site(kind, "/", {})).arguments)


def test_claude_may_run_any_command_only_if_none_is_let_out_of_its_sandbox(sandbox_of):
    whole = sandbox_of("claude")
    assert ('"allow":["Bash"]' in whole.flags[1], whole.is_set_elsewhere) == (True, True)
    open = sandbox_of("claude", files={".claude/settings.json": {"sandbox": {"excludedCommands": ["make"]}}})
    assert ('Bash"]' in open.flags[1], "excludedCommands" in open.lack) == (False, True)


def test_only_our_caches_and_those_of_installed_tools_are_writable(sandbox_of, machine):
    flags = sandbox_of("codex", programs="go").flags
    folders = [machine.home / ".local/share/mw-herdr/caches", machine.home / "go/pkg"]
    assert [flag for flag in flags if "--add-dir" in flag] == [f"--add-dir={folder}" for folder in folders]
    assert all(folder.is_dir() for folder in folders)
    assert f'--config=shell_environment_policy.set.UV_CACHE_DIR="{folders[0]}/uv"' in flags
