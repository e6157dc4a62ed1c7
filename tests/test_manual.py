"""The README and the manual are run as they are written, so that a stale command or link fails here."""

import importlib
import itertools
import json
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mw_cli.demo.scripts import Claude, Codex
from tests.support.machine import PROGRAMS, PROJECT, needs, wait_for
from tests.support.records import PoolTask
from tests.support.streams import lines
from tests.support.terminals import Pty

PAGES = ["README.md", "CONTRIBUTING.md", *sorted(f"docs/{page.name}" for page in PROJECT.glob("docs/*.md"))]

# These need a package index, or would run this suite again. Each names the file, and the text in it, that
# covers the command instead.
NOT_RUN = {
    "pipx install .": ("tests/test_packaging.py", "def test_the_root_installs_and_reports"),
    "python3 -m venv .venv && .venv/bin/pip install -q nox && .venv/bin/nox": (
        ".ci/run",
        "python3 -m venv .venv && .venv/bin/pip install -q nox && .venv/bin/nox",
    ),
    ".venv/bin/pip install -q -e . pytest pytest-xdist jsonschema": (
        "tests/test_packaging.py",
        "def test_the_root_matches_its_members",
    ),
    ".venv/bin/pytest tests/agents/test_readers.py": ("tests/agents/test_readers.py", "def test_"),
    "nox -s agents": ("tests/real_agents/test_outcomes.py", "def test_"),
    "nox -s agents -- -k codex": ("tests/real_agents/clis.py", "codex"),
    "AGENTS_PREFIX=~/agents nox -s agents": ("noxfile.py", '"AGENTS_PREFIX"'),
    "nox -s agents -- tests/real_agents/test_screens.py --record-screens": (
        "tests/real_agents/test_screens.py",
        "--record-screens",
    ),
    "nox -s acceptance": ("tests/test_acceptance.py", "def test_it_passes_on_the_fake"),
    "nox -s acceptance -- --worker mac1": ("tests/pool/test_pool_acceptance.py", "--worker"),
}
# Every other command must exit 0. These wait for a task that asks a question.
EXIT_CODES = {"mw-cli wait dates csv tests": 2}
# No other command may complain.
NOTICES = {"mw-cli close --done": "skipped task docs, which has unmerged work"}
ANSWERS = {"[y/N] ": "y\n", "[y/N/e(dit)] ": "y\n", "this work? [y,": "y\n", "Press Enter": "q\n"}
GIT_CONFIG = (
    "[user]\nname = Reader\nemail = reader@example.com\n[init]\ndefaultBranch = main\n[core]\npager = cat\n"
)
# An agent writes its name, and the files that it sees, into a file named for its prompt's first word.
EDIT = """prompt=$([ -t 0 ] || cat); seen=$(ls); word=${prompt%% *}
    [ -z "$word" ] || printf '%s\\n' "${0##*/}" $seen >"$word.txt\""""
WORK, PYTHON, NODE = "docs/work.md", "A Python project", "A Node project"


def tokens_of(page):
    return MarkdownIt().enable("table").parse((PROJECT / page).read_text())


def spans_of(page):
    return [span for token in tokens_of(page) for span in token.children or ()]


def block_lines(page, language, section=""):
    """With a `section`, only the lines that stand under that heading."""
    found, heading = [], ""
    for before, token in itertools.pairwise(tokens_of(page)):
        if before.type == "heading_open":
            heading = token.content
        elif token.type == "fence" and token.info == language and section in ("", heading):
            found += token.content.replace("\\\n", "").splitlines()
    return found


def commands_of(page, section=""):
    uncommented = (re.sub(r"(^|\s+)# .*", "", line) for line in block_lines(page, "sh", section))
    return list(filter(None, uncommented))


def mentions_of(page):
    """The commands that the page names in its sentences, or shows without asking the reader to type them."""
    quoted = [span.content for span in spans_of(page) if span.type == "code_inline"]
    return [text.split() for text in quoted + block_lines(page, "text") if " " in text.strip()]


@pytest.fixture
def reader(machine, herdr):
    """A reader's machine, with stand-ins for all that is not ours. Returns the variables that it has set."""

    def stream(name, script):
        return machine.write(f"{name}.jsonl", lines(*(event for event, _ in json.loads(script.encode())[0])))

    fixed, done = stream("fixed", Claude().finish("Fixed.")), stream("done", Codex().finish("Done."))
    asks = stream("asks", Codex().ask("One choice is left.", "Which time zone?", "UTC", "local"))
    machine.program(
        "claude",
        f"""case " $* " in *" -p "*) ;; *) echo "Press Enter"; read key; exit;; esac
        {EDIT}; cat {fixed}""",
    )
    machine.program(
        "codex",
        f"""case " $* " in *" exec "*) ;; *) echo "Press Enter"; read key; exit;; esac
        {EDIT}; case "$prompt" in *CSV*) cat {asks};; *) cat {done};; esac""",
    )
    machine.program("pytest", 'echo "$PWD" >>~/checked')
    machine.program(
        "uv",
        """case $1 in
            sync) mkdir -p .venv; touch .venv/ready;;
            run) ls .venv/ready && pytest;;
        esac""",
    )
    machine.program(
        "npm",
        """case $1 in
            install) mkdir -p node_modules; touch node_modules/ready;;
            run) ls node_modules/ready .env.test && echo "$PWD" >>~/checked;;
        esac""",
    )
    machine.program("gh", f'exec {sys.executable} -S {PROJECT}/tests/cli/stand_in_gh.py "$@"')
    machine.program("make", "echo 12 passed")
    machine.program(
        "herdr",
        """case "$1 $2" in
            "--version ") echo herdr 0.8.2;;
            "plugin link") echo '"mw-herdr"' >~/plugins;;
            "plugin list") cat ~/plugins 2>/dev/null;;
        esac""",
    )
    machine.program("ssh", "exec sh -s")  # Every worker of the pool is this machine.
    (machine.folder / "docs").symlink_to(PROJECT / "docs")
    machine.write(".gitconfig", GIT_CONFIG)
    machine.write("shop/.gitignore", ".venv\n")
    git(machine, "init", "--bare", "../origin.git")
    for command in (
        "init",
        "add .",
        "commit -m Begin",
        "remote add origin ../origin.git",
        "push -u origin main",
    ):
        git(machine, *command.split())
    return dict(
        zip(("project_id", "worktree_id", "job_id"), PoolTask(machine.host_root).end().ids, strict=True)
    )


def git(machine, *arguments):
    done = machine.run(needs("git"), *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def type_at_a_terminal(machine, command, variables):
    """Answers whatever the command asks. Returns its exit code and what it printed."""
    terminal = Pty(machine, needs("bash"), "-o", "pipefail", "-c", command, env=variables)
    answered = dict.fromkeys(ANSWERS, 0)

    def has_ended():
        shown = terminal.read()
        for question, answer in ANSWERS.items():
            if shown.count(question) > answered[question]:
                answered[question] += 1
                terminal.type(answer)
        return terminal.process.poll() is not None

    wait_for(has_ended, seconds=90)
    return terminal.process.returncode, terminal.read()


def type_all(machine, commands, variables):
    for command in commands:
        if command not in NOT_RUN:
            code, shown = type_at_a_terminal(machine, command, variables)
            assert code == EXIT_CODES.get(command, 0), f"{command}\n{shown}"
            # Inside `$(…)` or a loop, a command's failure shows only in what it says.
            # Quick jobs may all have ended before a `wait` begins.
            complaint = re.search(r"(?m)Traceback|not found|^mw-[a-z-]+: (?!no task is running)", shown)
            assert NOTICES[command] in shown if command in NOTICES else not complaint, f"{command}\n{shown}"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page not in ("README.md", WORK) and set(commands_of(page)) - NOT_RUN.keys()],
)
def test_a_pages_commands_work_in_order(machine, reader, page):
    if page == "docs/pool.md":
        example = (PROJECT / "docs/examples/config.toml").read_text()
        machine.write(".config/mac-worker/config.toml", example)
    type_all(machine, commands_of(page), reader)


def subjects(machine, branch="main"):
    """The commits since the first, oldest first."""
    return git(machine, "log", "--reverse", "--format=%s", branch)[1:]


def work_branches(machine):
    return git(machine, "branch", "--list", "--format=%(refname:short)", "mw/*")


def commit_project(machine, files):
    for name, text in files.items():
        (machine.folder / name).write_text(text)
    for command in ("add .", "commit --amend -m Begin", "push --force origin main"):
        git(machine, *command.split())


def python_project(machine):
    jobs = "".join(f"{line}\n" for line in block_lines(WORK, "text", PYTHON))
    files = {"pyproject.toml": "", "uv.lock": 'name = "pytest"', "test_dates.py": "", "TODO.md": jobs}
    commit_project(machine, files)


def assert_saved_as_shown(machine, section):
    shown = tomllib.loads("\n".join(block_lines(WORK, "toml", section)))["projects"]
    saved = tomllib.loads((machine.home / ".config/mw-herdr/config.toml").read_text())["projects"]
    assert shown
    assert shown.items() <= saved.items()


def checked_folders(machine):
    return (machine.home / "checked").read_text().splitlines()


def test_the_readme_takes_a_file_of_jobs_to_commits(machine, reader):
    python_project(machine)
    first = commands_of("README.md")[:3]
    assert first == ["mw-cli init", "mw-cli start claude --jobs=TODO.md", "mw-cli review"]
    type_all(machine, [*first[:2], "mw-cli wait", first[2]], reader)  # The night passes.
    assert sorted(subjects(machine)) == ["Change Add.txt", "Change Fix.txt"]

    type_all(machine, commands_of("README.md")[3:], reader)
    subject = "Change Document.txt and Show.txt"
    assert subjects(machine)[2:] == [subject, f'Revert "{subject}"']
    # Its merge was undone, so `close --done` has spared its work.
    assert git(machine, "show", "mw/docs:Show.txt")[0] == "codex"


def test_the_python_example_lands_a_checked_commit_for_each_job(machine, reader):
    python_project(machine)
    type_all(machine, commands_of(WORK, PYTHON), reader)
    assert_saved_as_shown(machine, PYTHON)
    assert sorted(subjects(machine)) == ["Change Add.txt", "Change Fix.txt"]
    assert len(checked_folders(machine)) == 4  # The trial, each job, and the batch.
    assert not work_branches(machine)
    assert not git(machine, "status", "--porcelain")


def test_the_node_example_ends_with_a_pull_request_and_no_merge(machine, reader):
    machine.folder = machine.folder.rename(machine.home / "site")
    package = json.dumps({"scripts": {"test": "node --test"}})
    ignored = dict.fromkeys((".gitignore", ".worktreeinclude"), ".env.test\n")
    commit_project(machine, {"package.json": package, ".env.test": "", **ignored})
    type_all(machine, commands_of(WORK, NODE), reader)
    assert_saved_as_shown(machine, NODE)
    assert len(checked_folders(machine)) >= 3
    assert not subjects(machine)
    assert subjects(machine, "origin/mw/sitemap") == ["Change Add.txt", "Change Leave.txt"]
    pulls = json.loads((machine.home / "pulls.json").read_text())
    assert [pull["headRefName"] for pull in pulls] == ["mw/sitemap"]


def ends_with_the_chosen_work_alone(machine):
    assert subjects(machine) == ["Change Speed.txt"]
    assert (machine.folder / "Speed.txt").read_text().startswith("codex")
    assert not work_branches(machine)


def ends_with_the_work_and_its_review(machine):
    assert subjects(machine) == ["Change Add.txt", "Change Review.txt"]
    assert "Add.txt" in git(machine, "show", "main:Review.txt")
    assert git(machine, "show", "--name-only", "--format=", "main") == ["Review.txt"]


RECIPES = {
    "The same job for two agents": ends_with_the_chosen_work_alone,
    "A second agent that follows the work": ends_with_the_work_and_its_review,
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_works_with_the_settings_on_its_page(machine, reader, recipe):
    machine.settings("\n".join(block_lines(WORK, "toml", "Settings")))
    type_all(machine, commands_of(WORK, recipe), reader)
    RECIPES[recipe](machine)
    assert checked_folders(machine)
    assert not git(machine, "status", "--porcelain")


def test_each_command_on_the_page_of_examples_is_in_one():
    examples = (PYTHON, NODE, *RECIPES)
    assert commands_of(WORK) == [command for each in examples for command in commands_of(WORK, each)]


def test_each_exception_is_still_in_the_manual_and_is_covered():
    assert {*NOT_RUN, *EXIT_CODES, *NOTICES} <= {command for page in PAGES for command in commands_of(page)}
    for path, text in NOT_RUN.values():
        assert text in (PROJECT / path).read_text(), path


@pytest.mark.parametrize("page", PAGES)
def test_no_command_hides_in_a_block_that_is_not_run(page):
    blocks = [token for token in tokens_of(page) if token.type in ("fence", "code_block")]
    assert {block.info for block in blocks} <= {"sh", "text", "json", "toml", "python", ""}
    typed = re.compile(rf"^(\$ )?({'|'.join(PROGRAMS)}|nox) [\w -]*$", re.MULTILINE)
    assert not [block.content for block in blocks if not block.info and typed.search(block.content)]


def test_the_commands_and_flags_that_sentences_name_exist(machine):
    flags_by_command = {}
    for page in PAGES:
        for program, first, *rest in mentions_of(page):
            if program in PROGRAMS:
                ours = shlex.join([first, *rest]).partition(" -- ")[0]
                command = (program, first) if re.fullmatch("[a-z]+", first) else (program,)
                flags_by_command.setdefault(command, set()).update(re.findall(r"--[a-z-]+", ours))
    assert "--notify" in flags_by_command["mw-cli", "setup"]
    for command, flags in flags_by_command.items():
        usage = machine.run(*command, "--help").stdout
        assert {*command, *flags} <= set(re.findall(r"[\w-]+", usage)), command


def test_the_nox_sessions_that_are_named_exist():
    sessions = re.findall(r"@nox.session\ndef (\w+)", (PROJECT / "noxfile.py").read_text())
    named = {name for page in PAGES for name in re.findall(r"nox -s (\w+)", (PROJECT / page).read_text())}
    assert "agents" in named
    assert named <= set(sessions)


def anchors_of(path):
    """These are made from the headings as GitHub makes them."""
    tokens = tokens_of(path)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_and_anchor_resolves():
    links = [
        (page, span.attrs.get("href") or span.attrs["src"])
        for page in PAGES
        for span in spans_of(page)
        if span.type in ("link_open", "image")
    ]
    assert ("README.md", "docs/herdr.svg") in links
    broken = []
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = PROJECT / Path(page).parent / name if name else PROJECT / page
        if "://" not in link and not (target.exists() and (not anchor or anchor in anchors_of(target))):
            broken.append((page, link))
    assert not broken


def test_the_picture_needs_no_other_file():
    picture = (PROJECT / "docs/herdr.svg").read_text()
    assert re.findall(r"\w+://[^\s\"']+", picture) == ["http://www.w3.org/2000/svg"]


def python_examples(package):
    tokens = tokens_of(f"packages/{package}/README.md")
    return [token.content for token in tokens if token.type == "fence" and token.info == "python"]


def test_the_python_examples_run(machine, herdr):
    task = PoolTask(machine.host_root).end()
    examples = [*python_examples("mw-herdr-client"), *python_examples("mw-follow-turn")]
    runs = [machine.run(sys.executable, "-c", code.replace("/tmp/", f"{machine.home}/")) for code in examples]
    assert [(done.returncode, done.stderr) for done in runs] == [(0, "")] * 3
    assert [sent["title"] for sent in herdr.notifications] == ["Backup"]
    assert re.fullmatch(rf"task {task.id[:12]} · .* \['done'\]\n", runs[-1].stdout)


def test_a_name_is_public_only_if_an_example_shows_it():
    sources = [path for path in PROJECT.glob("packages/*/src/**/*.py") if "__all__" in path.read_text()]
    assert sources
    for path in sources:
        package, _, *parts = path.relative_to(PROJECT / "packages").with_suffix("").parts
        module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
        assert set(module.__all__) <= set(re.findall(r"\w+", "".join(python_examples(package)))), path
