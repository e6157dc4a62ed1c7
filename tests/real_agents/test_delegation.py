"""The skill, as the real agents find it and as the real Claude Code follows it."""

import re
import shlex
import sys
import time

from mw_cli.setup.skill import SKILL_TEXT
from tests.real_agents.clis import CLIS
from tests.real_agents.interactive import AgentScreen
from tests.real_agents.scripted_model import Held, structured_result
from tests.real_agents.tasks import stored_tasks, transcripts
from tests.support import views
from tests.support.machine import wait_for
from tests.support.repository import Repository
from tests.support.terminals import Tmux

CLAUDE = CLIS["claude"]
_INSTALL_THE_SKILL = """
from mw_cli.setup.skill import SKILL_TEXT, skill_paths

for path in skill_paths():
    path.parent.mkdir(parents=True)
    path.write_text(SKILL_TEXT)
"""


def test_an_agent_finds_the_skill_when_it_is_the_only_one_installed(machine, model, cli):
    for other in CLIS.keys() - {cli.name, cli.name.removesuffix("2")}:  # OpenCode 2 has both names.
        (machine.home / "bin" / other).unlink()
    machine.run(sys.executable, "-c", _INSTALL_THE_SKILL, env={"PATH": str(machine.home / "bin")})
    scene = model.on("Hello", "Good morning.")
    machine.run(cli.name, *cli.headless, *cli.permissive, stdin="Hello")
    assert scene.requests[0].holds("mw-herdr")


def test_every_command_in_the_skill_works(machine, real_herdr, model):
    repository = Repository(machine)
    machine.program("make", "touch ~/checked")
    model.on("Fix the date parser", CLAUDE.shell("echo leap > dates.txt"), "The parser is fixed.")
    model.on("Add CSV export", "The export is there.")
    model.on("Use UTC", Held("This turn is cancelled first."))
    blocks = re.findall(r"```sh\n(.*?)```", SKILL_TEXT, re.DOTALL)
    script = machine.write("skill.sh", "set -ex\n" + "".join(blocks) + "echo all $((1 + 1)) ran")
    model.on("Try the skill", CLAUDE.shell(f"sh {script} > ~/printed 2>&1"), "I have tried it.")
    screen = AgentScreen.in_new_workspace(real_herdr, CLAUDE, machine.folder)
    screen.launch(*CLAUDE.permissive)
    screen.submit("Try the skill")
    screen.shows("I have tried it.")

    printed = (machine.home / "printed").read_text()
    assert "all 2 ran" in printed, printed
    assert "\nThe parser is fixed.\n" in printed
    assert '"message":"The export is there."' in printed
    assert "\n+leap\n" in printed
    assert (repository.subjects(), (machine.home / "checked").exists()) == (["Fix the date parser"], True)
    assert stored_tasks(machine) == {}
    assert views.our_panes(real_herdr) == []


def test_claude_delegates_three_tasks_is_woken_and_reads_their_results(machine, real_herdr, model):
    work = {
        "dates": ("claude", "Fix the date parser", "The parser now reads ISO weeks."),
        "csv": ("codex", "Add CSV export", structured_result("needs_input", "Nearly.", "Which time zone?")),
        "docs": ("pi", "Update the manual", "The manual has a page on exports."),
    }
    endings = [Held(answer) for *_, answer in work.values()]
    scenes = [model.on(prompt, ending) for (_, prompt, _), ending in zip(work.values(), endings, strict=True)]
    starts = [
        CLAUDE.shell(f"mw-cli start {agent} {shlex.quote(prompt)} --name={name} --now --beside --wake")
        for name, (agent, prompt, _) in work.items()
    ]
    model.on("Split the release work", *starts, "Three tasks are running. I will be told when they end.")

    def do_as_the_wake_says(request):
        return CLAUDE.shell("; ".join(re.findall(r"Read it with: (.*)", "\n".join(request.user_texts))))

    woken = model.on("[mw-herdr]", do_as_the_wake_says, "Two are done, and csv asks which time zone to use.")

    with Tmux(machine, "herdr", columns=200, lines=44) as client:
        screen = AgentScreen.in_new_workspace(real_herdr, CLAUDE, machine.folder)
        screen.launch(*CLAUDE.permissive)
        screen.submit("Split the release work")
        screen.shows("Three tasks are running.")
        wait_for(lambda: all(scene.requests for scene in scenes), 90)
        for ending in endings:
            ending.release()
        screen.shows("Two are done")
        time.sleep(4)  # A second wake would have come by now.
        print(client.screen())

    assert len(woken.requests) == 2, transcripts(machine)
    for result in (
        "The parser now reads ISO weeks.",
        "Which time zone?",
        "The manual has a page on exports.",
    ):
        assert woken.requests[1].holds(result)
    assert [task.wake for task in stored_tasks(machine).values()] == ["delivered"] * 3
    assert [pane["tab_id"] for pane in views.our_panes(real_herdr)] == [screen.pane["tab_id"]] * 3
    assert "delivered" in machine.run("mw-cli", "status", "csv").stdout
