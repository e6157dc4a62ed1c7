"""Setups and checks are confined. The home is outside the temporary folders, which they may write."""

import socket
import sys
from pathlib import Path

import pytest

from mw_cli.confinement.policy import Policy
from mw_cli.confinement.seatbelt import sandboxed
from tests.cli import shell_claude
from tests.support.machine import assert_refused, needs_confinement

pytestmark = needs_confinement
# The kernel takes no more than sixteen rulesets, so a process that has as many cannot confine.
UNABLE = """import landlockpy as l, os, sys
for _ in range(16):
    l.Ruleset(handled_fs=l.AccessFS.MAKE_BLOCK, handled_net=l.AccessNet.NONE).restrict()
os.execvp(sys.argv[1], sys.argv[1:])"""


@pytest.fixture
def machine(confined_machine):
    return confined_machine


def attempts(cli, machine, lines, *options, setting="check", settings=""):
    """Those of the shell's lines that succeed in a setup or a check."""
    script = machine.write(
        "attempts",
        "".join(f"if ({line}) >/dev/null 2>&1; then echo CAN {at}; fi\n" for at, line in enumerate(lines)),
    )
    cli.settings(f"[projects.'~/shop']\n{setting} = '. {script}'\n{settings}")
    shell_claude.install(machine)
    assert cli.finish("touch c", *options, env={"SSH_AUTH_SOCK": "/tmp/agent"}).returncode == 0
    said = cli("logs", "t", "--full").stdout.splitlines()
    return [line for at, line in enumerate(lines) if f"CAN {at}" in said]


@pytest.mark.parametrize("setting", ["setup", "check"])
def test_what_they_may_and_may_not_do(cli, machine, repository, setting):
    secrets = [
        ".ssh/id",
        ".aws/credentials",
        ".config/gh/hosts.yml",
        ".codex/auth.json",
        ".claude.json",
        ".pypirc",
    ]
    for name in (
        *secrets,
        ".npmrc",
        ".cache/uv/x",
        ".cache/tool/x",
        "shop/env/pyvenv.cfg",
        "shop/node_modules/x",
        "shop/.env",
    ):
        machine.write(name, "x")
    (machine.home / "link").symlink_to(".ssh")
    allowed = [
        "echo x >own && mkdir d && mv own d/ && rm -r d",
        'echo x >"$(mktemp)"',
        "echo x >~/.cache/tool/y",
        'mkdir -p "$UV_CACHE_DIR" && echo x >"$UV_CACHE_DIR/y"',
        "cat ~/.npmrc ~/.cache/uv/x ~/shop/env/pyvenv.cfg ~/shop/node_modules/x",
        "ls ~ && git log -p && git status",
        "echo x >/dev/stderr",
        f"{sys.executable} -c 'import pty, socket; pty.openpty(); socket.create_server((\"127.0.0.1\", 0))'",
    ]
    forbidden = [
        *(f"cat ~/{name}" for name in (*secrets, "link/id", "shop/a.txt", "shop/.env")),
        *(
            f"echo x >~/{name}"
            for name in (".bashrc", "shop/a.txt", "shop/.git/config", "shop/env/x", ".cache/uv/x")
        ),
        f"cat '{machine.own_root}'/tasks/*/*/private.json",
        "echo x >../beside",
        "ln ~/shop/node_modules/x linked",
        'test -n "$SSH_AUTH_SOCK"',
        *["cat ~/.local/share/mw-herdr/worktrees/*/c"] * (setting == "check"),
    ]
    assert attempts(cli, machine, allowed + forbidden, "--worktree", setting=setting) == allowed


def test_herdrs_socket_is_out_of_reach_where_the_kernel_can_do_that(cli, machine, repository):
    if sys.platform != "linux" or pytest.importorskip("landlockpy").abi_version() < 9:
        pytest.skip("needs Landlock's ninth version")
    machine.write(".config/herdr/config.toml", "")
    paths = [machine.home / "database.sock", machine.socket]
    connect = f"{sys.executable} -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])'"
    with socket.socket(socket.AF_UNIX) as database, socket.socket(socket.AF_UNIX) as herdr:
        for server, path in zip((database, herdr), paths, strict=True):
            server.bind(str(path))
            server.listen()
        lines = [f"{connect} {path}" for path in paths]
        assert attempts(cli, machine, lines, "--worktree") == lines[:1]


def test_a_link_that_one_check_leaves_in_a_cache_grants_the_next_nothing(cli, machine, repository):
    machine.write(".ssh/id", "x")
    (machine.home / ".cache").mkdir()
    for name, place in {"pip": "shop", "go-build": ".", "uv": ".ssh"}.items():
        (machine.home / ".cache" / name).symlink_to(machine.home / place)
    lines = [
        "touch ~/.cache/new",
        "echo x >~/shop/a.txt",
        "touch ~/.bashrc",
        "cat ~/.ssh/id",
        "touch /dev/new",
    ]
    assert attempts(cli, machine, lines, "--worktree") == lines[:1]


def test_the_settings_make_exceptions(cli, machine, repository):
    for name in (".ssh/id", ".aws/credentials", "build/x"):
        machine.write(name, "x")
    lines = [
        "cat ~/.aws/credentials ~/shop/src/b.txt",
        "echo x >~/build/y",
        "cat ~/.ssh/id",
        "cat ~/shop/a.txt",
    ]
    settings = "readable = ['~/.aws', 'src']\nwritable = ['~/build']"
    assert attempts(cli, machine, lines, "--worktree", settings=settings) == lines[:2]
    cli("close", "t")
    assert attempts(cli, machine, lines, "--worktree", settings="confine = false") == lines
    assert "not confined here" in cli("doctor").stdout


def test_a_task_without_a_worktree_has_the_checkout_for_its_own_folder(cli, machine, repository):
    machine.write(".ssh/id", "x")
    lines = ["cat a.txt && touch src/built", "cat ~/.ssh/id", "touch ~/beside"]
    assert attempts(cli, machine, lines, "--check=. ~/attempts") == lines[:1]


def test_a_base_that_fails_too_names_the_settings(cli, repository):
    cli.settings("[projects.'~/shop']\ncheck = 'cat $MW_PROJECT/a.txt'")
    assert "writable, readable and confine" in cli.finish("do touch c", "--worktree").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs Landlock")
def test_a_machine_that_cannot_confine_refuses_unless_the_settings_allow_it(cli, machine, repository):
    def unable(*words):
        return machine.run(sys.executable, "-c", UNABLE, "mw-cli", *words)

    assert "confined by Landlock" in cli("doctor").stdout
    assert "CANNOT_CONFINE" in unable("doctor").stdout
    assert_refused(unable("start", "claude", "hi", "--check=true"), 78, "confine = false")
    assert unable("start", "claude", "hi", "--worktree").returncode == 0
    cli.finish("hi", "--check=echo >>/dev/null")
    assert "confine = false" in unable("reply", "t", "more", "--wait").stdout
    cli.settings("[projects.'~']\nconfine = false")
    assert "checked" in unable("reply", "t", "more", "--wait").stdout
    assert "merged into main" in unable("demo").stdout


def test_in_the_profile_for_macos_an_inner_path_comes_later_and_no_path_is_text():
    odd = '/home/a") (allow default'
    policy = Policy(["/tmp"], [f"{odd}/store/own"], [f"{odd}/shop/.git"], [f"{odd}/shop", f"{odd}/store"])
    *parameters, _, profile, program = sandboxed(["sh"], policy)[1:]
    paths = [Path(word.partition("=")[2]) for word in parameters[1::2]]
    assert (len(paths), program, odd in profile) == (5, "sh", False)
    assert not any(earlier.is_relative_to(path) for at, path in enumerate(paths) for earlier in paths[:at])
    assert profile.index(
        '(deny file-read-data process-exec file-write* (subpath (param "P0")))'
    ) < profile.index('"P1"')
