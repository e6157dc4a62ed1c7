"""In a worktree, the agent, the setup and the check are as at home as in the project."""

import json
import sys
from pathlib import Path

import pytest

from tests.cli import shell_claude
from tests.cli.test_worktrees import path_of, work
from tests.support.machine import assert_refused, is_alive, wait_for

pytestmark = pytest.mark.usefixtures("repository")
FINDER = """import importlib.util, sys
MAPPING: dict[str, str] = {mapping!r}
class Finder:
    def find_spec(name, *_):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
"""


@pytest.fixture
def site_packages(machine, repository):
    """That of an active virtual environment in the project."""
    repository.commit({".gitignore": ".venv\n__pycache__\n", "lib/__init__.py": "N = 1\n"})
    machine.run(sys.executable, "-m", "venv", "--without-pip", venv := machine.folder / ".venv")
    machine.env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{machine.env['PATH']}"}
    return next(venv.glob("lib/*/site-packages"))


def test_search_paths_lead_to_the_worktree(cli, machine):
    shop, elsewhere = machine.folder, f"{machine.folder}-tools"
    given = {
        "NODE_PATH": f"{shop}/src:{shop}/built::{elsewhere}:relative",
        "PYTHONPATH": str(shop),
        "OTHER": str(shop),
    }
    work(cli, "true", env=given)
    tree, seen = path_of(cli), cli.calls()[0]["env"]
    assert seen["NODE_PATH"] == f"{tree}/src:{tree}/built:{shop}/built::{elsewhere}:relative"
    assert (seen["PYTHONPATH"], seen["OTHER"]) == (str(tree), str(shop))


def test_a_package_that_a_finder_maps_under_another_name_is_the_worktrees(cli, machine, site_packages):
    (site_packages / "__editable___shop_finder.py").write_text(
        FINDER.format(mapping={"shop": f"{machine.folder}/lib"})
    )
    (site_packages / "shop.pth").write_text("import __editable___shop_finder")
    test = "python -c 'import shop; assert shop.N == 22'"
    assert machine.run("python", "-c", "import shop; print(shop.N)").stdout == "1\n"
    assert work(cli, f"echo N = 22 >lib/__init__.py; {test}", f"--check={test}").stdout.startswith(
        "t: done, checked"
    )


def test_an_environment_that_setup_makes_is_the_active_one(cli, site_packages):
    cli.settings("[projects.'~/shop']\nsetup = 'python -m venv --without-pip .venv'")
    test = """test "$VIRTUAL_ENV $(command -v python)" = "$PWD/.venv $PWD/.venv/bin/python" """
    assert work(cli, test, f"--check={test}").stdout.startswith("t: done, checked")


def test_what_a_setup_leaves_in_its_environment_is_neither_the_agent_nor_a_link_elsewhere(
    cli, machine, site_packages
):
    finder = machine.write("finder", FINDER.format(mapping={f"{machine.home}/outside": str(machine.folder)}))
    setup = f"""python -m venv --without-pip .venv; ln -s /bin/false .venv/bin/claude
        cp {finder} "$(echo .venv/lib/*/site-packages)/__editable___x_finder.py" """
    cli.settings(f"[projects.'~/shop']\nsetup = '''{setup}'''")
    assert (work(cli, "true").returncode, (machine.home / "outside").is_symlink()) == (0, False)


def test_an_install_that_a_turn_has_pointed_at_its_worktree_is_pointed_back_at_once(
    cli, machine, site_packages
):
    work(
        cli, f'echo "$PWD/lib" >{site_packages}/shop.pth; echo "$PWD-other" >>{site_packages}/shop.pth; false'
    )
    assert (site_packages / "shop.pth").read_text().split() == [
        f"{machine.folder}/lib",
        f"{path_of(cli)}-other",
    ]


def test_the_agent_gets_its_own_local_files_from_each_folder_down_to_its_own(cli, repository):
    repository.commit({".gitignore": "*.local.*\nopencode.json\n"})
    repository.write(
        dict.fromkeys([".claude/settings.local.json", "src/CLAUDE.local.md", "opencode.json"], "x")
    )
    work(cli, "true", cwd=repository.folder / "src")
    root = path_of(cli).parent
    assert [
        (root / name).exists()
        for name in (".claude/settings.local.json", "src/CLAUDE.local.md", "opencode.json")
    ] == [True, True, False]
    assert "trash" not in cli("close", "t").stdout


@pytest.mark.parametrize("is_trusted", [True, False])
@pytest.mark.parametrize("kind", ["codex", "gemini", "pi"])
def test_trust_is_passed_on_only_where_the_operator_has_given_it(cli, machine, kind, is_trusted):
    shop, home = str(machine.folder), str(machine.home)
    machine.write(
        ".codex/config.toml", f'[projects."{shop if is_trusted else home}"]\ntrust_level = "trusted"'
    )
    machine.write(
        ".gemini/trustedFolders.json",
        json.dumps({home: "TRUST_FOLDER"} | ({} if is_trusted else {shop: "DO_NOT_TRUST"})),
    )
    machine.write(".pi/agent/trust.json", json.dumps({home: True, shop: None if is_trusted else False}))
    machine.program(kind, 'echo "$@ trust=$GEMINI_CLI_TRUST_WORKSPACE" >>~/arguments')
    for name, option in (("apart", "--worktree"), ("here", "--no-worktree")):
        cli("start", kind, "hi", option, f"--name={name}")
        cli("wait", name)
    flag = {
        "codex": f'"{path_of(cli, "apart")}"={{trust_level="trusted"}}',
        "gemini": "trust=true",
        "pi": "--approve",
    }[kind]
    assert (machine.home / "arguments").read_text().count(flag) == int(is_trusted)


def test_a_task_started_in_a_worktree_belongs_to_the_project_and_lands_in_that_worktree(
    cli, machine, repository
):
    shell_claude.install(machine)
    cli.settings("[projects.'~/shop']\ncheck = 'test -e outer'")
    cli.finish("touch outer", "--worktree", name="outer")
    inner = cli.finish("cp outer inner", "--worktree", name="inner", cwd=(folder := path_of(cli, "outer")))
    assert inner.stdout.startswith("inner: done, checked")
    assert len(list(machine.home.glob(".local/share/mw-herdr/checks/*"))) == 1
    for here in (folder, machine.folder):
        assert len(machine.json("mw-cli", "list", "--here", "--json", cwd=here)["tasks"]) == 2
    assert_refused(cli("close", "outer", "--discard"), 75, "task inner needs it")
    assert "merged into mw/outer" in cli("merge", "inner").stdout
    assert ((folder / "inner").exists(), cli("wait", "outer").stdout[:20]) == (True, "outer: done, +0 −0 —")
    cli("merge", "outer")
    assert repository("show", "--format=", "--name-only").split() == ["inner", "outer"]
    assert (cli("close", "--done").returncode, repository("for-each-ref", "--format=%(refname)")) == (
        0,
        "refs/heads/main",
    )


def test_a_server_of_the_setups_ends_with_the_worktree_and_the_operators_shell_does_not(cli, machine):
    cli.settings("[projects.'~/shop']\nsetup = 'sleep 600 >/dev/null 2>&1 & echo $! >~/pid'")
    work(cli, "true")
    server = int((machine.home / "pid").read_text())
    shell = machine.start("sh", "-c", f"cd {path_of(cli)}; touch ~/in; sleep 600")
    wait_for((machine.home / "in").exists)
    assert is_alive(server)
    cli("close", "t")
    assert (is_alive(server), shell.poll()) == (False, None)


def test_merge_says_where_the_trash_is_and_expiry_sweeps_it(cli, machine):
    work(cli, "touch c; head -c 3000 /dev/zero >.env")
    said, _, trash = cli("merge", "t").stdout.strip().rpartition(": ")
    assert said.endswith("moved 1 file (3 KiB) that no commit has to the trash, for 30 days")
    assert (Path(trash, ".env").stat().st_size, Path(trash).parent.stat().st_mode & 0o77) == (3000, 0)
    machine.run("touch", "-t", "202001010000", trash)
    cli.finish("hi", name="later")
    wait_for(lambda: not Path(trash).exists())


def test_a_selection_merges_an_inner_task_before_its_outer_one(cli, repository):
    work(cli, "touch outer", name="outer")
    work(cli, "touch inner", name="inner", cwd=path_of(cli, "outer"))
    assert cli("merge", "--done").returncode == 0
    assert repository("ls-files", "inner", "outer").split() == ["inner", "outer"]


def test_the_agent_has_the_store_from_which_setup_installed_with_pnpm(cli):
    cli.settings(
        """[projects.'~/shop']\nsetup = 'mkdir node_modules; echo "$PNPM_HOME" >node_modules/.modules.yaml'"""
    )
    assert work(cli, 'test "$PNPM_HOME" = "$(cat node_modules/.modules.yaml)"').returncode == 0
