"""`start --jobs`: which jobs a file has, and what becomes of them."""

import codecs

import pytest

from mw_cli.starting.jobs_file import jobs_in, name_for
from mw_records import is_name
from tests.cli import shell_claude
from tests.cli.shell_claude import stored_tasks
from tests.support.machine import assert_refused
from tests.support.privacy import SECRET

CLEAN = """# Tonight

These are for the shop.

- [ ] Fix the dates
  in both parsers:

  ```sh
  - not a job
      make test
  ```
- [x] Drop the old table
  - with its index
- Add export
  - as CSV
  - as JSON

## Later

- Añade búsqueda
"""
JOBS = [
    "Fix the dates\nin both parsers:\n\n```sh\n- not a job\n    make test\n```",
    "Add export\n- as CSV\n- as JSON",
    "Añade búsqueda",
]
AS_SAVED = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "blank lines": "\n\n" + CLEAN.replace("\n- ", "\n\n\n- ") + "\n \n",
    "a list that is indented": CLEAN.replace("\n", "\n    "),
    "tabs": CLEAN.replace("\n  ", "\n\t"),
    "no-break spaces": CLEAN.replace("\n- ", "\n1.\xa0").replace("\n  ", "\n\xa0\xa0"),
    "front matter": f"---\ntags:\n  - work\n---\n{CLEAN}",
    "a list in a comment": f"<!--\n- Not yet\n-->\n{CLEAN}",
    "a capital tick": CLEAN.replace("[x]", "[X]"),
    **{bullet: CLEAN.replace("\n- ", f"\n{bullet} ") for bullet in ("*", "+", "•", "1.", "1)", "10.")},
}


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_list_as_people_save_it_gives_the_clean_jobs(text):
    assert jobs_in(text).jobs == JOBS


@pytest.mark.parametrize(
    ("text", "jobs", "prose"),
    [
        (
            "# Jobs\nFix dates\n\n  #12: add export \n-5 is wrong",
            ["Fix dates", "#12: add export", "-5 is wrong"],
            [],
        ),
        ("Jobs\n====\n[x] a\n[ ] b\n<!-- c\nd -->\n☐ e\n☑ f\n---", ["b", "e"], []),
        ("- [-] a\n- [✓] b\n- [ x] c\n- ✅ d\n- ~~e~~\n- [x](url) f", ["[x](url) f"], []),
        ("- a\n  ```\nTraceback\n- no job\n```\n- b", ["a\n```\nTraceback\n- no job\n```", "b"], []),
        ('-\u202f"\xa0" is a space\n-\u2002[x] b', ['"\xa0" is a space'], []),
        ("-\xa0[\xa0]\xa0a\n- [\xa0x\xa0]\xa0b", ["a"], []),
        ("<details>\n- a\n\n</details>\n\n- b", ["a", "b"], []),
        ("Fix a\n-Fix b\n\n- Fix c\n\nThat is all.", ["Fix c"], [1, 2, 6]),
    ],
)
def test_no_line_is_lost_without_a_word(text, jobs, prose):
    assert jobs_in(text) == (jobs, prose)


def test_a_name_is_made_of_the_first_words_without_secrets_or_paths():
    jobs = [
        *JOBS,
        "Add export as CSV, again",
        f"Rotate {SECRET} in /srv/shop/keys",
        "日付を直す",
        "日付",
        "x" * 99,
    ]
    names = []
    for job in jobs:
        names.append(name_for(job, names))
    assert names == [
        *("fix-dates", "add-export", "anade-busqueda", "add-export-as-csv"),
        *("rotate", "job", "job-2", "x" * 26),
    ]
    assert all(map(is_name, names))
    assert name_for("Add a token file", []) == "add-token-file"


@pytest.fixture
def start(cli, machine, repository):
    shell_claude.install(machine)

    def run(content, *options, **more):
        return cli("start", "claude", f"--jobs={machine.write('TODO.md', content)}", *options, **more)

    return run


def test_each_job_gets_a_worktree_and_the_file_can_be_given_again(cli, start, machine, repository):
    first = codecs.BOM_UTF8 + f"- touch one # {SECRET}\r\n- touch two\r\n- touch two\r\n".encode()
    dry = start(first, "--dry-run")
    assert (dry.stdout, stored_tasks(machine)) == (
        "touch-one  touch one # [token]\ntouch-two  touch two\n",
        {},
    )
    assert start(first, "--group=night", "--check=test -e a.txt").stdout == dry.stdout
    again = start(first + b"- touch three")
    assert (again.stdout, "Skipped 2 jobs" in again.stderr) == ("touch-three  touch three\n", True)
    assert cli("wait", "--group=night").stdout.count("done, checked") == 2
    cli("wait", "touch-three")
    assert "3 merged" in cli("merge", "--done").stdout
    assert (start(first).stdout, "1 job that the file has twice" in dry.stderr) == ("", True)
    cli("close", "touch-two")
    assert [
        task["name"]
        for task in machine.json("mw-cli", "start", "claude", "--jobs=~/TODO.md", "--json")["tasks"]
    ] == ["touch-two"]


def test_the_file_itself_is_no_change_that_a_worktree_would_lack(cli, start, repository):
    repository.write({"JOBS.md": "true"})
    assert cli("start", "claude", "--jobs=JOBS.md").stderr == "Started 1 job.\n"
    repository.write({"JOBS.md": "false", "a.txt": "mine"})
    assert "not carried over" in cli("start", "claude", "--jobs=JOBS.md").stderr


def test_another_projects_task_is_no_reason_to_skip_a_job(start, machine, repository):
    repository("clone", "-q", ".", machine.home / "other")
    assert start("true").stdout == "true  true\n"
    assert start("true", cwd=machine.home / "other").stdout == "true-2  true\n"


def test_without_a_cap_four_jobs_run_at_a_time(cli, start):
    done = start("".join(f"- until [ -e ~/go ]; do sleep 0.1; done # {number}\n" for number in range(6)))
    assert "Started 6 jobs, 4 at a time" in done.stderr
    assert sorted(cli.stages().values()) == ["queued"] * 2 + ["running"] * 4
    cli("cancel", "--running", "--queued")
    cli("retry", *cli.stages())
    assert sorted(cli.stages().values()) == ["queued"] * 2 + ["running"] * 4
    cli.let_go()
    assert cli("wait").returncode == 0


def test_an_empty_account_holds_the_jobs_that_are_still_being_queued(cli, start):
    cli.settings("max_running = 1")
    start("".join(f"- ! echo 'Credit balance is too low' # {number}\n" for number in range(12)))
    cli("wait")
    assert sorted(cli.stages().values()) == ["failed"] * 2 + ["queued"] * 10


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has no job"),
        ("# Jobs\n\nAll done.\n\n- [x] Fix\n- [ ]\n", "has no job"),
        ("".join(f"- Job {number}\n" for number in range(501)), "has 501 jobs, and the limit is 500"),
        ("- Fix " + "x" * 1024 * 1024, "is over 1 MiB"),
        ("- Fix\n- Café".encode("cp1252"), "is not UTF-8, in line 2"),
        ("- Fix\n  ```\n- Add", "the code block that begins in line 2 never ends"),
        ("- Fix".encode("utf-16"), "is not UTF-8"),
        ("- Fix".encode("utf-16-le"), "is not UTF-8"),
    ],
    ids=["empty", "ticked", "many", "large", "cp1252", "open fence", "UTF-16", "UTF-16 without a BOM"],
)
def test_a_file_that_will_not_do_is_refused_by_name_before_anything_starts(start, machine, content, cause):
    assert_refused(refused := start(content), 64, cause)
    assert "TODO.md" in refused.stderr
    assert not stored_tasks(machine)


def test_what_is_for_one_task_does_not_go_with_a_file(cli, start):
    assert_refused(start("true", "--name=t"), 64, "--name does not go with --jobs")
    assert_refused(cli("start", "claude", "true", "--dry-run"), 64, "--dry-run needs --jobs")
    assert_refused(cli("start", "claude", "--jobs=gone.md"), 66, "gone.md cannot be read")
