import json

import pytest

from tests.support.streams import lines


@pytest.fixture
def agent(machine):
    """Puts an agent on PATH that prints these events, and returns its name."""

    def install(kind, events, then=""):
        stream = machine.write(f"{kind}.jsonl", events if isinstance(events, bytes) else lines(*events))
        name = "cursor-agent" if kind == "cursor" else kind
        machine.program(name, f"cat {stream}\n{then}")
        return name

    return install


@pytest.fixture
def newest(machine):
    """The task that was updated last."""
    return lambda: next(iter(machine.json("mw-cli", "list", "--json")["tasks"]), None)


@pytest.fixture
def status(machine):
    """The status record of the only task."""

    def read():
        (path,) = machine.own_root.glob("tasks/*/*/status.json")
        return json.loads(path.read_text())

    return read
