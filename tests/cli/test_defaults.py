"""What a command does when it is told nothing more, where the other choice would do harm."""

import os
import signal
import subprocess

import pytest

from mw_cli.resuming.harmless import is_harmless
from tests.cli import shell_claude
from tests.cli.shell_claude import age_tasks, settle, stored_tasks
from tests.support.machine import assert_refused, wait_for

UNTIL_GO = "until [ -e ~/go ]; do sleep 0.05; done"


@pytest.fixture
def cheap(cli, machine):
    shell_claude.install(machine)


@pytest.fixture
def elsewhere(machine, repository):
    repository("clone", "-q", ".", machine.home / "other")
    return {"cwd": machine.home / "other"}


def test_agents_in_one_checkout_take_turns(cli, cheap, repository, elsewhere):
    cli.finish("true", name="earlier")
    cli.start(UNTIL_GO, name="first")
    second = cli("start", "claude", "true", "--name=second", cwd=repository.folder / "src")
    assert "queued behind first" in second.stderr
    assert "--worktree" in second.stderr
    assert "--now" in second.stderr
    cli("reply", "earlier", "true")
    assert cli.finish("true", "--now", name="now").returncode == 0
    assert cli.finish("true", "--worktree", name="apart").returncode == 0
    assert cli.finish("true", name="far", **elsewhere).returncode == cli("run", "--", "true").returncode == 0
    assert [name for name, state in cli.states().items() if state == "queued"] == ["earlier", "second"]
    cli.let_go()
    assert cli("wait", "first", "second", "earlier").returncode == 0


def test_a_task_that_delegates_in_its_checkout_does_not_wait_for_itself(cli, cheap, machine, repository):
    step = "mkdir ~/busy; sleep 0.5; rmdir ~/busy"
    starts = "; ".join(f"mw-cli start claude '{step}' --name={name} --no-stdin" for name in "ab")
    assert cli.finish(f"{starts}; mw-cli wait a b --timeout=20s").returncode == 0


def test_a_delegated_task_may_follow_one_that_waits_for_the_checkout(cli, cheap, repository):
    cli.start(f"{UNTIL_GO}; mw-cli start claude true --name=child --after=second; mw-cli wait child")
    cli.start("true", name="second")
    cli.let_go()
    assert cli("wait", "t", "--timeout=30s").returncode == 0


def test_an_agent_that_has_outlived_its_supervisor_keeps_its_checkout(cli, cheap, repository):
    cli.start(UNTIL_GO)
    os.kill(cli.supervisor(), signal.SIGKILL)
    wait_for(lambda: cli.status()["state"] == "lost")
    cli.start("true", name="second")
    assert cli.status("second")["stage"] == "queued"


def test_a_worktree_does_not_follow_work_that_it_would_lack(cli, cheap, repository):
    follower = ("start", "claude", "true", "--worktree", "--after=t")
    cli.start(f"{UNTIL_GO}; echo new >new.txt")
    assert_refused(cli(*follower), 64, "wait for it and commit")
    cli.let_go()
    cli("wait", "t")
    assert_refused(cli(*follower), 64, "uncommitted changes; commit those")
    repository.commit({"new.txt": "new\n"})
    assert cli(*follower).returncode == 0


def test_in_a_repository_a_selection_stays_in_its_project(cli, machine, jobs, repository, elsewhere):
    jobs(ready="echo new >new.txt", failed="false")
    cli.start(UNTIL_GO, name="running")
    for command in ("merge --done", "push --done", "close --finished", "retry --failed", "cancel --running"):
        done = cli(*command.split(), **elsewhere)
        assert (done.returncode, done.stdout) == (0, "")
        assert "in this project; --all takes" in done.stderr
    assert cli("wait", **elsewhere).returncode == cli("wait", "--running", **elsewhere).returncode == 0
    assert cli.stages() == {"ready": "ready", "failed": "failed", "running": "running"}
    assert "ready" in cli("list", "--done", **elsewhere).stdout
    assert "merged into main of shop" in cli("merge", "--done", "--all", **elsewhere).stdout
    assert cli("cancel", "--running", cwd=machine.home).stdout == "cancelled task running\n"
    assert_refused(cli("close", "--all"), 64, "missing <task>")


def test_a_selection_neither_retries_the_cancelled_nor_closes_the_queued(cli, cheap):
    cli.start(UNTIL_GO, "--group=g", name="stopped")
    cli.start("true", "--group=g", "--after=stopped", name="queued")
    cli("cancel", "stopped")
    assert "mw-cli retry stopped" in cli("retry", "--failed").stderr
    cli.finish("true", "--group=h", name="done")
    cli.start("true", "--group=h", "--after=queued", name="last")
    assert cli("close", "--group=h").stdout.count("closed") == 1
    assert_refused(cli("close", "--queued"), 64, "close does not act on")
    assert cli.stages() == {"stopped": "cancelled", "queued": "queued", "last": "queued"}


@pytest.mark.parametrize(
    ("command", "offered"),
    [
        ("merge", "done"),
        ("cancel", "running queued"),
        ("close", "waiting failed done"),
        ("check", "waiting failed done"),
    ],
)
def test_a_help_lists_only_the_tasks_that_its_command_acts_on(cli, command, offered):
    text = cli(command, "--help").stdout
    assert [
        word for word in ("waiting", "failed", "done", "running", "queued") if f"  --{word} " in text
    ] == offered.split()


def test_a_command_that_changes_a_task_wants_four_digits(cli, cheap):
    digits = cli.start("true", name="x")[:3]
    assert cli("wait", digits).returncode == cli("status", digits).returncode == 0
    for command in ("merge", "push", "undo", "check", "retry", "cancel", "attach", "close --keep", "reply"):
        assert_refused(cli(*command.split(), digits), 64, "4 digits")


def test_a_bare_wait_reports_each_failure_of_this_project_once(cli, cheap, machine, elsewhere):
    cli.start("false", name="quick")
    cli.start("false", name="far", **elsewhere)
    assert cli.finish("false", name="seen").returncode == 1
    settle(machine)
    first = cli("wait")
    assert (first.returncode, first.stdout) == (1, "quick: failed — agent exited 1\n")
    assert cli("wait").returncode == 0
    cli("retry", "quick")
    settle(machine)
    assert [line.split(":")[0] for line in cli("wait", "--all").stdout.splitlines()] == ["far", "quick"]


def test_only_merged_tasks_and_plain_commands_expire(cli, machine, jobs):
    jobs(merged="echo 1 >one.txt", unchanged="true", failed="false")
    cli.finish("true", name="answer")
    cli("merge", "merged")
    cli("run", "--name=plain", "--", "false")
    settle(machine)
    age_tasks(machine)
    cli("run", "--name=new", "--", "true")
    settle(machine)
    assert set(stored_tasks(machine)) == {"unchanged", "failed", "answer", "new"}


HARMLESS = {
    "JAVA_HOME": "/usr/lib/jvm/default",
    "CLASSES": "/usr/a b.jar:~/c.jar:",
    "PORT": "8080",
    "LC_TIME": "de_DE.UTF-8",
    "https_proxy": "http://proxy.example:3128",
    "DATABASE_URL": "postgres://me@localhost:5432/shop_test",
    "DOCKER_HOST": "unix:///run/docker.sock",
    "NODE_ENV": "test",
    "FAST": "true",
}
DOUBTFUL = {
    "DB_PW": "Tr0ub4dor",
    "HOOK": "https://hooks.example.test/T0/Tr0ub4dor",
    "HTTP_PROXY": "http://Tr0ub4dor@proxy.example:3128",
    "CACHE": "redis://localhost:6379/0?auth=Tr0ub4dor",
    "RANDOM_BYTES": "/Tr0ub4dor/K7MDENG+bPxRfiCY",
    "CARD": "4111111111111111",
    "CARD_PIN": "482913",
    "HOOK_PATH": "services/T0/Tr0ub4dor",
    "QUEUE": "redis://Tr0ub4dor@localhost",
    "FLOW": "http://localhost:5678/webhook/Tr0ub4dor",
    "LOGIN": "me:Tr0ub4dor@localhost",
    "NEAR": "http://localhost.example.test/Tr0ub4dor",
}


def test_what_is_plainly_harmless():
    assert {name for name, value in (HARMLESS | DOUBTFUL).items() if is_harmless(name, value)} == set(
        HARMLESS
    )


def test_any_other_variable_comes_from_the_caller_and_is_named_if_missing(cli, machine):
    cli.settings('keep_variables = ["FLAVOUR"]')
    cli.finish("hi", env=HARMLESS | DOUBTFUL | {"FLAVOUR": "mint"})
    assert subprocess.run(["grep", "-rq", "Tr0ub4dor", machine.own_root]).returncode == 1
    replied = cli("reply", "t", "again", "--wait", env={"DB_PW": "renewed", "PORT": "1", "STRAY": "x"})
    assert "HOOK" in replied.stderr
    assert "DB_PW" not in replied.stderr
    names = {*HARMLESS, *DOUBTFUL, "FLAVOUR", "STRAY"}
    given = {name: value for name, value in cli.calls(2)[1]["env"].items() if name in names}
    assert given == HARMLESS | {"FLAVOUR": "mint", "DB_PW": "renewed"}


KEY = {"DB_PASSWORD": "hunter22"}
SKIPS_WITHOUT_KEY = '--check=[ -z "${DB_PASSWORD:-}" ] || [ ! -e new.txt ] || [ ! -e later.txt ]'


def test_a_check_that_would_lack_a_credential_is_refused(cli, cheap, repository):
    cli.finish("echo new >new.txt", "--worktree", SKIPS_WITHOUT_KEY, env=KEY)
    repository.commit({"later.txt": "later\n"})
    for command in (["merge", "t"], ["check", "t"], ["reply", "t", "true"]):
        assert_refused(cli(*command), 77, "DB_PASSWORD")
    assert_refused(cli("merge", "t", env={"DB_PASSWORD": "another"}), 77, "--any-account")
    assert cli.stages() == {"t": "ready"}
    assert "check failed" in cli("merge", "t", env=KEY).stderr
    anyway = cli("merge", "t", "--any-account")
    assert (anyway.returncode, "DB_PASSWORD" in anyway.stderr) == (0, True)


def test_a_credential_that_a_check_prints_is_in_no_reason(cli, cheap):
    waited = cli.finish("true", "--repairs=0", '--check=echo "error: no db at $DB_PASSWORD"; false', env=KEY)
    assert waited.stdout == "t: failed — check failed: no db at [token]\n"


def test_what_only_looks_like_a_credential_stops_no_check(cli, cheap):
    cli.finish("true", "--check=true", env={"STARSHIP_SESSION_KEY": "1234567890", "USE_AUTH": "false"})
    assert cli("check", "t").returncode == 0


def test_a_known_pass_and_the_agents_own_key_need_nothing(cli, cheap, repository):
    cli.finish("echo new >new.txt", "--worktree", SKIPS_WITHOUT_KEY, env=KEY)
    cli.finish("echo own >own.txt", "--worktree", "--check=true", name="own", env={"ANTHROPIC_API_KEY": "k"})
    assert cli("merge", "t").returncode == cli("merge", "own").returncode == 0


def test_a_batchs_check_has_the_credentials_of_its_own_tasks_alone(cli, cheap, repository):
    cli.finish("echo later >later.txt", "--worktree", SKIPS_WITHOUT_KEY, name="without")
    cli.finish("echo new >new.txt", "--worktree", SKIPS_WITHOUT_KEY, env=KEY)
    cli.finish("touch other", "--worktree", '--check=[ -z "${DB_PASSWORD:-}" ]', name="apart")
    assert "2 merged, 1 refused" in cli("merge", "--done", env=KEY).stdout


def test_the_check_of_a_plain_command_does_not_lose_its_credential_either(cli, machine, repository):
    cli.settings(f"[projects.'{machine.folder}']\ncheck = 'true'")
    cli("run", "--detach", "--worktree", "--name=t", "--", "touch", "new.txt", env=KEY)
    cli("wait", "t")
    assert_refused(cli("check", "t"), 77, "DB_PASSWORD")


def test_a_number_that_is_one_options_place_and_anothers_text_is_refused(cli):
    cli.finish("ask 30 2 1")
    assert_refused(cli("reply", "t", "1"), 64, "answer in words")
    for number in ("30", "2", "3"):
        cli("reply", "t", number, "--wait")
        cli("reply", "t", "ask 30 2 1", "--wait")
    assert [call["prompt"] for call in cli.calls(7)[1::2]] == ["30", "2", "1"]


def test_a_prompt_that_is_not_utf8_is_refused(cli, machine):
    done = cli("start", "claude", stdin="Fix\nthe café".encode("latin-1"), text=False)
    assert (done.returncode, b"not UTF-8, in line 2" in done.stderr) == (64, True)
    assert not stored_tasks(machine)


def test_a_detached_command_gets_all_of_a_slow_pipe(cli, machine):
    machine.run("sh", "-c", "(sleep 1; echo one; sleep 0.2; echo two) | mw-cli run --detach --name=t -- cat")
    cli("wait", "t")
    assert cli("logs", "t", "--raw").stdout == "one\ntwo\n"


def test_the_empty_file_that_geminis_sandbox_leaves_is_no_work(cli, agent, repository):
    events = [
        {"type": "init", "session_id": "s", "model": "m"},
        {"type": "message", "role": "assistant", "content": "Done."},
    ]
    agent("gemini", [*events, {"type": "result", "status": "success"}], then="touch .geminiignore empty.txt")
    cli("start", "gemini", "Go.", "--worktree", "--name=t")
    cli("wait", "t")
    assert cli("diff", "t", "--", "--name-only").stdout == "empty.txt\n"


def test_flags_that_need_a_sandbox_are_not_used_without_it(cli, agent):
    agent("gemini", [])
    cli.settings('[agents.gemini]\nflags = ["--approval-mode=yolo"]\nneeds_sandbox = true')
    assert_refused(cli("start", "gemini", "Go."), 78, "security.toolSandboxing")


def test_nor_does_a_later_turn_use_them_once_the_sandbox_is_off(cli, agent, machine):
    said = {"type": "message", "role": "assistant", "content": "It is done.", "delta": True}
    agent("gemini", [{"type": "init", "session_id": "s"}, said, {"type": "result", "status": "success"}])
    machine.program("bwrap", "true")
    own = machine.write(".gemini/settings.json", '{"security": {"toolSandboxing": true}}')
    cli.settings('[agents.gemini]\nflags = ["--approval-mode=yolo"]\nneeds_sandbox = true')
    cli("start", "gemini", "Go.", "--name=t")
    assert (cli("wait", "t").returncode, cli("reply", "t", "More.", "--wait").returncode) == (0, 0)
    own.write_text("{}")
    cli.settings("")  # The task keeps its flags, and so it keeps their condition.
    assert_refused(cli("reply", "t", "More."), 78, "security.toolSandboxing")
