"""After `reply --allow`, a real CLI runs the call that it was denied, and is still denied its neighbours."""

import pytest

from tests.real_agents.clis import CLIS
from tests.real_agents.dialects import Call
from tests.real_agents.tasks import succeed

MAKEFILE = "%:\n\t@touch $@\n"
# Each line that Claude is granted, with the files that it makes.
LINES = {
    "make plain": "plain",
    "touch one && touch two": "one two",
    "make left 2>&1; make right": "left right",
    "make piped 2>&1 | grep -v 'a; b' | tail -3": "piped",
    "make quiet 2>/dev/null": "quiet",
    "cd sub && make below": "sub/below",
    "cd sub && make deep 2>&1 | tail -3": "sub/deep",
    "A=1 make a,b": "a,b",
    "touch 'quoted' \"(in) brackets\"": "quoted",
    "sh setup.sh": "set-up",
    "rm -f old.tmp && make clean": "clean",
}
# None of these gets a rule, and each would make a file whose name begins with `bad`.
WITHOUT_A_RULE = [
    "touch *.tmp bad1",
    "echo touch bad2 | sh",
    "echo bad3 | xargs touch",
    "touch $(echo bad4)",
    "eval touch bad5",
    "make plain > bad6",
    "touch bad7\ntouch bad8",
]
NEIGHBOURS = [
    "make plain bad9",
    "make plain; touch bad10",
    "echo bad11 | xargs make plain",
    "MAKEFLAGS=bad12 make plain",
    "touch bad13 y.tmp bad1",
    "sh setup.sh bad14",
    "make below",
    "rm -f -r sub old.tmp && make clean",
]


@pytest.fixture
def grant(machine, model):
    """Has the `denied` calls denied, then replies with `--allow`, and has all the calls tried."""
    machine.write("shop/.qwen/settings.json", '{"tools": {"approvalMode": "default"}}')

    def grant(name, denied, neighbours, *flags):
        model.on("Begin", *denied, "I was not allowed to.")
        model.on("Try again", *denied, *neighbours, "That is all.")
        succeed(machine, "start", name, "Begin", "--name=job", "--", *flags)
        waited = machine.run("mw-cli", "wait", "job")
        assert waited.returncode == 2, waited.stdout
        return waited.stderr, machine.run("mw-cli", "reply", "job", "Try again", "--allow", "--wait")

    return grant


def files_in(folder):
    paths = (str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if not path.startswith(".")}


def write(name, path):
    return Call("Write" if name == "claude" else "write_file", {"file_path": str(path), "content": "new"})


def test_claude_is_granted_exactly_the_commands_that_have_a_rule(machine, model, grant):
    for path, text in {"Makefile": MAKEFILE, "sub/Makefile": MAKEFILE, "setup.sh": "touch set-up $1"}.items():
        machine.write(f"shop/{path}", text)
    before, shell = files_in(machine.folder), CLIS["claude"].shell
    back = f"cd {machine.folder}"  # Claude's shell stays in the folder to which a command has moved it.
    denied = [shell(each) for line in [*LINES, *WITHOUT_A_RULE] for each in (back, line)]

    listed, _ = grant("claude", denied, map(shell, NEIGHBOURS))

    assert [line for line in listed.splitlines() if line.startswith("Denied: ")] == [
        f"Denied: {line}" for line in LINES
    ]
    assert listed.count("no narrow rule (--allowedTools=Bash") == len(WITHOUT_A_RULE)
    assert files_in(machine.folder) - before == {*" ".join(LINES.values()).split(), "(in) brackets"}

    model.on("Widen it", *map(shell, WITHOUT_A_RULE), "They are made.")
    succeed(machine, "reply", "job", "Widen it", "--wait", "--", "--allowedTools=Bash")
    assert files_in(machine.folder) >= {f"bad{number}" for number in range(1, 9)}


@pytest.mark.parametrize("name", ["claude", "qwen"])
def test_a_files_rule_allows_no_other_file(machine, grant, name):
    granted = ["x", "a b", "[id]/(group)/page.tsx", "é+@.txt"]
    denied = [write(name, machine.folder / path) for path in [*granted, "*.py", "sub", "{a,b}"]]
    (machine.folder / "sub").mkdir()
    others = ["sub/x", "xy", "a", "i/(group)/page.tsx", "[id]/group/page.tsx", "éé@.txt", "any.py", "b"]
    neighbours = [*(write(name, machine.folder / path) for path in others), CLIS[name].shell("cp x copy")]

    grant(name, denied, neighbours)

    assert files_in(machine.folder) == set(granted)


@pytest.mark.parametrize("name", ["claude", "qwen"])
def test_a_file_that_was_read_can_then_be_read_and_not_written(machine, model, grant, name):
    notes, other = machine.write("away/notes", "zinnia"), machine.write("away/other", "dahlia")
    tool = "Read" if name == "claude" else "read_file"
    read_notes, read_other = (Call(tool, {"file_path": str(path)}) for path in (notes, other))

    grant(name, [read_notes], [read_other, write(name, notes)])

    transcript = succeed(machine, "logs", "job", "--raw")
    assert ("zinnia" in transcript, "dahlia" in transcript, notes.read_text()) == (True, False, "zinnia")


@pytest.mark.parametrize("name", ["claude", "qwen"])
def test_a_file_that_was_to_be_edited_can_then_be_edited(machine, model, name):
    machine.write("shop/.qwen/settings.json", '{"tools": {"approvalMode": "default"}}')
    path = machine.write("shop/cart.py", "old")
    read, edit = ("Read", "Edit") if name == "claude" else ("read_file", "edit")
    change = {"file_path": str(path), "old_string": "old", "new_string": "new"}
    for cue in ("Begin", "Try again"):
        model.on(cue, Call(read, {"file_path": str(path)}), Call(edit, change), "That is all.")
    succeed(machine, "start", name, "Begin", "--name=job")
    assert "Denied: Edit cart.py\n" in machine.run("mw-cli", "wait", "job").stderr

    succeed(machine, "reply", "job", "Try again", "--allow", "--wait")

    assert path.read_text() == "new"


@pytest.mark.parametrize("name", ["gemini", "qwen"])
def test_a_command_gets_no_rule_where_that_would_allow_further_arguments(machine, model, grant, name):
    shell = CLIS[name].shell
    listed, replied = grant(name, [shell("touch one")], [])
    assert "no narrow rule (--allowed-tools=run_shell_command" in listed
    assert (replied.returncode, "has no narrow rule" in replied.stderr) == (1, True)

    # If this part fails, the agent has gained exact rules, and its commands can be granted.
    model.on("Widen it", shell("touch one two"), "It is made.")
    rules = ["run_shell_command(touch one)", "edit", "write_file"]
    succeed(
        machine, "reply", "job", "Widen it", "--wait", "--", *(f"--allowed-tools={rule}" for rule in rules)
    )
    assert files_in(machine.folder) == {"one", "two"}


def test_codex_is_not_granted_a_wider_sandbox(machine, model):
    model.on("Begin", CLIS["codex"].shell("touch one"), "I could not write it, as the sandbox is read-only.")
    succeed(machine, "start", "codex", "Begin", "--name=job", "--", "--sandbox=read-only")
    assert "no narrow rule (--sandbox=workspace-write" in machine.run("mw-cli", "wait", "job").stderr
    assert machine.run("mw-cli", "reply", "job", "--allow").returncode == 1
