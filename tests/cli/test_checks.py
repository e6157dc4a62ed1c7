"""A check after `done`, and the series of repairs that may follow."""

import pytest

from mw_records import find_named, read_task
from tests.support import views
from tests.support.machine import is_alive, wait_for
from tests.support.streams import lines, opencode


def turns(cli, name="t"):
    return [(turn["state"], turn["check"]) for turn in cli.status(name)["turns"]]


def test_a_check_runs_after_done_alone_with_the_turns_environment_and_no_input(cli, machine):
    check = '--check=cat; echo "saw $COLOUR in $PWD"'
    assert cli.finish("hi", check, env={"COLOUR": "teal"}).stdout.startswith("t: done, checked — ")
    assert f"saw teal in {machine.folder}" in cli("logs", "t").stdout
    assert "teal" not in "".join(cli("logs", "t", "--raw").stdout)
    cli("reply", "t", "ask", "--wait")
    assert turns(cli) == [("done", "passed"), ("needs_input", None)]


def test_a_series_of_repairs_ends_once(cli, machine, herdr, monkeypatch):
    machine.write("mend", "echo x >>tries")
    cli.start("hi", "--check=sleep 0.2; grep -c x tries | grep -x 2 || { echo 'FAILED test_dates'; exit 1; }")
    monkeypatch.setenv("MW_ROOT", str(machine.own_root))
    waiting, place = machine.start("mw-cli", "wait", "t"), find_named("t")
    while (task := read_task(place)).is_active:
        continue
    assert (task.ended_as, len(task.turns)) == ("done", 3)
    assert waiting.communicate(timeout=20)[0].startswith(b"t: done, checked")
    assert turns(cli) == [("failed", "failed"), ("failed", "failed"), ("done", "passed")]
    first, repair, _ = cli.calls(3)
    assert all(
        words in repair["prompt"] for words in ("grep -c x", "FAILED test_dates", "as strict", "blocked")
    )
    assert f"s{first['pid']}" in repair["arguments"]
    assert cli("logs", "t", "--all").stdout.count("mw-herdr asks for a repair") == 2
    wait_for(lambda: not machine.processes())
    assert ([ping["title"] for ping in herdr.notifications], views.rows(herdr)[0][2]) == (["t: done"], "done")


def test_after_the_last_repair_it_fails_and_each_reply_has_its_repairs_again(cli):
    check = "--check=echo ok; echo 'AssertionError: 1 != 2'; echo 'took 1s'; exit 1"
    assert (
        cli.finish("hi", check, "--repairs=1").stdout == "t: failed — check failed: AssertionError: 1 != 2\n"
    )
    cli("reply", "t", "more", "--wait")
    assert turns(cli) == [("failed", "failed")] * 4


@pytest.mark.parametrize(
    ("check", "cause"), [("no-such-program", "not found"), ("sleep 600", "timed out after 1 s")]
)
def test_a_check_that_cannot_start_or_hangs_is_not_sent_for_repair(cli, check, cause):
    cli.settings("[projects.'~']\ncheck_timeout = '1s'")
    assert cause in cli.finish("hi", f"--check={check}").stdout
    assert turns(cli) == [("failed", "failed")]


@pytest.mark.parametrize("how", ["cancelled", "timed_out"])
def test_cancel_and_the_time_out_end_a_check(cli, machine, herdr, how):
    cli.start("hi", "--check=echo $$ >~/check; exec sleep 600", *["--timeout=4s"] * (how == "timed_out"))
    wait_for(lambda: (machine.home / "check").exists() and "checking" in cli("status", "t").stdout)
    if how == "cancelled":
        cli("cancel", "t")
    cli("wait", "t")
    assert (turns(cli), is_alive(int((machine.home / "check").read_text()))) == ([(how, None)], False)


def test_the_time_out_covers_the_whole_series(cli):
    cli.finish("hi", "--check=sleep 1; false", "--repairs=50", "--timeout=3s")
    assert (turns(cli)[-1][0], 1 < len(turns(cli)) < 5) == ("timed_out", True)


def test_a_check_that_floods_and_leaves_a_child_stays_small_and_stays_text(cli, machine):
    flood = "yes abcdefghijklmnop | head -c 1000000000 || :; printf '\\033]0;owned\\007```\\0\\377 end\\n'"
    cli.finish("hi", f"--check=test -e ~/child && exit; sleep 600 & echo $! >~/child; {flood}; exit 1")
    prompt, shown = cli.calls(2)[1]["prompt"], cli("logs", "t", "--turn=1").stdout
    for text in (prompt, shown):
        assert ("```\ufffd end" in text, "\x1b" in text or "\0" in text) == (True, False)
    assert (8000 < len(prompt) < 9500, len(shown) < 2_000_000, "\n````\n" in prompt) == (True, True, True)
    assert not is_alive(int((machine.home / "child").read_text()))


def test_a_projects_check_is_for_work_in_a_worktree_and_runs_at_its_root(cli, repository):
    cli.settings("[projects.'~/shop']\ncheck = 'test -e a.txt && touch cache'")
    for name, more in {"work": ["--worktree"], "none": ["--worktree", "--no-check"], "plain": []}.items():
        cli.finish("do touch c", *more, name=name, cwd=repository.folder / "src")
    cli.finish("hi", "--worktree", name="idle")
    assert [turns(cli, name)[0][1] for name in ("work", "none", "plain", "idle")] == [
        "passed",
        None,
        None,
        None,
    ]
    assert cli("diff", "work", "--", "--name-only").stdout == "src/c\n"


def test_opencode_is_never_run_under_the_tasks_lock_and_a_message_left_meanwhile_is_sent(cli, machine):
    """Asked its version for the repair, it leaves a message, for which it needs that lock."""
    stream = machine.write("stream", lines(opencode("text", text="It is done.")))
    machine.program(
        "opencode",
        f"""case $1 in
        --version) [ -e ~/prompts ] && mkdir ~/left && mw-cli reply t "One more" --queue; echo 2.0.0 ;;
        run) cat >>~/prompts; cat {stream} ;;
        esac""",
    )
    cli("start", "opencode", "Begin", "--name=t", "--check=grep -q 'check failed' ~/prompts")
    assert cli("wait", "t", "--timeout=25s").returncode == 0
    assert (machine.home / "prompts").read_text().endswith("One more")
