"""A private real herdr for one test."""

import pytest

from acceptance.private_herdr import PrivateHerdr, herdr_binary
from mw_herdr_client import Client

needs_herdr = pytest.mark.skipif(not herdr_binary(), reason="no herdr in HERDR_BIN or on PATH")


class RealHerdr(PrivateHerdr):
    """Like the fake, it starts with the operator in a workspace of their own."""

    def __init__(self, machine, **env):
        (machine.home / "bin").mkdir(exist_ok=True)
        (machine.home / "bin/herdr").symlink_to(herdr_binary())
        super().__init__(herdr_binary(), machine.env | env, str(machine.socket))

    def __enter__(self):
        self.start()
        self.call("workspace.create", {"label": "mine", "focus": True})
        return self

    def __exit__(self, *_):
        self.stop()

    def call(self, method, params=None):
        return Client(self.socket_path).call(method, params)

    def restart(self):
        self.stop()
        self.start()
