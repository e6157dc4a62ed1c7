import pytest

from mw_cli.pool.config import Worker, inspect_config
from tests.support.machine import PROJECT, assert_refused

CLEAN = 'version = 1\n\n[[workers]]\nname = "mini"\nssh = "dev@mini.local"\nslots = 2\n'


def read(machine, content):
    return inspect_config(str(machine.write("config.toml", content)))


def test_the_example_and_the_defaults(machine):
    example = inspect_config(str(PROJECT / "docs/examples/config.toml"))
    assert (example.errors, example.warnings, example.notifications) == ([], [], False)
    assert [worker.herdr for worker in example.workers] == [False, True]
    clean = read(machine, CLEAN)
    assert (clean.workers, clean.notifications) == ([Worker("mini", "dev@mini.local", herdr=False)], True)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "  # café\r\n\r\n"),
        "version = 1\nworkers = [{ name = 'mini', ssh = 'dev@mini.local', slots = 2 }]",
    ],
)
def test_as_people_save_it(machine, saved):
    assert read(machine, saved) == read(machine, CLEAN)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (CLEAN + "herdr = yes\n", "line 7"),
        (CLEAN + 'herdr = "true"\n', "herdr must be true or false"),
        (CLEAN + "hedr = true\n", "unknown key hedr; did you mean herdr?"),
        (CLEAN + "[notifications]\nherd = false\n", "[notifications]: unknown key herd"),
        (CLEAN + CLEAN.partition("\n")[2].replace("dev@", ""), "name mini is used twice"),
        (CLEAN.replace("2", "true"), "slots must be"),
        (CLEAN.replace("slots = 2", ""), "slots is missing"),
        (CLEAN.replace("= 1", "= 2"), "version must be 1"),
        (CLEAN.replace("[[workers]]", "[workers]"), "[[workers]] tables"),
        (CLEAN.replace("workers", "worker"), "is worker misspelt?"),
        *(
            (CLEAN.replace("dev@mini.local", ssh), "ssh must be")
            for ssh in ("-oProxyCommand=x", "a;b", "a\\n", "")
        ),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param(CLEAN + "#" * (1 << 20), "over 1 MiB", id="huge"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_fault_is_named_with_its_file(machine, content, named):
    done = machine.run("mw-cli", "workers", f"--config={machine.write('config.toml', content)}")
    assert_refused(done, 78, named)
    assert f"{machine.home}/config.toml: " in done.stderr


def test_a_missing_file_and_an_unknown_table(machine):
    assert_refused(machine.run("mw-cli", "pick"), 78, "mac-worker/config.toml: No such file")
    config = read(machine, CLEAN + "[notification]\nherdr = false\n")
    assert (config.errors, len(config.workers)) == ([], 1)
    assert "did you mean notifications?" in config.warnings[0]
