import pytest

from mw_cli.local.herdr_config import ROWS, ROWS_KEY, TOAST_KEY, TOKEN_ROWS, merged, parse, setting, unmerged
from tests.support.machine import assert_refused

THEIRS = "# My herdr\nonboarding = false  # seen it\n\n[ui]\naccent = 'cyan'\n\n[keys]\nprefix = 'ctrl+a'\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        THEIRS,
        "\ufeff" + THEIRS.replace("\n", "\r\n"),
        "ui.accent = 'cyan'",
        "ui = { accent = 'cyan', toast = { delay_seconds = 2 } }\n",
        "[ui.toast.herdr]\nposition = 'top-left'\n[keys]\n[ui.sound]\nenabled = false\n",
    ],
)
def test_merging_and_taking_out_again(text):
    result = merged(text)
    assert (setting(parse(result), ROWS_KEY), setting(parse(result), TOAST_KEY)) == (ROWS, "herdr")
    assert (merged(result), unmerged(result, text)) == (result, text)
    assert all(line in result for line in text.splitlines() if not line.startswith("ui = "))
    assert "\r\n" not in text or result.count("\n") == result.count("\r\n")
    edited = unmerged(result + "\n[later]\nkept = true\n", text)
    assert ("kept = true" in edited, "mw_title" in edited, "delivery" in edited) == (True, False, False)


def test_the_operators_own_choices_stay():
    own = '[ui.toast]\ndelivery = "off"\n[ui.sidebar.agents]\nrows = [\n  ["agent"],  # mine\n]\n'
    result = merged(own)
    assert (setting(parse(result), ROWS_KEY), setting(parse(result), TOAST_KEY)) == (
        [["agent"], *TOKEN_ROWS],
        "off",
    )
    assert parse(unmerged(result + "# later\n", own)) == parse(own)
    coloured = own.replace('"agent"', '{ token = "$mw_title", fg = "#fff" }, "$mw_detail"')
    assert merged(coloured) == coloured


@pytest.fixture
def config(machine, herdr):
    """Kept in the operator's dotfiles, with a herdr program that accepts anything."""
    machine.program(
        "herdr",
        'echo "$@" >>~/calls; if [ "$2" = list ]; then grep -q link ~/calls && echo \\"mw-herdr\\"; fi',
    )
    target = machine.write("dotfiles/herdr.toml", THEIRS)
    target.chmod(0o644)
    machine.socket.with_name("config.toml").symlink_to(target)
    return target


def test_it_shows_asks_changes_once_and_undoes(machine, herdr, config):
    declined = machine.run("mw-cli", "setup", "--local", stdin="n\n")
    assert (declined.returncode, config.read_text()) == (1, THEIRS)
    assert '+delivery = "herdr"' in declined.stdout
    assert "--yes" in machine.run("mw-cli", "setup", "--local").stderr

    assert machine.run("mw-cli", "setup", "--local", stdin="y\n").returncode == 0
    assert (config.read_text(), config.stat().st_mode & 0o777) == (merged(THEIRS), 0o644)
    assert machine.socket.with_name("config.toml.before-mw-herdr").read_text() == THEIRS
    assert herdr.requests[-1]["method"] == "server.reload_config"
    assert f"plugin link {machine.own_root}/plugin\n" in (machine.home / "calls").read_text()
    assert machine.run("mw-cli", "setup", "--local").stdout == "Nothing to change.\n"

    assert machine.run("mw-cli", "setup", "--local", "--remove", "--yes").returncode == 0
    assert config.read_text() == THEIRS
    assert sorted(path.name for path in machine.socket.parent.iterdir()) == ["config.toml", "herdr.sock"]
    assert not (machine.own_root / "plugin").exists()


def test_the_config_is_put_back_if_herdr_objects(machine, config):
    machine.program("herdr", f"! grep -q mw_title {config} || {{ echo issues; echo bad rows; exit 1; }}")
    done = machine.run("mw-cli", "setup", "--local", "--yes")
    assert (done.returncode, config.read_text()) == (1, THEIRS)
    assert "was put back: bad rows" in done.stderr


def test_a_broken_config_is_left_alone(machine, config):
    config.write_text("a = 1\n[ui\n")
    assert_refused(machine.run("mw-cli", "setup", "--local", "--yes"), 78, "line 2")
