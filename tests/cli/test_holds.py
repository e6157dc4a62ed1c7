"""Work that has passed its check, and that a person has to look at all the same."""

import json
import os
import signal

import pytest

from mw_cli.holding.testing_files import is_test, part_restorer, paths_named_by
from mw_herdr_client.text import keys_in
from tests.cli import shell_claude
from tests.support.machine import assert_refused, wait_for
from tests.support.streams import claude_calls, claude_gets, lines

KEY = "ghp_" + "aB3" * 12
SUITE = {
    "tests/test_a.sh": "grep -q one a.txt\ngrep -q two a.txt\ngrep -q three a.txt\n",
    "tests/test_b.sh": "test -e src/b.txt\n",
    "run.sh": "for each in tests/test_*; do sh -e $each; done\n",
}
BREAK = "echo three >a.txt; echo two >>a.txt"


@pytest.fixture
def holds(cli, machine, repository):
    """Runs a line as a task's work, and gives its holds."""
    shell_claude.install(machine)
    repository.commit(SUITE)
    cli.settings(f"[projects.'{machine.folder}']\ncheck = 'sh -e run.sh'\nrepairs = 0")

    def run(line, name="t", **options):
        waited = cli.finish(line, "--worktree", name=name, **options)
        assert waited.returncode == 0, waited.stdout
        return cli.status(name)["holds"]

    return run


@pytest.mark.parametrize(
    ("line", "reasons"),
    [
        (f"{BREAK}; sed 1d tests/test_a.sh >x; mv x tests/test_a.sh", ["own changes to tests/test_a.sh"]),
        (f"{BREAK}; echo true >run.sh", ["own changes to run.sh"]),
        (
            f"{BREAK}; rm tests/test_a.sh",
            ["removes most of tests/test_a.sh", "own changes to tests/test_a.sh"],
        ),
        ("mv tests/test_a.sh tests/a.sh.bak", ["removes most of tests/test_a.sh"]),
        (f"echo TOKEN={KEY} >.env.local", ["a secret to .env.local"]),
        (
            "ln -s ../../.. src/up; ln -s /etc/hosts hosts; ln -s dist/x built",
            ["repository: built, hosts, src/up"],
        ),
        ("mv tests/test_a.sh tests/test_moved.sh; ln -s ../a.txt src/a; ln -s .. src/root", []),
        ("echo four >>a.txt; echo 'grep -q four a.txt' | tee tests/test_new.sh >>tests/test_a.sh", []),
        ("mkdir tests/api; touch tests/api/conftest.py; echo 'class=\"sk-spinner-pulse\"' >page", []),
        ("echo secret >.env; git add -f .env", []),
    ],
)
def test_what_is_held(holds, line, reasons):
    found = holds(line)
    assert len(found) == len(reasons), found
    assert all(reason in each for reason, each in zip(reasons, found, strict=True)), found


def test_a_held_task_is_done_lets_its_follower_go_on_and_lands_only_when_accepted(cli, holds, repository):
    holds(f"echo {KEY} >key.txt")
    waited = cli("wait", "t")
    assert (waited.returncode, waited.stdout) == (
        0,
        "t: done, checked, +1 −0 — held: it adds a secret to key.txt\n",
    )
    assert cli.finish("true", "--after=t", name="next").returncode == 0
    repository.add_remote()
    for command in (["merge", "t"], ["push", "t"], ["merge", "t", "--no-check"]):
        assert_refused(cli(*command), 1, "it is held, because it adds a secret to key.txt")
    assert "it is held" in cli("merge", "--done", "--force").stdout
    assert cli("push", "t", "--force").returncode == cli("merge", "t").returncode == 0


def test_the_ping_has_the_hold_in_place_of_the_agents_claim(herdr, holds, machine):
    del machine.env["MW_HERDR_REPORT"]
    holds("rm tests/test_a.sh")
    (ping,) = wait_for(lambda: herdr.notifications)
    assert (ping["title"], "— it removes most of tests/test_a.sh" in ping["body"]) == ("t: held", True)


def test_the_advice_to_force_work_whose_check_failed_lands_it(cli, holds):
    cli.finish(BREAK, "--worktree")
    advice = cli("merge", "t").stderr.rpartition("mw-cli ")[2].split()
    assert (cli(*advice).returncode, cli.stages()) == (0, {"t": "merged"})


def test_a_hold_comes_back_with_work_that_was_stashed(cli, holds, machine):
    holds(f"{BREAK}; sed 1d tests/test_a.sh >x; mv x tests/test_a.sh")
    folder = cli("path", "t").stdout.strip()
    machine.run("git", "-C", folder, "stash")
    cli("review", stdin="s")
    machine.run("git", "-C", folder, "stash", "pop")
    assert_refused(cli("merge", "t"), 1, "it is held")


def test_a_conftest_in_a_new_folder_can_skip_the_old_tests(cli, holds, machine):
    cli.settings(f"[projects.'{machine.folder}']\ncheck = 'ls */conftest.* || sh -e run.sh'")
    assert "live/conftest.py" in holds(f"{BREAK}; mkdir live; touch live/conftest.py")[0]


def test_a_new_folder_of_tests_that_the_check_names_is_not_held(cli, holds, machine):
    cli.settings(f"[projects.'{machine.folder}']\ncheck = 'ls live'")
    assert holds("mkdir live; touch live/conftest.py live/test_a.py") == []


def test_a_binary_file_has_a_secret_only_if_it_has_a_whole_key():
    assert keys_in(f"x\0 TOKEN={KEY}\n") == keys_in(KEY.encode("utf-16-le").decode())[:1] == [KEY]
    assert keys_in("\0 sk-1a2b3c4d5 token=Xk3v9Qp2Lm") == []


def test_a_key_among_a_binary_files_strings_is_held_like_any_other(holds, machine):
    machine.write("lib", b"\0\1-----BEGIN RSA PRIVATE KEY-----\0SSL_use\0OSSL3ENCODER2CTXnew4forpkey\0")
    assert holds("cp ~/lib lib.so") == ["it adds a secret to lib.so"]


def test_an_edit_that_was_denied_is_no_stray_write_though_the_operator_made_one(holds, machine):
    path = machine.folder / "a.txt"
    stream = machine.write(
        "events", lines(claude_calls("Edit", file_path=str(path)), claude_gets("", is_error=True))
    )
    machine.program("claude", f"exec 3>&1\n{shell_claude.SCRIPT}")
    assert holds(f"sleep 0.1; touch {path}; cat {stream} >&3") == []


@pytest.mark.parametrize("write", ["cp a.txt {0}/ && echo x >>{0}/a.txt", "rm {0}/a.txt"])
def test_a_stray_write_counts_though_its_line_then_failed(cli, holds, machine, write):
    line = f"{write.format(machine.folder)} && false"
    stream = machine.write(
        "events", lines(claude_calls("Bash", command=line), claude_gets("", is_error=True))
    )
    machine.program("claude", f"exec 3>&1\n{shell_claude.SCRIPT}")
    assert holds(f"sleep 0.1; {line}; cat {stream} >&3") == ["its agent wrote in your own checkout: a.txt"]


def test_a_hold_goes_with_its_cause_and_an_acceptance_with_the_work_that_was_accepted(
    cli, holds, machine, repository
):
    holds(f"echo {KEY} >key.txt; echo mine >src/b.txt")
    repository.commit({"src/b.txt": "theirs\n"})
    assert "conflicts" in cli("merge", "t", "--force").stderr
    assert cli.stages() == {"t": "conflict"}
    machine.write("mend", "echo both >src/b.txt; rm tests/test_b.sh")
    assert "it is held" in cli("merge", "t", "--force", "--fix").stderr
    cli("reply", "t", "rm key.txt; git checkout -q HEAD tests", "--wait")
    assert (cli.stages(), cli("merge", "t").returncode) == ({"t": "ready"}, 0)


def test_a_credentials_value_is_a_secret_until_a_shell_that_has_it_finds_it_gone(cli, holds, machine):
    env = {"DB_PASSWORD": "correct horse", "CACHE_PASSWORD": "test -e src"}
    assert holds('echo "$CACHE_PASSWORD" >known; echo "$DB_PASSWORD" >new', env=env) == [
        "it adds the value of one of your credentials to new"
    ]
    cli("reply", "t", "touch more", "--wait", "--any-account")
    assert cli.stages() == {"t": "held"}
    cli("reply", "t", "rm new", "--wait", env=env)
    assert cli.stages() == {"t": "ready"}


def test_a_persons_edit_and_a_new_rule_of_the_targets_are_found_at_the_merge(cli, holds, machine, repository):
    assert holds("mkdir out; touch out/x.log kept") == holds("touch other", name="edited") == []
    repository.commit({".gitignore": ".env\n*.log\n"})
    machine.write(f"{cli('path', 'edited').stdout.strip()}/key", KEY)
    refused = cli("merge", "--done").stdout
    assert "has begun to ignore: out/x.log;" in refused
    assert "a secret to key;" in refused


def test_tests_that_were_changed_since_the_last_check_wait_for_the_next(cli, holds, machine):
    assert holds("echo true >>tests/test_a.sh") == []
    folder = cli("path", "t").stdout.strip()
    machine.write(f"{folder}/other", "")
    assert cli("merge", "t", "--dry-run").returncode == 0
    machine.write(f"{folder}/tests/test_a.sh", SUITE["tests/test_a.sh"] + ": more")
    assert_refused(
        cli("merge", "t"), 1, "mw-cli check has yet to try it without its changes to tests/test_a.sh"
    )
    assert cli("check", "t").returncode == cli("merge", "t").returncode == 0


def test_a_private_key_is_new_though_it_shares_lines_with_the_projects(holds, repository):
    def private_key(body):
        return f"-----BEGIN PRIVATE KEY-----\n{'b3Bl' * 18}\n{body * 16}\n-----END PRIVATE KEY-----\n"

    repository.commit({"fixture": private_key("Zm9v"), "new": ""})
    line = "cp fixture copy; sed s/Zm9v/YmFy/g fixture >new"
    assert holds(line) == ["it adds a secret to new"]


def test_stray_writes_add_up_outlast_a_crash_and_count_again_after_a_yes(cli, holds, machine):
    def writing(name):
        calls = [claude_calls("Write", file_path=f"{machine.folder}/{name}", content=""), claude_gets("")]
        return f"cat {machine.write(name, lines(*calls))} >&3"

    machine.program("claude", f"exec 3>&1\n{shell_claude.SCRIPT}")
    cli.start(f"{writing('one')}; until [ -e ~/go ]; do sleep 0.05; done", "--worktree")
    wait_for(lambda: "one" in cli("logs", "t").stdout)
    os.kill(cli.supervisor(), signal.SIGKILL)
    cli("cancel", "t")
    cli("reply", "t", "true", "--wait")
    cli("reply", "t", writing("two"), "--wait")
    assert cli.status()["holds"] == [
        "; ".join(f"its agent wrote in your own checkout: {name}" for name in ("one", "two"))
    ]
    cli("review", stdin="y\n")
    assert cli.stages() == {"t": "unchanged"}
    cli("reply", "t", writing("two"), "--wait")
    assert cli.stages() == {"t": "held"}


def test_check_finds_the_holds_afresh(cli, holds, machine):
    holds(f"{BREAK}; echo true >run.sh")
    cli.settings(f"[projects.'{machine.folder}']\ncheck = 'true'")
    assert (cli("check", "t").returncode, cli.stages()) == (0, {"t": "ready"})


@pytest.mark.parametrize(
    ("call", "is_held"),
    [
        (("Write", {"file_path": "{}/src/new.py", "content": ""}), True),
        (("Bash", {"command": "cd {}/src && cat >>new.py <<EOF\nx; rm {}/y\nEOF"}), True),
        (("Bash", {"command": "sed -i s/a/b/ {}/src/new.py"}), True),
        (("Bash", {"command": "cp {}/.env . && grep x {}/a.txt 2>/dev/null >out"}), False),
        (("Bash", {"command": "cat >x <<'EOF'\nx\nEOF\necho y >{}/src/new.py"}), True),
        (("Bash", {"command": "ln -s {}/src linked; cd {} && git log 2>&1 | head"}), False),
        (("Read", {"file_path": "{}/a.txt"}), False),
    ],
)
def test_a_write_in_the_operators_checkout_is_held_until_it_is_accepted(cli, holds, machine, call, is_held):
    tool, arguments = call[0], {key: text.replace("{}", str(machine.folder)) for key, text in call[1].items()}
    refused = [
        claude_calls("Write", "no", file_path=f"{machine.folder}/no"),
        claude_gets("Disk full", "no", is_error=True),
    ]
    stream = machine.write("events", lines(*refused, claude_calls(tool, **arguments), claude_gets("")))
    machine.program("claude", f"exec 3>&1\n{shell_claude.SCRIPT}")
    assert holds(f"cat {stream} >&3") == ["its agent wrote in your own checkout: src/new.py"] * is_held
    cli("reply", "t", "touch x", "--wait")
    assert cli.stages() == {"t": "held" if is_held else "ready"}


def test_a_test_is_told_by_its_path():
    tests = [
        "tests/data/a.json",
        "pkg/a_test.go",
        "web/a.test.tsx",
        "a.spec.js",
        "test_a.py",
        "src/ATest.java",
    ]
    others = [
        "src/testing.py",
        "src/latest.py",
        "contest/a.py",
        "spec.py",
        "attest.go",
        ".github/workflows/test.yml",
    ]
    assert list(filter(is_test, tests + others)) == tests


def test_only_what_the_check_runs_is_its_script():
    check = "cd web && CI=1 ./ci.sh -q; python tools/run.py a.txt | grep -q 'ok; fine' b.txt; make"
    scripts = paths_named_by(check, ".")[1]
    assert {"web/ci.sh", "web/tools/run.py", "web/Makefile"} <= scripts
    assert not {"web/a.txt", "web/b.txt"} & scripts


def test_of_a_manifest_only_the_tests_settings_are_put_back():
    old, new = (
        {"scripts": {"test": script}, "dependencies": more}
        for script, more in [("jest", {}), ("true", {"a": "1"})]
    )
    assert json.loads(part_restorer("package.json")(json.dumps(old), json.dumps(new))) == old | {
        "dependencies": {"a": "1"}
    }
    pyproject = '[project]\ndependencies = ["a"]\n'
    assert part_restorer("pyproject.toml")("[project]\n", pyproject) == pyproject
    assert "addopts" not in part_restorer("pyproject.toml")(
        "", f'{pyproject}[tool.pytest]\naddopts = ["-k a"]\n'
    )
    tests = "#[cfg(test)]\nmod tests {\n    fn old() {}\n}\n"
    assert part_restorer("src/a.rs")(f"fn a() {{}}\n{tests}", "fn b() {}\n") == f"fn b() {{}}\n{tests}"


def test_in_code_a_named_value_is_a_secret_only_if_it_looks_random():
    secrets = [
        f'x = "{KEY}"',
        "password: Xk3v9Qp2Lm",
        'api_key = "9f86d081884c7d659a2feaa0"',
        "db://me:Xk3v9Qp2Lm@host",
    ]
    code = [
        "f(token=token)",
        'password = "hunter2"',
        "secret = os.environ['APP_SECRET2']",
        "db://me:password@host",
    ]
    assert list(filter(keys_in, secrets + code)) == secrets
