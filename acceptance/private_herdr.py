"""A real herdr with a home of its own, which asks the network for nothing."""

import os
import shutil
import subprocess
import time
from pathlib import Path

from mw_herdr_client import Client, HerdrError

OFFLINE_CONFIG = "onboarding = false\n\n[update]\nversion_check = false\nmanifest_check = false\n"


def herdr_binary() -> str | None:
    found = shutil.which(os.environ.get("HERDR_BIN") or "herdr")
    return found and os.path.abspath(found)


class PrivateHerdr:
    """Serves at `socket_path`, with the config of `env`'s `HOME`."""

    def __init__(self, binary: str, env: dict[str, str], socket_path: str) -> None:
        self.socket_path = socket_path
        self.config = Path(env["HOME"], ".config/herdr/config.toml")
        self.config.parent.mkdir(parents=True, exist_ok=True)
        self.config.write_text(OFFLINE_CONFIG)
        self._command = [binary, "server"]
        self._env = env | {"HERDR_SOCKET_PATH": socket_path}
        self._server: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        quiet = subprocess.DEVNULL
        self._server = subprocess.Popen(
            self._command, env=self._env, cwd=self._env["HOME"], stdin=quiet, stdout=quiet, stderr=quiet
        )
        give_up_at = time.monotonic() + 20
        while True:
            try:
                Client(self.socket_path).snapshot()
                return
            except HerdrError:
                if time.monotonic() > give_up_at:
                    self._server.kill()
                    raise
                time.sleep(0.02)

    def stop(self) -> None:
        if self._server:
            try:
                Client(self.socket_path).call("server.stop")
                self._server.wait(30)
            except (HerdrError, subprocess.TimeoutExpired):
                self._server.kill()
                self._server.wait()
            self._server = None

    @property
    def pid(self) -> int:
        return self._server.pid if self._server else 0
