"""`mw-cli review` and `diff --turn`: what is shown, and that only what was accepted lands."""

import signal
import subprocess
import time

import pytest

from mw_cli.command_line.reply_prompt import SAME_TYPING_SECONDS
from tests.cli import shell_claude
from tests.support import views
from tests.support.machine import assert_refused, needs, wait_for
from tests.support.terminals import Pty, Tmux

KEY = "ghp_" + "aB3" * 12


def touching(*names):
    return {name: f"echo {name} >{name}" for name in names}


def review(cli, answers, *words, **options):
    return cli("review", *words, stdin="".join(f"{answer}\n" for answer in answers), **options)


def landed(repository):
    return sorted(set(repository("ls-files").split()) - {".gitignore", "a.txt", "src/b.txt"})


def asked(reviewing, count):
    """Reads on until a review that is under way has put this many more questions."""
    for _ in range(count):
        shown = b""
        while not shown.endswith(b",?] "):
            byte = reviewing.stdout.read(1)
            assert byte, shown
            shown += byte


@pytest.fixture
def reviewing(machine):
    return lambda *words: machine.start("mw-cli", "review", *words, stdin=subprocess.PIPE, bufsize=0)


def test_the_screens_come_in_lists_order_and_have_all_that_a_decision_needs(cli, machine, repository):
    cli.finish("ask UTC local", name="asks")
    cli.finish("hi", name="answered")
    shell_claude.install(machine)
    machine.write("mend", "echo ours >a.txt; say='Mended.\\n```commit\\nSay ours\\n\\nBecause.\\n```'")
    cli.finish("echo wrong >a.txt", "--worktree", "--check=! grep wrong a.txt", name="ours")
    cli.finish(
        f"echo rival >a.txt; echo {KEY} >key; say='\\u001b[2J\\u001b]0;x\\u0007Hi'",
        "--worktree",
        name="rival",
    )
    cli.finish("true", "--worktree", name="idle")
    shown = review(cli, "ssss").stdout
    headings = [line.split(" · ")[1] for line in shown.splitlines() if line.startswith("──")]
    assert headings == ["asks", "rival", "ours", "idle"]
    for line in (
        "Question  Which file?\n            1. UTC\n            2. local\n",
        "Cost      $0.25, 1 turn of claude\n",
        "Held      it adds a secret to key\n",
        "Conflicts with ours, in a.txt\n",
        "Prompt    echo wrong >a.txt\n",
        "Commit    Say ours\n          Because.\nFiles     a.txt +1 −3\n",
        "Check     passed, after 1 repair: ! grep wrong a.txt\n",
        "Files     It changed nothing.\n",
    ):
        assert line in shown
    assert ("\x1b" in shown, KEY in shown, repository.subjects()) == (False, False, [])


def test_the_accepted_land_as_one_batch_and_the_rejected_keeps_its_branch(cli, jobs, repository):
    jobs("--check=true", **touching("a", "b", "c", "d"), held=f"echo {KEY} >held")
    repository.commit({"later": ""})
    order = [task for task in cli.stages() if task != "held"]
    done = review(cli, ["y", "y", "maybe", "n", "y", "q"])
    assert done.stdout.endswith("3 merged, after 1 check\n")
    assert "Reject it" in done.stdout
    assert landed(repository) == sorted(["held", "later", order[0], order[2]])
    assert (f"mw/{order[1]}" in repository.branches(), cli.stages()[order[3]]) == (True, "ready")
    assert order[1] not in cli.stages()


def test_unfinished_work_cannot_be_accepted(cli, jobs, repository):
    jobs(t="touch half; false")
    assert ("[d,D,e,r,n,s,q,?]" in review(cli, "y").stdout, landed(repository)) == (True, [])


@pytest.mark.parametrize("when", ["before the yes", "after the yes"])
def test_work_that_changes_after_it_was_shown_does_not_land(cli, jobs, machine, repository, reviewing, when):
    jobs(**touching("kept"), changed=f"echo {KEY} >changed")
    under_way = reviewing()
    asked(under_way, 1)
    if when == "after the yes":
        under_way.stdin.write(b"y\n")
        asked(under_way, 1)
        cli("reply", "changed", "touch more", "--wait")
    else:
        machine.write(f"{cli('path', 'changed').stdout.strip()}/more", "")
    shown = under_way.communicate(b"y\ny\n", timeout=60)[0].decode()
    assert "changed: not merged: its work has changed since it was shown" in shown
    assert (under_way.returncode, landed(repository), cli.stages()["changed"]) == (1, ["kept"], "held")


def test_a_panes_yes_accepts_only_the_tree_and_the_holds_that_it_showed(cli, jobs, machine, repository):
    jobs(t=f"echo {KEY} >key; touch out.log")
    shown = {"MW_HERDR_SHOWN_TREE": shell_claude.stored_tasks(machine)["t"].work.tree}
    repository.commit({".gitignore": "*.log\n"})
    assert_refused(cli("merge", "t", "--force", env=shown), 1, "held, because it adds what its target")
    assert_refused(
        cli("merge", "t", "--force", env={"MW_HERDR_SHOWN_TREE": "0" * 40}), 1, "has changed since"
    )
    assert cli.stages() == {"t": "held"}


def test_ctrl_c_lands_nothing_and_the_end_of_input_lands_the_accepted(cli, jobs, repository, reviewing):
    jobs(**touching("a", "b"))
    under_way = reviewing()
    under_way.stdin.write(b"y\n")
    asked(under_way, 2)
    under_way.send_signal(signal.SIGINT)
    assert (under_way.wait(20), landed(repository)) == (130, [])
    assert (review(cli, "y").returncode, len(landed(repository))) == (0, 1)


def test_d_shows_what_is_new_since_the_last_look_and_not_what_the_target_brought(cli, jobs, repository):
    jobs("--check=true", t="echo first >one")
    assert "+first" in review(cli, ["d", "r", "echo second >two"]).stdout
    cli("wait", "t")
    repository.commit({"theirs": "theirs\n"})
    cli("check", "t")
    _, new, whole, _ = review(cli, "dDs").stdout.split(",?] ")
    assert [[word in part for word in ("+first", "+second", "+theirs")] for part in (new, whole)] == [
        [False, True, False],
        [True, True, False],
    ]
    assert "Nothing is new" in review(cli, "d").stdout


def test_diff_shows_what_one_turn_changed(cli, jobs, repository):
    jobs("--check=true", t="echo first >one")
    repository.commit({"theirs": "theirs\n"})
    cli("check", "t")
    for line in ("echo second >two", "true"):
        cli("reply", "t", line, "--wait")
    cli("merge", "t")
    cli("reply", "t", "rm one", "--wait")
    names = [cli("diff", "t", f"--turn={turn}", "--", "--name-status").stdout for turn in (1, 2, 3, 4)]
    assert names == ["A\tone\n", "A\ttwo\n", "", "D\tone\n"]
    assert_refused(cli("diff", "t", "--turn=5"), 64, "from 1 to 4")


def test_a_diff_shows_neither_less_nor_more_than_the_turn_did(cli, jobs, repository):
    jobs(t="echo '* -diff' >.gitattributes; echo first >one")
    for shown in (review(cli, "D"), cli("diff", "t")):
        assert "+first" in shown.stdout
    assert cli("diff", "t", "--turn=1", "--", "--name-only", "one").stdout == "one\n"
    cli("reply", "t", "rm .gitattributes", "--wait")
    cli("merge", "t")
    repository.commit({"one": "theirs\n"})
    cli("reply", "t", "touch two", "--wait")
    shown = review(cli, "d").stdout
    assert ("b/one" in shown, "b/two" in shown) == (False, True)
    cli("merge", "t")
    cli("reply", "t", "touch three", "--wait")
    assert cli("diff", "t", "--turn=3", "--", "--name-only").stdout == "two\n"


def test_no_credential_is_on_the_screen_or_in_the_message(cli, jobs, repository):
    env = {"DB_PASSWORD": "correct horse"}
    cli.finish(
        'touch t; say="\\n\\`\\`\\`commit\\nUse $DB_PASSWORD\\n\\`\\`\\`"',
        "--worktree",
        f"--check=: {KEY}",
        env=env,
    )
    shown = review(cli, "y", env=env).stdout
    assert ("horse" in shown, KEY in shown, repository.subjects()) == (False, False, ["Use [token]"])


def test_an_edited_message_is_kept_as_typed_until_the_work_lands(cli, jobs, machine, repository):
    jobs(**touching("t"))
    editor = machine.program("my editor", 'printf "#12 %s\\n\\nIn /etc/shop.\\n" "$(cat "$1")" >"$1"')
    assert "editor failed" in review(cli, "e", env={"GIT_EDITOR": "false"}).stderr
    review(cli, "e", env={"GIT_EDITOR": f"'{editor}'"})
    cli("reply", "t", "touch more", "--wait")
    cli("merge", "t")
    assert repository("log", "-1", "--format=%B") == "#12 Change t\n\nIn /etc/shop."
    cli("reply", "t", "touch again", "--wait")
    cli("merge", "t")
    assert repository.subjects()[-1] == "Change again"


def test_rejecting_a_task_that_others_follow_asks_first(cli, jobs, repository):
    jobs(**touching("first"))
    cli.finish("touch second", "--after=first", name="second")
    assert "followed by second" in review(cli, "nn", "first").stdout
    assert len(cli.stages()) == 2
    review(cli, "yny", "--done")
    assert (cli.stages(), landed(repository), len(repository.branches())) == ({}, [], 3)


def test_a_number_answers_a_question(cli):
    cli.finish("ask 2 4")
    assert "[1,2,r,n,s,q,?]" in review(cli, "32").stdout
    assert cli.calls(2)[1]["prompt"] == "4"


def test_d_shows_that_a_fix_has_dropped_the_work(cli, jobs, machine, repository):
    jobs(t="echo mine >a.txt; touch notes")
    review(cli, "ds")
    repository.commit({"a.txt": "theirs\n"})
    machine.write("mend", "echo theirs >a.txt; exit 1")
    cli("merge", "t", "--fix")
    assert "\n-mine\n" in review(cli, "ds").stdout


def test_a_refused_task_is_mended_and_shown_again_but_only_at_a_terminal(cli, jobs, machine, repository):
    jobs(first="echo first >a.txt", second="echo second >a.txt")
    machine.write("mend", "echo both >a.txt")
    piped = review(cli, "yyyy")
    assert ("You have accepted" in piped.stdout, piped.returncode) == (True, 1)
    assert cli.stages() == {"first": "merged", "second": "conflict"}
    terminal = Pty(machine, "mw-cli", "review")
    terminal.type("y\ny\n")
    wait_for(lambda: terminal.read().count("Merge this work?") == 2, 60)
    assert repository("show", "main:a.txt").strip() == "first"
    terminal.type("y\n")
    wait_for(lambda: terminal.read() and terminal.process.poll() is not None, 60)
    assert (terminal.process.returncode, repository("show", "main:a.txt").strip()) == (0, "both")


def test_a_follower_is_not_shown_again_if_the_task_before_it_was_not_mended(cli, jobs, machine, repository):
    jobs(first="echo first >a.txt")
    jobs("--after=first", second="touch second")
    repository.commit({"a.txt": "theirs\n"})
    machine.write("mend", "exit 1")
    terminal = Pty(machine, "mw-cli", "review")
    terminal.type("y\ny\ny\nq\n")
    wait_for(lambda: terminal.read() and terminal.process.poll() is not None, 60)
    assert (terminal.read().count("Merge this work?"), terminal.process.returncode) == (2, 1)


def test_a_chain_lands_though_its_last_task_is_shown_first(cli, jobs, repository):
    jobs(**touching("first"))
    cli.finish("touch second", "--after=first", name="second")
    assert "Follows   first\n" in review(cli, "ys").stdout
    assert landed(repository) == []
    review(cli, "yy")
    assert landed(repository) == ["first", "second"]


def test_a_yes_goes_on_without_a_credential_and_a_project_that_pushes_is_pushed(
    cli, jobs, machine, repository
):
    repository.add_remote()
    cli.settings(f"[projects.'{machine.folder}']\nland = 'push'\ncheck = 'true'")
    cli.finish("touch t", "--worktree", env={"DB_PASSWORD": "hunter22"})
    repository.colleague(
        "git commit -q --allow-empty -m Later; touch x; git add x; git commit -qm X; git push -q"
    )
    assert (review(cli, "y").returncode, cli.stages()) == (77, {"t": "ready"})
    assert (review(cli, "yy").returncode, cli.stages(), repository.subjects()) == (0, {"t": "pushed"}, [])


def test_a_typed_reply_survives_a_refusal_and_ctrl_c(cli, machine):
    cli.finish("ask", env={"ANTHROPIC_API_KEY": "first"})
    assert "your message is kept" in cli("review", stdin="r\nFrom a pipe").stderr
    terminal = Pty(machine, "mw-cli", "review", env={"ANTHROPIC_API_KEY": "first"})
    for shown, typed in ((",?] ", "r\n"), ("From a pipe", " and more"), ("more", "\x03"), ("is kept in", "")):
        wait_for(
            lambda shown=shown: (
                shown in terminal.read().rpartition("Note  ")[2].partition("\n")[2].replace("\n", " ") + " "
            )
        )
        terminal.type(typed)
    wait_for(lambda: next(machine.own_root.rglob("draft.txt")).read_text() == "From a pipe and more")


@pytest.mark.live
def test_on_a_real_herdrs_screen(machine, real_herdr, cli, repository):
    needs("less")
    cli.finish("do seq 100 >numbers", "--worktree", name="counts")
    cli.finish("ask UTC local", name="asks")
    shell = real_herdr.call("workspace.create", {"label": "desk", "cwd": str(machine.folder), "focus": True})
    with Tmux(machine, "herdr", columns=130, lines=35) as screen:
        screen.shows("desk")
        views.type_line(real_herdr, shell["root_pane"], "mw-cli review")
        screen.shows("2. local")
        screen.press("r", "Enter")
        screen.shows("Esc leaves")
        time.sleep(SAME_TYPING_SECONDS)  # Keys that came sooner might have to be confirmed.
        screen.press("2")
        screen.shows("> local")
        screen.press("Enter")
        screen.shows("Merge this work?")
        screen.press("d", "Enter")
        screen.shows("+20")
        screen.press("q")
        wait_for(lambda: not any(process.info["cmdline"][:1] == ["less"] for process in machine.processes()))
        screen.press("y", "Enter")
        screen.shows("counts: merged into main")
    assert (cli.calls(3)[2]["prompt"], landed(repository)) == ("local", ["numbers"])
