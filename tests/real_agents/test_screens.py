"""What the agents' real screens allow. With `--record-screens` this renews the screens that CI tests on."""

import json
import re

import pytest

from tests.real_agents.interactive import BACKSPACE, CONTROL_C, ESCAPE, AgentScreen
from tests.real_agents.scripted_model import Held
from tests.support import views
from tests.support.machine import PROJECT, wait_for

ANY_HOME = "/Users/developer"
PLACEHOLDERS = {
    "claude": 'Try "fix lint errors"',
    "codex": "Ask Codex to do anything",
    "opencode": 'Ask anything... "Fix broken tests"',
    "pi": "Ask",
}
# The key that opens each, and words that show that it is open. Escape closes all of them.
MENUS = {
    "claude": {"history": ("\x12", "history"), "sessions": ("\x1b[D", "new session"), "help": ("?", "/ for")},
    "codex": {"history": ("\x12", "search"), "sessions": ("\x1b[D", "esc back"), "help": ("?", "/keymap")},
    "opencode": {"commands": ("\x10", "Commands")},
    "pi": {},
}
ASKING_FLAGS = {"codex": ("--sandbox", "read-only", "--ask-for-approval", "on-request")}
PERMISSION_WORDS = {"claude": "Do you want to", "codex": "Would you like", "opencode": "Permission required"}


@pytest.fixture
def screen(machine, real_herdr, screen_cli):
    machine.write("shop/opencode.json", '{"permission": {"bash": "ask"}}')
    # A status line may hold the same marks as Claude's input box.
    settings = machine.home / ".claude/settings.json"
    status_line = {"type": "command", "command": r"printf '\033[22m\033[32m❯ shop ─ main\n──────────'"}  # noqa: RUF001
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"statusLine": status_line}))
    screen = AgentScreen.in_new_workspace(real_herdr, screen_cli, machine.folder)
    screen.launch(*ASKING_FLAGS.get(screen_cli.name, ()))
    return screen


@pytest.fixture
def expect(screen, machine, request):
    """Check the screen as it is now. Only one whose name starts with `idle` may be typed into."""

    def check(name):
        if name.startswith("idle"):
            screen.becomes_ready()
        else:
            assert not screen.is_ready(), screen.text()
        if request.config.getoption("--record-screens"):
            path = PROJECT / f"tests/cli/screens/{screen.cli.name}/{name}.ansi"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_shortened(screen.text("ansi").replace(str(machine.home), ANY_HOME)).encode())

    return check


def test_only_an_idle_agent_with_an_empty_input_box_is_ready(screen, model, expect):
    answer = Held("Here is the plan.")
    scene = model.on("Make a plan", answer)
    screen.submit("Make a plan")
    # herdr does not see that pi is working, so only pi's screen keeps a wake away.
    wait_for(lambda: scene.requests and (screen.status() == "working" or screen.cli.name == "pi"), 60)
    expect("working")
    answer.release()
    screen.shows("Here is the plan.")
    expect("idle")

    _try_drafts(screen, expect)
    _try_dialogs(screen, model, expect)

    screen.herdr.call("pane.focus", {"pane_id": views.split(screen.herdr, screen.pane)["pane_id"]})
    screen.press("")
    expect("idle-in-half-a-tab")
    screen.press("x")
    expect("draft-in-half-a-tab")


def _try_drafts(screen, expect):
    drafts = {
        "draft": "half a thought",
        "draft-of-several-lines": "first\nsecond",
        "draft-under-blank-lines": "\n\nthird",
        "draft-like-the-placeholder": PLACEHOLDERS[screen.cli.kind],
    }
    for name, draft in drafts.items():
        screen.paste(draft)
        expect(name)
        screen.press(CONTROL_C)
        screen.becomes_ready()
    screen.press("x", "\x1b[D")
    expect("draft-of-one-letter-under-the-cursor")
    screen.press("\x1b[C", BACKSPACE, "!")
    expect("shell-mode")
    screen.press(BACKSPACE)
    screen.becomes_ready()


def _try_dialogs(screen, model, expect):
    for name, (key, words) in MENUS[screen.cli.kind].items():
        screen.press(key)
        screen.shows(words)
        expect(f"dialog-{name}")
        screen.press(ESCAPE)
        screen.becomes_ready()
    screen.submit("/model")
    screen.shows(screen.cli.model_menu_words)
    expect("dialog-model")
    screen.press(ESCAPE)
    screen.becomes_ready()

    if screen.cli.kind not in PERMISSION_WORDS:
        return
    call = screen.cli.shell("touch notes.txt")
    if screen.cli.name == "codex":
        call.arguments.update(sandbox_permissions="require_escalated", justification="It writes a file.")
    model.on("Take notes", call, "I took none.")
    screen.submit("Take notes")
    screen.shows(PERMISSION_WORDS[screen.cli.kind])
    expect("dialog-permission")
    screen.press(ESCAPE)
    expect("idle-after-a-refusal")


def _shortened(screen):
    """Most of a screen is its blank middle, so any line that repeats is kept only six times."""
    return re.sub(r"(?m)^((.*\n)\2{5})\2+", r"\1", screen)
