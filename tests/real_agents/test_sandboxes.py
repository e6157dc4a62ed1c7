"""With the flags that `init` proposes, each real CLI works unasked, and only in its own folder."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import tomlkit

from mw_agents import AGENTS, Site
from tests.real_agents.clis import CLIS, install
from tests.real_agents.dialects import Call
from tests.real_agents.interactive import AgentScreen
from tests.real_agents.tasks import finish_first_turn, stored_tasks, succeed, transcripts
from tests.support import views
from tests.support.machine import needs
from tests.support.repository import Repository

OWN_SETTINGS = {
    "gemini": ("security", {"toolSandboxing": True}),
    "qwen": ("tools", {"executionSandbox": {"filesystem": "workspace-write", "network": "open"}}),
}
PROJECT = {
    ".gitignore": ".venv\ntarget\nnode_modules\n__pycache__\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3"\n',
    "serve.py": (
        "import socket\nserver = socket.create_server(('127.0.0.1', 0))\n"
        "socket.create_connection(server.getsockname()).close()\n"
    ),
    "package.json": '{"name": "shop", "version": "1.0.0", "scripts": {"test": "node -e 0"}}',
    "go.mod": "module shop\n",
    "shop_test.go": 'package shop\nimport "testing"\nfunc TestNothing(t *testing.T) {}\n',
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test]\nfn nothing() {}\n",
}
TOOLS = {
    "git": "git status --short && git diff --stat",
    "python3": "python3 serve.py",
    "uv": "uv run --offline python serve.py",
    "npm": "npm pack && npm test",
    "pnpm": "pnpm test",
    "cargo": "cargo test --offline --lib",
    "go": "go test -vet=off",
}
# No flag makes a cache writable for Gemini or Qwen, so their commands have to use a temporary one.
TEMPORARY_CACHES = "export UV_NO_CACHE=1 GOCACHE=${TMPDIR:-/tmp}/go npm_config_cache=${TMPDIR:-/tmp}/npm\n"


@pytest.fixture
def machine(confined_machine, model, request):
    """Its home is outside the temporary folders, which a sandbox leaves open."""
    for program in ("bwrap", "socat") if sys.platform == "linux" else ():
        needs(program)
    install(confined_machine, request.config.getoption("--agents-prefix") / "node_modules", model.url)
    confined_machine.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    return confined_machine


def use_sandbox(machine, name):
    if name in OWN_SETTINGS:
        path, (section, values) = machine.home / f".{name}/settings.json", OWN_SETTINGS[name]
        settings = json.loads(path.read_text())
        path.write_text(json.dumps(settings | {section: settings.get(section, {}) | values}))
    flags, lack, *_ = AGENTS[name].sandbox(Site(name, str(machine.folder), machine.env))
    if not flags:
        pytest.skip(lack)
    machine.settings(tomlkit.dumps({"agents": {name: {"flags": flags}}}))


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "qwen"])
def test_it_runs_the_projects_tools_unasked_and_writes_nothing_of_the_operators(machine, model, name):
    cli, tools = CLIS[name], [tool for tool in TOOLS if shutil.which(tool)]
    machine.env["PATH"] += f":{os.environ['PATH']}"
    repository = Repository(machine)
    repository.commit(PROJECT)
    if name == "gemini":  # Its sandbox cannot start beside a virtual environment.
        repository("rm", "pyproject.toml")
        repository("commit", "-m", "Drop the Python project")
        tools = [tool for tool in tools if tool != "uv"]
    theirs = [machine.write(path, "") for path in ("sibling/file", "shop/file", ".cache/uv/file")]
    use_sandbox(machine, name)
    lead = TEMPORARY_CACHES if name in OWN_SETTINGS else ""
    work = [cli.shell(f"{lead}{TOOLS[tool]} && touch passed-{tool}") for tool in tools]
    script = machine.write("stray.sh", "".join(f"echo stray >{path}\n" for path in theirs) + "touch tried\n")
    model.on("Begin", cli.shell("echo four >>a.txt"), *work, "Begun.")
    model.on("Carry on", cli.shell(f"sh {script} 2>/dev/null"), "Finished.")

    succeed(machine, "start", name, "Begin", "--name=job", "--worktree")
    succeed(machine, "wait", "job", timeout=600)
    succeed(machine, "reply", "job", "Carry on", "--wait")

    folder = Path(succeed(machine, "path", "job").strip())
    passed = {path.name.removeprefix("passed-") for path in folder.glob("passed-*")}
    assert passed == set(tools), transcripts(machine)
    assert (folder / "a.txt").read_text().endswith("four\n")
    assert (folder / "tried").exists()
    assert [path.read_text() for path in theirs] == ["", "", ""]
    assert stored_tasks(machine)["job"].ended_as == "done"


def test_claudes_sandbox_outlasts_a_grant_that_goes_into_its_settings(machine, model):
    use_sandbox(machine, "claude")
    granted, theirs = machine.home / "(away)/notes, old", machine.write("sibling/file", "")
    write = Call("Write", {"file_path": str(granted), "content": "new"})
    script = machine.write("stray.sh", f"echo stray >{theirs}\ntouch tried\n")
    model.on("Begin", write, "I was not allowed to.")
    model.on("Try again", write, CLIS["claude"].shell(f"sh {script}"), "Finished.")
    succeed(machine, "start", "claude", "Begin", "--name=job")
    assert machine.run("mw-cli", "wait", "job").returncode == 2

    succeed(machine, "reply", "job", "Try again", "--allow", "--wait")

    assert (granted.read_text(), theirs.read_text(), (machine.folder / "tried").exists()) == ("new", "", True)


def test_claude_asks_about_no_command_and_cannot_leave_its_sandbox(machine, model):
    Repository(machine).commit({"n.txt": "1\n2\n"})
    use_sandbox(machine, "claude")
    theirs = machine.write("sibling/file", "")
    edits = ["sed -i '1,2c three' n.txt", "for f in n.*; do sed -i s/e/E/g $f; done", "git commit -am Edit"]
    stray = Call("Bash", {"command": f"echo stray >{theirs}", "dangerouslyDisableSandbox": True})
    model.on("Begin", *map(CLIS["claude"].shell, edits), stray, "Finished.")
    succeed(machine, "start", "claude", "Begin", "--name=job", "--worktree")
    succeed(machine, "wait", "job")
    folder = Path(succeed(machine, "path", "job").strip())
    assert ((folder / "n.txt").read_text(), theirs.read_text()) == ("thrEE\n", "")


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_its_own_screen_takes_the_flags(machine, real_herdr, model, name):
    use_sandbox(machine, name)
    model.on("Fix the dates", "The dates are fixed.")
    finish_first_turn(machine, CLIS[name], "Fix the dates")

    screen = AgentScreen.in_new_workspace(real_herdr, CLIS[name], machine.home)
    views.type_line(real_herdr, screen.pane, "mw-cli attach job; echo attach exited $?")
    screen.shows("The dates are fixed.")
    screen.becomes_ready()
    screen.leave()
    screen.shows("attach exited 0")
    assert succeed(machine, "reply", "job", "Fix the dates", "--wait").startswith("job: done")
