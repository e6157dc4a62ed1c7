import pytest

from mw_cli.setup.skill import SKILL_TEXT
from tests.cli.test_herdr_config import DEFAULT, FIRST_RELEASE, OUR_LINES, THEIRS, merged, rows
from tests.support.machine import assert_refused, wait_for
from tests.support.records import PoolTask
from tests.support.terminals import Tmux


def setup(machine, *options, stdin=""):
    return machine.run("mw-cli", "setup", "--local", *options, stdin=stdin)


@pytest.fixture
def config(machine, herdr):
    """Kept in the operator's dotfiles, with a herdr program that accepts anything, on a pool's worker."""
    machine.host_root.mkdir(parents=True)
    machine.program(
        "herdr",
        'echo "$@" >>~/calls; if [ "$2" = list ]; then grep -q link ~/calls && echo \\"mw-herdr\\"; fi',
    )
    target = machine.write("dotfiles/herdr.toml", THEIRS)
    target.chmod(0o644)
    machine.socket.with_name("config.toml").symlink_to(target)
    return target


def test_it_shows_asks_changes_once_and_undoes(machine, herdr, config):
    declined = setup(machine, stdin="n\n")
    assert (declined.returncode, config.read_text()) == (1, THEIRS)
    assert '+delivery = "herdr"' in declined.stdout
    assert "--yes" in setup(machine).stderr

    assert setup(machine, stdin="y\n").returncode == 0
    assert (config.read_text(), config.stat().st_mode & 0o777) == (merged(THEIRS, with_machine=True), 0o644)
    assert machine.socket.with_name("config.toml.before-mw-herdr").read_text() == THEIRS
    assert herdr.requests[-1]["method"] == "server.reload_config"
    assert f"plugin link {machine.own_root}/plugin\n" in (machine.home / "calls").read_text()
    assert setup(machine).stdout == "Nothing to change.\n"

    assert setup(machine, "--remove", "--yes").returncode == 0
    assert config.read_text() == THEIRS
    assert sorted(path.name for path in machine.socket.parent.iterdir()) == ["config.toml", "herdr.sock"]
    assert not (machine.own_root / "plugin").exists()


def test_without_a_pool_it_sets_only_the_order_and_the_toasts(machine, config):
    machine.host_root.rmdir()
    said = setup(machine, "--yes").stdout
    assert ('+agent_panel_sort = "priority"' in said, "mw_row" in said) == (True, False)
    assert rows(config.read_text()) is None
    assert (setup(machine, "--remove", "--yes").returncode, config.read_text()) == (0, THEIRS)


def test_the_config_is_put_back_if_herdr_objects(machine, config):
    machine.program("herdr", f"! grep -q mw_row_title {config} || {{ echo issues; echo bad rows; exit 1; }}")
    done = setup(machine, "--yes")
    assert (done.returncode, config.read_text()) == (1, THEIRS)
    assert "was put back: bad rows" in done.stderr


def test_a_broken_config_is_left_alone(machine, config):
    config.write_text("a = 1\n[ui\n")
    assert_refused(setup(machine, "--yes"), 78, "line 2")


@pytest.mark.parametrize(("program", "has_machine"), [("0.9.1", True), ("0.8.2", False)])
def test_the_machine_token_needs_both_the_server_and_the_program(machine, config, program, has_machine):
    machine.program("herdr", f'[ "$1" != --version ] || echo herdr {program}')
    assert setup(machine, "--yes").returncode == 0
    assert ("machine" in rows(config.read_text())[0]) == has_machine


@pytest.mark.parametrize("read_only", ["file", "folder"])
def test_a_read_only_config_is_left_alone_and_the_lines_are_printed(machine, config, read_only):
    (config if read_only == "file" else config.parent).chmod(0o555)
    done = setup(machine, "--yes")
    config.parent.chmod(0o755)
    assert (done.returncode, config.read_text(), "is read-only" in done.stdout) == (78, THEIRS, True)
    assert not machine.socket.with_name("config.toml.before-mw-herdr").exists()
    assert "plugin link" in (machine.home / "calls").read_text()

    config.chmod(0o644)
    config.write_text(done.stdout.partition("reload-config\n")[2])
    assert setup(machine).stdout == "Nothing to change.\n"


@pytest.mark.parametrize("backup", [None, b"\xff[cut"])
def test_removing_needs_no_backup(machine, config, backup):
    setup(machine, "--yes")
    path = machine.socket.with_name("config.toml.before-mw-herdr")
    path.write_bytes(backup) if backup else path.unlink()
    assert setup(machine, "--remove", "--yes").returncode == 0
    assert config.read_text() == THEIRS


def test_the_skill_is_offered_installed_updated_and_removed(machine, config):
    machine.program("claude", "")
    skill = machine.home / ".claude/skills/mw-herdr/SKILL.md"
    one_answer = setup(machine, stdin="y\n")
    assert (one_answer.returncode, "mw_row_title" in config.read_text(), skill.exists()) == (0, True, False)
    assert str(skill) in one_answer.stdout
    assert (setup(machine, stdin="n\n").returncode, skill.exists()) == (0, False)

    setup(machine, stdin="y\n")
    assert (skill.read_text(), setup(machine).stdout) == (SKILL_TEXT, "Nothing to change.\n")
    skill.write_text("An earlier release's")
    assert "replacing" in setup(machine, "--yes").stdout
    assert skill.read_text() == SKILL_TEXT

    assert str(skill) in setup(machine, "--remove", stdin="y\n").stdout
    assert not skill.parent.exists()


@pytest.mark.live
def test_after_an_upgrade_a_real_sidebar_says_everything_once(machine, real_herdr):
    real_herdr.config.write_text(real_herdr.config.read_text() + FIRST_RELEASE)
    pools = PoolTask(machine.host_root, title="Migrate it").end("failed", reason="no disk")
    assert setup(machine, "--yes").returncode == 0
    assert rows(real_herdr.config.read_text())[1:] == DEFAULT[1:] + OUR_LINES
    machine.run("mw-reporter", "terminal", *pools.ids)
    machine.run("mw-cli", "run", "--title=Upgrade", "--", "false")
    with Tmux(machine, "herdr", columns=130, lines=40) as tmux:

        def agents():
            return "\n".join(line[:26] for line in tmux.screen().splitlines()).partition("agents")[2]

        wait_for(lambda: "Upgrade" in agents() and "Migrate it" in agents())
        counts = [agents().count(text) for text in ("Upgrade", "Migrate it", "failed: no disk", "failed")]
        assert counts == [1, 1, 1, 2], agents()
