"""An agent on its own screen in a pane of a real herdr, and an operator at its keyboard."""

import time

from mw_cli.wake.agent_pane import Readiness, readiness
from mw_herdr_client import Client
from mw_records import WakeTarget
from tests.support import views
from tests.support.machine import wait_for

PATIENCE_SECONDS = 90  # OpenCode takes a quarter of a minute to start on a small machine.
BACKSPACE, CONTROL_C, ESCAPE = "\x7f", "\x03", "\x1b"
_OPENING_WORDS = {
    "claude": "manual mode",
    "codex": "? for shortcuts",
    "opencode": "Ask anything",
    "pi": "-model",
}
# On its shared server, Codex's commands do not run under its screen, and so could not wake it.
_ALONE = {"codex": ("--no-daemon",), "opencode2": ("--standalone",)}


class AgentScreen:
    def __init__(self, herdr, cli, pane):
        self.herdr, self.cli, self.pane = herdr, cli, pane
        self._here = {"pane_id": pane["pane_id"]}

    @classmethod
    def in_new_workspace(cls, herdr, cli, folder):
        pane = herdr.call("workspace.create", {"cwd": str(folder), "focus": True})["root_pane"]
        return cls(herdr, cli, pane)

    def launch(self, *flags, alone=True):
        flags += _ALONE.get(self.cli.name, ()) if alone else ()
        views.type_line(self.herdr, self.pane, " ".join(("clear;", self.cli.name, *flags)))
        self.shows(_OPENING_WORDS[self.cli.kind])
        wait_for(lambda: self.status() == "idle", PATIENCE_SECONDS)

    def text(self, form="text"):
        params = self._here | {"source": "visible", "format": form, "strip_ansi": form == "text"}
        return self.herdr.call("pane.read", params)["read"]["text"]

    def status(self):
        return self.herdr.call("pane.get", self._here)["pane"]["agent_status"]

    def shows(self, words):
        try:
            wait_for(lambda: words in self.text(), PATIENCE_SECONDS)
        except AssertionError:
            raise AssertionError(f"{words!r} is not on the screen:\n{self.text()}") from None

    def press(self, *keystrokes):
        """The pause keeps an agent from taking the keystrokes for one paste."""
        for keystroke in keystrokes:
            if keystroke == ESCAPE:
                self.herdr.call("pane.send_keys", self._here | {"keys": ["Escape"]})
            else:
                self.herdr.call("pane.send_text", self._here | {"text": keystroke})
            time.sleep(0.6)

    def paste(self, text):
        self.press(f"\x1b[200~{text}\x1b[201~")

    def submit(self, text):
        self.paste(text)
        self.shows(text)
        self.press("\r")

    def identity(self):
        """The agent as `--wake` would record it."""
        terminal_id = self.herdr.call("pane.get", self._here)["pane"]["terminal_id"]
        processes = Client(self.herdr.socket_path).process_info(self.pane["pane_id"]).processes
        pid = next(process.pid for process in processes if process.name in (self.cli.name, self.cli.kind))
        return WakeTarget(self.pane["pane_id"], terminal_id, self.cli.kind, pid)

    def is_ready(self):
        return readiness(Client(self.herdr.socket_path), self.identity()) is Readiness.READY

    def becomes_ready(self):
        try:
            wait_for(self.is_ready, 30)
        except AssertionError:
            raise AssertionError(f"it is {self.status()} and not ready:\n{self.text()}") from None

    def leave(self):
        self.submit("/quit" if self.cli.name == "pi" else "/exit")
        wait_for(lambda: views.foreground(self.herdr, self.pane).get("name") == "bash", PATIENCE_SECONDS)
