"""A commit's message is the agent's description of the whole change."""

import json
import shlex

import pytest

from mw_agents.streams.commit_block import commit_message_in
from mw_agents.verdict.summary import summary_of
from tests.support.privacy import SECRET


def saying(text):
    return f"say={shlex.quote(json.dumps(text)[1:-1])}"


def block(text):
    return saying(f"Finished.\n\n```commit\n{text}\n```")


def newest(repository):
    return repository("log", "-1", "--format=%B")


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("Done.\n```commit\nFirst\n```\n```commit\nSecond\n\nWhy.\n```\nBye.", "Second\n\nWhy."),
        ("````commit\nShow code\n\n```\nx = 1\n```\n````", "Show code\n\n```\nx = 1\n```"),
        ("1. Message:\n   ~~~ Commit\r\n   Indented\r\n   ~~~\r\n", "Indented"),
        ("```commit\nNever closed", "Never closed"),
        ("```commitlint\nno\n```\n```sh\ngit commit\n```", ""),
    ],
)
def test_the_block_is_read_as_markdown_is_and_is_no_part_of_the_summary(said, message):
    assert commit_message_in(said) == message
    assert not message or message.split()[0] not in summary_of(said)


def test_the_newest_block_counts_until_its_work_is_merged(cli, jobs, repository):
    jobs(t=f"touch a; {block('First try')}")
    cli("reply", "t", f"touch b; {block('Add a and b')}", "--wait")
    assert cli("reply", "t", "touch c", "--wait").stdout.endswith("It is done.\n")
    cli("merge", "t")
    cli("reply", "t", "touch d", "--wait")
    cli("merge", "t")
    assert repository.subjects() == ["Add a and b", "Change d"]


def test_secrets_local_paths_and_escapes_are_removed(cli, jobs, repository):
    text = (
        f"Serve /health\x1b[2J\n\n- {repository.folder}/src/b.txt\n  reads /Users/me/notes with {SECRET}\n#1"
    )
    jobs(t=f"touch a; {block(text)}")
    cli("merge", "t")
    assert newest(repository) == "Serve /health\n\n- src/b.txt\n  reads [path] with [token]\n#1"


def test_a_title_and_a_message_are_taken_as_typed(cli, jobs, repository):
    typed = f"#1 Drop password=old from /srv/app{', and more' * 30}"
    jobs(f"--title={typed}", a="touch a; " + block("Its subject\n\nIts body."), b=f"touch b; {block('No')}")
    cli("merge", "a")
    assert newest(repository) == f"{typed}\n\nIts body."
    cli("merge", "b", f"--message={typed}\n\n{typed}")
    assert newest(repository) == f"{typed}\n\n{typed}"


def test_without_a_block_the_agents_own_commits_speak_and_ours_do_not(cli, jobs, repository):
    jobs("--check=true", t="touch a; git add a; git commit -qm 'Add a' -m 'It was missing.'")
    repository.commit({"mine": ""})
    cli("check", "t")
    cli("reply", "t", "touch b; git add b; git commit -qm 'Add b' -m More", "--wait")
    cli("merge", "t")
    assert newest(repository) == "Add a\n\nIt was missing.\n\n- Add b"
