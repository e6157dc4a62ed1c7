"""`start` and `reply` with each real CLI, judged by what reaches the model."""

import re
import shlex
import shutil

import pytest

from tests.real_agents.clis import API_KEY, CLIS
from tests.real_agents.scripted_model import structured_result
from tests.real_agents.tasks import finish_first_turn, stored_tasks, succeed
from tests.support.privacy import SECRET

AWKWARD = "--help \"double\" 'single' $(touch ran) `touch ran` $HOME \\n\n\n\t- a list 🦊👩‍💻 日本語"
# This is just over 1 MB, and under the 1,048,576 characters at which Codex refuses a prompt.
MEGABYTE = "".join(f"Line {number:06} of a long text.\n" for number in range(36_000)) + "The end."
# Where each CLI keeps its sessions, under the home folder.
SESSION_FOLDERS = {
    "claude": ".claude/projects",
    "codex": ".codex/sessions",
    "opencode": ".local/share/opencode",
    "gemini": ".gemini/tmp",
    "pi": ".pi/agent/sessions",
    "qwen": ".qwen/projects",
}


@pytest.mark.parametrize("command", ["start", "run"])
def test_a_reply_from_another_folder_remembers_the_first_turn_and_its_flags(machine, model, cli, command):
    asks = structured_result("needs_input", "One choice is left.", "Which zone?", ["UTC", "Lisbon time"])
    model.on("Fix the heliotrope dates", asks)
    second = model.on("Lisbon time", cli.shell("pwd > where"), "It is set.")
    flags = (*cli.permissive, *cli.model_flags)
    if command == "start":
        succeed(machine, "start", cli.name, "Fix the heliotrope dates", "--name=job", "--", *flags)
    else:
        whole = (cli.name, *cli.headless, *flags)
        succeed(machine, "run", "--name=job", "--", *whole, stdin="Fix the heliotrope dates")
    assert machine.run("mw-cli", "wait", "job").returncode == 2

    succeed(machine, "reply", "job", "2", "--wait", cwd=machine.home)

    request = second.requests[0]
    assert sum("heliotrope dates" in text for text in request.user_texts) == 1
    assert request.model == cli.other_model
    assert (machine.folder / "where").read_text().strip() == str(machine.folder)
    first, last = (machine.json("mw-cli", "result", "job", f"--turn={turn}", "--json") for turn in (1, 2))
    assert (first["state"], last["state"], last["message"]) == ("needs_input", "done", "It is set.")
    assert first["session_id"] == last["session_id"] is not None


def test_the_standing_instruction_reaches_the_model_beside_the_operators(machine, model, cli):
    first, second = model.on("Begin", "Begun."), model.on("Carry on", "Finished.")
    own = {"codex": ("-c", 'developer_instructions="Speak of zinnias."'), "opencode": (), "gemini": ()}
    flags = own.get(cli.kind, ("--append-system-prompt", "Speak of zinnias."))
    for name in () if flags else ("AGENTS.md", "GEMINI.md"):
        machine.write(f"shop/{name}", "Speak of zinnias.")
    finish_first_turn(machine, cli, "Begin", *flags)
    succeed(machine, "reply", "job", "Carry on", "--wait")
    for request in (first.requests[0], second.requests[0]):
        assert request.holds("needs_input")
        assert request.holds("Speak of zinnias.")


@pytest.mark.parametrize(
    ("text", "way"), [(AWKWARD, "argument"), (f"{AWKWARD}\n{MEGABYTE}", "stdin")], ids=["awkward", "megabyte"]
)
def test_a_prompt_and_a_reply_reach_the_model_unchanged(machine, model, cli, text, way):
    prompt, reply = f"{text} Once.", f"{text} Twice."
    first, second = model.on(" Once.", "Read."), model.on(" Twice.", "Read again.")
    if way == "stdin":
        finish_first_turn(machine, cli, prompt)
        succeed(machine, "reply", "job", "--wait", stdin=reply)
    else:
        succeed(machine, "start", cli.name, prompt, "--name=job")
        succeed(machine, "wait", "job")
        succeed(machine, "reply", "job", reply, "--wait")
    for scene, sent in ((first, prompt), (second, reply)):
        arrived = any(sent in text for text in scene.requests[0].user_texts)
        assert arrived, [text[:200] for text in scene.requests[0].user_texts]
    assert not (machine.folder / "ran").exists()


def test_a_session_that_the_agent_has_lost_is_named_and_the_reply_is_kept(machine, model, cli):
    model.on("Begin", "Begun.")
    second = model.on("Carry on with the zinnias", "Finished.")
    finish_first_turn(machine, cli, "Begin")
    shutil.rmtree(machine.home / SESSION_FOLDERS[cli.kind])

    done = machine.run("mw-cli", "reply", "job", "Carry on with the zinnias", "--wait")

    assert (done.returncode, second.requests) == (1, [])
    assert f"{cli.kind} no longer has this session" in done.stdout + done.stderr
    if cli.name != "opencode2":  # Its reply is refused before it becomes a turn.
        assert "Carry on with the zinnias" in succeed(machine, "logs", "job", "--all")
    assert succeed(machine, "result", "job", "--turn=1").strip() == "Begun."


def test_no_file_holds_a_credential_and_only_its_own_holds_the_first_prompt(machine, model, cli):
    model.on("Fix the dates", "Fixed.")
    model.on("Carry on", "Finished.")
    finish_first_turn(machine, cli, "Fix the dates\nThey concern heliotropes.", *cli.permissive)
    succeed(machine, "reply", "job", "Carry on", "--wait")

    assert stored_tasks(machine)["job"].title == "Fix the dates"
    stored = {path: path.read_bytes() for path in machine.own_root.rglob("*") if path.is_file()}
    assert any(path.name == "private.json" for path in stored)
    for path, content in stored.items():
        assert API_KEY.encode() not in content, path
        assert SECRET.encode() not in content, path
        # Gemini and pi repeat the prompt in their own output, which is stored as it is.
        is_echo = cli.name in ("gemini", "pi") and path.name in ("stdout.log", "tail.log")
        assert is_echo or path.name == "prompt.txt" or b"heliotropes" not in content, path


@pytest.mark.parametrize("name", ["claude", "opencode", "opencode2", "gemini", "qwen"])
def test_the_hint_after_a_denial_lets_the_agent_do_the_work(machine, model, name):
    machine.write("shop/opencode.json", '{"permission": {"bash": "ask"}}')
    machine.write("shop/.qwen/settings.json", '{"tools": {"approvalMode": "default"}}')
    call = CLIS[name].shell("touch made")
    model.on("Make the file", call, "I was not allowed to.")
    model.on("Try again", call, "It is made.")
    succeed(machine, "start", name, "Make the file", "--name=job")
    assert machine.run("mw-cli", "wait", "job").returncode == 2
    assert stored_tasks(machine)["job"].ended_as == "blocked"
    assert not (machine.folder / "made").exists()

    status = machine.run("mw-cli", "status", "job")
    (flags,) = re.findall(r"mw-cli reply job .* -- (.*)", status.stdout + status.stderr)
    succeed(machine, "reply", "job", "Try again", "--wait", "--", *shlex.split(flags))
    assert (machine.folder / "made").exists()
