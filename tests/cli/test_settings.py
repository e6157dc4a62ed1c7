import pytest

from tests.support.machine import assert_refused
from tests.support.privacy import SECRET


def test_default_flags_are_replaced_or_added_to_and_the_task_keeps_them(cli):
    cli.settings(
        '[agents.claude]\nflags = ["--permission-mode", "plan", "--model", "small", "--add-dir=/a"]\n'
    )
    cli.finish("hi", "--", "--dangerously-skip-permissions", "--add-dir=/b")
    cli.settings('[agents.claude]\nflags = ["--model", "large"]\n')
    cli("reply", "t", "more", "--wait")
    for call in cli.calls(2):
        assert {"small", "--add-dir=/a", "--add-dir=/b", "--dangerously-skip-permissions"} <= set(
            call["arguments"]
        )
        assert not {"plan", "large"} & set(call["arguments"])


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("max_running = ", "line 1"),
        ('max_running = "4"', "max_running must be a whole number"),
        ("[agents.claude]\nflags = '--x'", "agents.claude.flags must be a list"),
        ("[agents]\nclaude = 3", "agents.claude must be a table"),
        ('[projects."~/shop"]\ncheck_timeout = "soon"', "check_timeout must be a duration"),
        ("max_runing = 1", "did you mean max_running?"),
        ("check = 'false'", 'check is not known; it belongs under [projects."FOLDER"]'),
        ('[projects."~"]\nconfined = false', "did you mean confine?"),
        ('[projects."~"]\nwritable = "~/.m2"', "writable must be a list"),
        ("[projects.shop]\nworktree = true", "must be a path"),
    ],
)
def test_a_faulty_file_is_named_and_stops_only_the_commands_that_need_it(cli, text, named):
    cli.settings(f"{text}\n")
    assert_refused(cli("start", "claude", "hi"), 78, named)
    assert cli("wait").returncode == 0


def test_a_running_task_is_listed_and_cancelled_though_the_file_has_broken(cli):
    cli.start("hold")
    cli.settings("[")
    assert [cli(*words).returncode for words in (["list"], ["cancel", "t"], ["doctor"])] == [0, 0, 78]


def test_a_windows_file_is_read(cli):
    cli.settings(b"\xef\xbb\xbfmax_running = 1\r\n\r\n[agents.claude]\r\nflags = ['--bare']\r\n")
    cli.start("hi")
    assert "--bare" in cli.calls()[0]["arguments"]


def test_a_project_inherits_from_the_folders_above_it_by_whatever_name(cli, machine):
    (machine.home / "alias").symlink_to(machine.folder)
    cli.settings('[projects."~/alias"]\nrepairs = 5\n[projects."~"]\ncheck = "outer"\nrepairs = 1\n')
    assert {'  project.check = "outer"', "  project.repairs = 5"} <= set(cli("doctor").stdout.splitlines())


def test_the_longest_project_holds_also_in_its_git_worktrees_and_doctor_says_so(cli, machine, repository):
    cli.settings(
        '[projects."~"]\ncheck = "outer"\n[projects."~/shop/src/"]\ncheck = "inner"\n[projects."~/shop/s"]\n'
    )
    repository("worktree", "add", "-q", machine.home / "linked")
    for folder, check in {"shop": "outer", "shop/src": "inner", "linked/src": "inner"}.items():
        assert f'project.check = "{check}"' in cli("doctor", cwd=machine.home / folder).stdout


def test_keep_credentials_lets_a_pane_reply(cli):
    cli.settings("keep_credentials = true")
    cli.finish("ask", env={"ANTHROPIC_API_KEY": SECRET})
    assert cli("reply", "t", "more", "--wait").returncode == 0
    assert cli.calls(2)[1]["env"]["ANTHROPIC_API_KEY"] == SECRET
