"""`mw-cli init`, with make as the only real tool."""

import json
import signal
import tomllib

import pytest

from mw_cli.initialising.recipes import recipe_for
from tests.cli import shell_claude
from tests.support.machine import assert_refused, needs, needs_confinement, wait_for
from tests.support.terminals import Pty

SETTINGS = ".config/mw-herdr/config.toml"
TEST_FILE = {"tests/test_a.py": ""}
PYTEST = ". .venv/bin/activate && python -m pytest -q"
VENV = "(test -x .venv/bin/pip || python3 -m venv .venv) && .venv/bin/pip install -q"
NPM = "npm install --no-save --no-audit --no-fund"


def package(test="jest", **more):
    return {"package.json": json.dumps({"scripts": {"test": test, **more}})}


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        (
            {"uv.lock": 'name = "pytest"', "pyproject.toml": "[dependency-groups]\ndev=[]\ntests=[]"}
            | TEST_FILE,
            "uv sync --frozen --group tests",
            "uv run --no-sync python -m pytest -q",
        ),
        (
            {"pyproject.toml": "[tool.uv.workspace]\nmembers=[]"} | TEST_FILE,
            "uv sync --all-packages",
            "uv run --no-sync --with pytest python -m pytest -q",
        ),
        (
            {"poetry.lock": 'name = "pytest"', "pyproject.toml": "[tool.poetry.group.test]"} | TEST_FILE,
            "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_CREATE=true "
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --with test",
            PYTEST,
        ),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntest=[]", "requirements/dev.txt": ""}
            | TEST_FILE,
            f"{VENV} -r requirements/dev.txt -e '.[test]' pytest",
            PYTEST,
        ),
        (
            {"setup.py": "extras_require={'tests': []}"} | TEST_FILE,
            f"{VENV} -e '.[tests]' pytest",
            PYTEST,
        ),
        (
            {"pyproject.toml": "[dependency-groups]\ndev=[]"} | TEST_FILE,
            f"{VENV} 'pip>=25.1' && .venv/bin/pip install -q --group dev pytest",
            PYTEST,
        ),
        (
            {"requirements.txt": "django", "manage.py": ""},
            f"{VENV} -r requirements.txt pytest",
            ". .venv/bin/activate && python manage.py test",
        ),
        (package(), NPM, "CI=true npm run test"),
        (package() | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "CI=true pnpm run test"),
        (package() | {"yarn.lock": ""}, "yarn install --frozen-lockfile", "CI=true yarn run test"),
        (package() | {"yarn.lock": "__metadata:"}, "yarn install --immutable", "CI=true yarn run test"),
        ({"package.json": '{"packageManager": "bun@1"}', "a.test.ts": ""}, "bun install", "bun test"),
        (package("jest --watchAll", **{"test:ci": "jest"}), NPM, "CI=true npm run test:ci"),
        (package("jest --watchAll=false --watchman"), NPM, "CI=true npm run test"),
        ({"Cargo.toml": "", "Cargo.lock": ""}, "cargo fetch --locked", "cargo test --workspace"),
        ({"go.mod": "", "Makefile": "test:", "requirements.txt": ""}, "go mod download", "go test ./..."),
        ({"go.mod": ""} | package(), f"{NPM} && go mod download", "CI=true npm run test && go test ./..."),
        (package("") | {"Makefile": "test := 1\nall check: a"}, NPM, "make check"),
    ],
)
def test_what_is_proposed(files, setup, check):
    recipe = recipe_for(files)
    assert (recipe.setup, recipe.check) == (setup, check)


@pytest.mark.parametrize(
    ("files", "gap"),
    [
        (package('echo "Error: no test specified" && exit 1'), "no script that runs tests"),
        *((package(line), "watches") for line in ("mocha -w", "vitest watch", "npm run test:watch")),
        ({"package.json": "[]"}, "no script that runs tests"),
        ({"package.json": "{"}, "package.json cannot be read"),
        ({"pyproject.toml": "["}, "pyproject.toml cannot be read"),
        ({"setup.py": ""}, "no Python file is named"),
    ],
)
def test_why_no_check_is_proposed(files, gap):
    recipe = recipe_for(files)
    assert (recipe.check, gap in recipe.gaps[0]) == ("", True)


@pytest.fixture
def cli(cli, machine):
    """No agent is installed, since it depends on the machine whether claude gets flags."""
    (machine.home / "bin/claude").unlink()
    return cli


@pytest.fixture
def make(repository):
    """Commits a Makefile whose tests are this line."""
    needs("make")
    return lambda line="true", name="Makefile": repository.commit({name: f"test:\n\t@{line}\n"})


@pytest.fixture
def saved(machine):
    """The settings, less the table that a machine has if it cannot confine."""

    def read():
        path = machine.home / SETTINGS
        settings = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        settings.setdefault("projects", {}).pop("/", None)
        return settings

    return read


def test_what_it_saves_checks_a_task_and_a_second_run_changes_nothing(cli, machine, repository, make, saved):
    make("grep -q one a.txt && touch built && printf 'a\\033]0;title\\007b\\n'")
    shell_claude.install(machine)
    machine.program("pi", "")
    repository.write({"a.txt": "not committed", "go.mod": ""})
    before = repository("status", "--porcelain", "--ignored"), repository("for-each-ref")
    done = cli("init", "--yes")
    assert done.returncode == 0
    assert (repository("status", "--porcelain", "--ignored"), repository("for-each-ref")) == before
    assert saved()["projects"] == {"~/shop": {"check": "make test", "worktree": True}}
    assert (saved()["max_running"], "pi" in saved().get("agents", {})) == (4, False)
    for words in ("\n  ab\n", "go.mod is not committed", "pi gets no flags, because it has no sandbox"):
        assert words in done.stdout

    text = (machine.home / SETTINGS).read_bytes()
    cli.finish("echo two >a.txt", "--repairs=0")
    assert cli.stages() == {"t": "failed"}
    again = cli("init", "--yes", cwd=cli("path", "t").stdout.strip())
    assert (again.returncode, "check (kept): make test" in again.stdout) == (0, True)
    assert (machine.home / SETTINGS).read_bytes() == text


def test_an_agent_gets_the_flags_of_its_sandbox_and_comments_stay_with_their_tables(
    cli, machine, make, saved
):
    make()
    machine.program("codex", "")
    machine.settings("# About pi.\n[agents.pi]\n\n# About home.\n[projects.'~']\nrepairs = 1\n")
    old = (machine.home / SETTINGS).read_text()
    shown = cli("init", "--yes").stdout
    assert shown.endswith("mw-cli start codex --jobs=TODO.md\n")
    assert "--sandbox=workspace-write …, so that it may, unasked, run commands that write only" in shown
    assert "--sandbox=workspace-write" in saved()["agents"]["codex"]["flags"]
    assert old in (machine.home / SETTINGS).read_text()


def test_what_the_settings_have_is_kept(cli, machine, make, saved):
    make()
    machine.program("codex", "")
    (machine.home / "alias").symlink_to("shop")
    machine.settings(
        "# Mine.\nmax_running = 7\n[agents.codex]\nflags = []  # None.\n"
        "[projects.'~']\nworktree = false\nsetup = 'echo inherited'\n[projects.'~/alias']\nrepairs = 1\n"
    )
    link = machine.home / SETTINGS
    old = ["\ufeff# First.", *link.read_text().splitlines(), ""]
    target = machine.write("dotfiles/mw.toml", "\r\n".join(old))
    link.unlink()
    link.symlink_to(target)
    said = cli("init", "--yes").stdout
    assert (said.count("(kept)"), "\n  inherited\n" in said, link.is_symlink()) == (4, True, True)
    new = target.read_bytes().decode().split("\r\n")
    assert [line for line in new if line != 'check = "make test"'] == old
    assert saved()["projects"]["~/alias"] == {"repairs": 1, "check": "make test"}


@pytest.mark.parametrize(("answers", "code"), [("", 64), ("n\n", 1), ("\n", 1)])
def test_nothing_runs_without_a_yes(cli, machine, make, saved, answers, code):
    make()
    done = cli("init", stdin=answers)
    assert (done.returncode, saved()) == (code, {"projects": {}})
    assert not (machine.home / ".local/share/mw-herdr/checks").exists()


def test_a_failing_trial_is_saved_only_if_the_operator_insists(cli, make, saved):
    make("echo 'error: it is broken'; false")
    for done in (cli("init", "--yes"), cli("init", stdin="y\n")):
        assert (done.returncode, saved()) == (1, {"projects": {}})
        assert "The trial failed: check failed: " in done.stdout
        assert "error: it is broken" in done.stdout
    assert cli("init", stdin="y\ny\n").returncode == 0
    assert saved()["projects"]["~/shop"]["check"] == "make test"


def test_the_operator_can_change_it_after_a_failure(cli, make, saved):
    make("false")
    done = cli("init", stdin="y\ne\necho x >>a.txt\ntest -f a.txt\nmaybe\n\n0\n2\ny\n")
    assert done.stdout.count("That is no value") == 2
    assert "The setup changes tracked files, which it should not: a.txt" in done.stdout
    table = {"setup": "echo x >>a.txt", "check": "test -f a.txt", "worktree": True}
    assert saved() == {"max_running": 2, "projects": {"~/shop": table}}


def test_where_it_cannot_tell_it_says_so_or_asks(cli, machine, repository, saved):
    done = cli("init", "--yes")
    assert (done.returncode, "HEAD has no manifest" in done.stdout, saved()) == (1, True, {"projects": {}})
    terminal = Pty(machine, "mw-cli", "init", env={"PROMPT_TOOLKIT_NO_CPR": "1"})
    for question, answer in (("check:", "ls\n"), ("setup:", "\n")):
        wait_for(lambda question=question: question in terminal.read().rpartition("was found")[2])
        terminal.type(answer)
    wait_for(lambda: "[y/N" in terminal.read())
    terminal.type("y\n")
    assert "Saved in" in terminal.read_to_end()
    assert saved()["projects"]["~/shop"]["check"] == "ls"


def test_a_missing_tool_is_named(cli, machine, repository, saved):
    repository.commit({"go.mod": ""})
    if machine.run("sh", "-c", "command -v go").returncode == 0:
        pytest.skip("go is among the system's programs")
    done = cli("init", "--yes")
    assert (done.returncode, "go is needed, and is not on PATH" in done.stdout) == (1, True)
    assert saved() == {"projects": {}}


def test_ctrl_c_in_the_trial_saves_nothing(machine, make, saved):
    make("echo begun; sleep 60")
    terminal = Pty(machine, "mw-cli", "init", "--yes")
    wait_for(lambda: "  begun" in terminal.read())
    terminal.process.send_signal(signal.SIGINT)
    terminal.read_to_end()
    assert (terminal.process.returncode, saved()) == (130, {"projects": {}})
    wait_for(lambda: not machine.processes())


def test_a_subfolder_is_its_own_project_only_if_the_root_is_none(cli, machine, make, saved):
    name = 'it\'s "v1.2"'
    make(name=f"{name}/Makefile")
    assert cli("init", "--yes", cwd=machine.folder / name).returncode == 0
    assert list(saved()["projects"]) == [f"~/shop/{name}"]
    make()
    assert cli("init", "--yes", cwd=machine.folder / "src").returncode == 0
    assert saved()["projects"]["~/shop"]["check"] == "make test"


def test_it_needs_a_commit(cli, machine):
    assert_refused(cli("init", "--yes"), 1, "is not in a git repository")
    machine.run("git", "init")
    assert_refused(cli("init", "--yes"), 1, "has no commit yet")


def test_read_only_settings_are_left_to_the_operator(cli, machine, make, saved):
    make()
    machine.settings("")
    (machine.home / SETTINGS).chmod(0o400)
    done = cli("init", "--yes")
    assert (done.returncode, saved()) == (78, {"projects": {}})
    assert '[projects."~/shop"]\ncheck = "make test"\n' in done.stdout


def test_doctor_names_it_until_there_is_a_check(cli, make):
    make()
    assert "run: mw-cli init" in cli("doctor").stdout
    cli.settings("[projects.'~/shop']\ncheck = ''")
    assert "mw-cli init" not in cli("doctor").stdout


@needs_confinement
class TestConfined:
    @pytest.fixture
    def machine(self, confined_machine):
        return confined_machine

    def test_the_trial_cannot_write_the_checkout(self, cli, machine, make):
        make(f"touch {machine.folder}/stray")
        done = cli("init", "--yes")
        assert (done.returncode, (machine.folder / "stray").exists()) == (1, False)
        assert "writable, readable and confine" in done.stdout

    def test_poetry_has_a_cache_beside_that_of_uv(self, cli, machine, repository):
        machine.write(".cache/uv/x", "")
        machine.program("poetry", "mkdir -p ~/.cache/pypoetry/artifacts")
        repository.commit({"poetry.lock": 'name = "pytest"'})
        assert "setup passed" in cli("init", stdin="true\n\ny\n").stdout


@pytest.mark.parametrize(("version", "is_trusted"), [("0.9.10", False), ("", False), ("0.110.0", True)])
def test_an_agent_too_old_to_obey_its_sandboxs_setting_gets_no_flags(
    cli, machine, make, saved, version, is_trusted
):
    make()
    machine.program("gemini", f"echo {version}")
    machine.program("bwrap", "")
    machine.write(".gemini/settings.json", '{"security": {"toolSandboxing": true}}')
    shown = cli("init", "--yes").stdout
    assert ("gemini" in saved().get("agents", {})) is is_trusted
    assert ("update it to 0.72.0 or later" in shown) is not is_trusted
