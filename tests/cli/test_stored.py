"""What an earlier release stored opens whole, and what a later one has added to it is kept."""

import json
import shutil
from pathlib import Path

import pytest

from tests.cli import shell_claude
from tests.cli.stored import STORED, unpack_format_2
from tests.support.machine import assert_refused, needs


def test_records_of_format_1_still_open_whole(machine):
    """`format-1` was written by the first release. It must never be edited."""
    shutil.copytree(STORED / "format-1", machine.home / "old")
    env = {"MW_ROOT": f"{machine.home}/old"}
    (task,) = machine.json("mw-cli", "list", "--json", env=env)["tasks"]
    assert (task["title"], task["source"], task["agent"]) == ("Add CSV export", "run", "claude")
    assert [(turn["state"], turn["detail"]) for turn in task["turns"]] == [
        ("failed", "agent exited 2"),
        ("needs_input", "Zone?"),
    ]
    assert task["questions"] == [{"text": "Zone?", "options": ["UTC"]}]
    assert machine.run("mw-cli", "logs", task["task_id"], "--turn=1", env=env).stdout.startswith(
        "no such flag\n"
    )
    assert "? Zone?\n  1. UTC" in machine.run("mw-cli", "logs", task["task_id"], env=env).stdout
    assert (
        machine.run("mw-cli", "run", f"--task={task['task_id']}", "--", "true", env=env).stdout
        == "turn 3: done\n"
    )


def test_a_follow_up_gives_a_turn_of_format_1_its_own_summary(cli, machine):
    shutil.copytree(STORED / "format-1", machine.own_root)
    assert machine.json("mw-cli", "result", "dd9e", "--json")["questions"] == [
        {"text": "Zone?", "options": ["UTC"]}
    ]
    cli("run", "--task=dd9e", "--", "true")
    assert [turn["detail"] for turn in cli.status("dd9e")["turns"]] == ["agent exited 2", "Zone?", ""]


def test_a_task_of_format_1_with_a_session_takes_a_reply(cli, machine):
    """Release 4a8c2ba wrote `format-1-with-replies`, in which only the home folder was renamed."""
    shutil.copytree(STORED / "format-1-with-replies", machine.own_root, symlinks=True)
    (private,) = machine.own_root.rglob("private.json")
    private.write_text(private.read_text().replace("/Users/dev", str(machine.home)))
    task = cli.status("csv")
    assert (task["title"], task["group"], task["folder_name"]) == ("Add CSV export", "release", "shop")
    assert [turn["state"] for turn in task["turns"]] == ["done", "needs_input"]
    assert "> ask UTC local" in cli("logs", "csv", "--all").stdout
    session = machine.json("mw-cli", "result", "csv", "--json")["session_id"]

    assert cli("reply", "csv", "2", "--wait", cwd="/", env={"EDITOR": "vi"}).returncode == 0
    (call,) = cli.calls()
    assert (call["prompt"], call["folder"]) == ("local", str(machine.folder))
    assert (call["env"]["ANTHROPIC_BASE_URL"], call["env"]["EDITOR"]) == ("http://first.test", "vi")
    assert {"small", session} <= set(call["arguments"])


@pytest.fixture
def git(cli, machine):
    """It runs in the repository of format 2, whose tasks are all in place."""

    def run(*words):
        done = machine.run(needs("git"), *words)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    unpack_format_2(machine)
    shell_claude.install(machine)
    return run


def succeed(cli, *words):
    done = cli(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_worktrees_of_format_2_open_whole(cli, git):
    assert cli.stages() == {
        **dict.fromkeys(("unmerged", "lower", "upper", "set-up"), "ready"),
        **dict.fromkeys(("merged", "failed-merged"), "merged"),
        "reopened": "waiting",
        "withdrawn": "cancelled",
        "unchanged": "unchanged",
    }
    assert cli.status("unmerged")["turns"][0]["check"] == "passed"
    assert cli.status("merged")["worktree"]["commit"] == git("rev-parse", "main~3")[0]
    for name in ("unmerged", "lower", "upper", "set-up", "merged"):
        assert succeed(cli, "diff", name, "--", "--name-only").split() == [f"{name}.txt"]


def test_worktrees_of_format_2_take_replies_and_are_merged(cli, git, machine):
    names = ("unmerged", "lower", "upper", "set-up", "merged", "reopened")
    for name in names:
        succeed(cli, "reply", name, f"echo more >>{name}.txt", "--wait")
    assert_refused(cli("merge", "upper"), 1, "it starts from the work of lower")
    assert f"trash, for 30 days: {machine.own_root}/trash/shop-set-up" in succeed(cli, "merge", "--done")
    landed = {path.stem: path.read_text().split() for path in machine.folder.glob("*.txt")}
    expected = {name: [name, "more"] for name in names} | {"upper": ["lower", "more"]}
    assert landed == expected | {"a": ["one"], "half": ["half"], "withdrawn": ["withdrawn"]}
    assert git("status", "--porcelain") == []
    succeed(cli, "close", "--finished")
    assert (cli.stages(), git("branch", "--format=%(refname:short)")) == ({}, ["main"])
    assert not list(machine.own_root.glob("worktrees/*"))


def test_what_format_2_merged_can_be_undone_or_reset_away_and_its_commits_are_not_the_agents(cli, git):
    git("reset", "-q", "--hard", "HEAD~")
    succeed(cli, "undo", "merged")
    assert "skipped task withdrawn" in cli("close", "--failed").stderr
    succeed(cli, "merge", "merged", "withdrawn", "unmerged", "--force")
    assert " ".join(git("log", "-3", "--format=%B")) == "Job unmerged Job withdrawn Job merged"


def test_worktrees_of_format_2_are_closed_and_their_work_is_kept(cli, git, machine):
    succeed(cli, "close", *cli.stages())
    assert (cli.stages(), list(machine.own_root.glob("worktrees/*"))) == ({}, [])
    branches = git("branch", "--format=%(refname:short)")
    assert branches == ["main", "mw/lower", "mw/set-up", "mw/unmerged", "mw/upper"]
    assert git("show", *(f"{branch}:{branch[3:]}.txt" for branch in branches[1:])) == [
        "lower",
        "set-up",
        "unmerged",
        "lower",
    ]


def test_a_linked_worktree_becomes_private_with_all_that_was_under_way_in_it(cli, git, machine):
    folder = Path(succeed(cli, "path", "unmerged").strip())
    busy = """git init -q -b main ~/lib; git -C ~/lib commit -q --allow-empty -m First
        git -c protocol.file.allow=always submodule -q add ~/lib lib; git switch -qc side; git commit -qm Side
        echo staged >a.txt; git add a.txt; echo edited >a.txt; git bisect start"""
    assert machine.run("sh", "-ec", busy, cwd=folder).returncode == 0
    state = ("sh", "-ec", "git status; git diff --cached; git log --format=%H; git -C lib status; git reflog")
    before = machine.run(*state, cwd=folder)
    assert succeed(cli, "diff", "unmerged", "--", "--name-only").split() == [
        ".gitmodules",
        "a.txt",
        "lib",
        "unmerged.txt",
    ]
    assert (before.returncode, machine.run(*state, cwd=folder).stdout) == (0, before.stdout)
    assert ((folder / ".git").is_dir(), str(folder) in git("worktree", "list")) == (True, False)


def test_a_commit_made_in_a_linked_worktree_does_not_undo_later_edits(cli, git, machine):
    folder = succeed(cli, "path", "unmerged").strip()
    edits = "echo x | tee key a.txt; git add -A; git commit -qm Mine; rm key; echo y >a.txt"
    assert machine.run("sh", "-ec", edits, cwd=folder).returncode == 0
    succeed(cli, "merge", "unmerged")
    assert git("show", "--format=", "--name-only") + git("show", "main:a.txt") == [
        "a.txt",
        "unmerged.txt",
        "y",
    ]


def test_a_merge_that_was_killed_with_head_on_the_target_deletes_nothing(cli, git, machine):
    """The files are back at their base, and the ledger says that HEAD was about to follow them."""
    folder, key = succeed(cli, "path", "unmerged").strip(), cli.status("unmerged")["task_id"]
    path = machine.folder / f".git/mw-worktrees/by-key/{key}/ledger.json"
    ledger = json.loads(path.read_text())
    killed = f"""echo x >theirs; git add theirs; git commit -qm Theirs
        cd {folder}; git merge -q --no-edit main; rm theirs"""
    assert machine.run("sh", "-ec", killed).returncode == 0
    merged, target = git("rev-parse", "mw/unmerged", "main")
    path.write_text(
        json.dumps(ledger | {"tip": merged, "base": target, "move": [merged, ledger["tip"], ledger["base"]]})
    )
    succeed(cli, "merge", "unmerged")
    assert git("show", "--format=", "--name-status") == ["A", "unmerged.txt"]


def test_a_linked_worktree_whose_folder_has_gone_is_made_again(cli, git):
    shutil.rmtree(succeed(cli, "path", "unmerged").strip())
    succeed(cli, "reply", "unmerged", "cp unmerged.txt copy.txt", "--wait")
    assert git("log", "--format=", "--name-only", "main..mw/unmerged") == ["copy.txt", "unmerged.txt"]


def test_a_merge_of_format_2_does_not_hide_a_reply_that_fails(cli, git):
    assert cli("reply", "failed-merged", "false", "--wait").returncode == 1
    assert cli.status("failed-merged")["stage"] == "failed"


def test_keys_of_a_later_release_are_kept_in_every_file(cli, git, machine):
    folder = (machine.own_root / "names/unmerged").resolve()
    ledger = machine.folder / f".git/mw-worktrees/by-key/{folder.name}/ledger.json"

    def objects_in(record):
        """Those that have fields, and not those that are keyed by a name or an id."""
        inner = [record.get(key) for key in ("launch", "worktree", "rules")]
        inner += record.get("sessions", {}).values()
        for turn in record.get("turns", [])[:1]:
            inner += [turn, turn["notes"], turn["queue"]]
        return [record, *filter(None, inner)]

    counts = {}
    for path in (ledger, *folder.glob("*.json")):
        objects = objects_in(record := json.loads(path.read_text()))
        for each in objects:
            each["later"] = [1]
        path.write_text(json.dumps(record))
        counts[path] = len(objects)
    assert sorted(counts.values()) == [1, 1, 5, 5]
    assert "unmerged.txt" in succeed(cli, "diff", "unmerged")
    succeed(cli, "reply", "unmerged", "echo more >>unmerged.txt", "--wait")
    assert {path: path.read_text().count('"later"') for path in counts} == counts
    assert "merged into main" in succeed(cli, "merge", "unmerged")
    assert (folder / "status.json").read_text().count('"later"') == 5


def test_a_minor_value_of_another_type_costs_only_itself(cli, git, machine):
    folder = (machine.own_root / "names/unmerged").resolve()
    for path, old, new in [
        (folder / "status.json", '"counts": true', '"counts": "yes"'),
        (
            machine.folder / f".git/mw-worktrees/by-key/{folder.name}/ledger.json",
            '"set_up": false',
            '"set_up": 1',
        ),
    ]:
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    assert "merged into main" in succeed(cli, "merge", "unmerged")
