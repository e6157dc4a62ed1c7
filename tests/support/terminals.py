"""Real terminals: a bare pseudo-terminal for what is written, and tmux for what is seen."""

import contextlib
import os
import termios

from tests.support.machine import needs, wait_for


class Pty:
    def __init__(self, machine, *argv, env=None, columns=80):
        self._screen, device = os.openpty()
        self.resize(columns)
        self.settings_at_first = self.settings()
        self.process = machine.start(*argv, env=env, stdin=device, stdout=device, stderr=device)
        os.close(device)
        os.set_blocking(self._screen, False)
        self._output = b""

    def __del__(self):
        os.close(self._screen)

    def resize(self, columns):
        termios.tcsetwinsize(self._screen, (24, columns))

    def settings(self):
        settings = termios.tcgetattr(self._screen)
        settings[3] &= ~termios.PENDIN  # macOS sets this by itself when line editing comes back on.
        return settings

    def type(self, text):
        os.write(self._screen, text.encode())

    def read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._screen, 65536):
                self._output += data
        return self._output.decode(errors="replace").replace("\r\n", "\n")

    def read_to_end(self):
        wait_for(lambda: self.read() is not None and self.process.poll() is not None)
        return self.read()


class Tmux:
    def __init__(self, machine, command, *, columns=100, lines=50):
        self._machine, self._tmux = machine, [needs("tmux"), "-u", "-S", str(machine.home / "tmux.sock")]
        self._do("new-session", "-d", "-x", str(columns), "-y", str(lines), command)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._do("kill-server")

    def press(self, *keys):
        self._do("send-keys", *keys)

    def paste(self, text):
        self._do("set-buffer", text, ";", "paste-buffer", "-p")

    def resize(self, columns):
        self._do("resize-window", "-x", str(columns))

    def screen(self):
        return self._do("capture-pane", "-p")

    def lines(self):
        """The scrollback and the screen, down to the last line that has text."""
        return self._do("capture-pane", "-p", "-S", "-").rstrip("\n").split("\n")

    def shows(self, text):
        wait_for(lambda: text in self.screen())

    def _do(self, *words):
        return self._machine.run(*self._tmux, *words).stdout
