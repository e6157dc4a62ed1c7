"""Install our programs on workers, or take them away."""

import base64
import shlex
from enum import Enum
from importlib import resources

from .config import Worker
from .remote import Reply, ask_all
from .source import Wheel

INSTALL_SECONDS = 300.0
REMOVE_SECONDS = 60.0

_SERVICE_TEMPLATES = ("mw-herdr.watch.plist", "mw-herdr-watch.service")


class Watcher(Enum):
    """A watcher that a service can run. Its value is the arguments of `mw-reporter`."""

    SILENT = "watch"
    NOTIFYING = "watch --notify"


def install(workers: list[Worker], source: Wheel | str, watcher: Watcher | None) -> list[Reply]:
    """With no `watcher`, a service that is already there stays as it is, and is restarted."""
    steps = ["install_programs", *([_write_service(watcher)] if watcher else []), "restart_service"]
    calls = f"begin_install\n{_fetch(source)}\n{{ {' && '.join(steps)}; }} </dev/null\ntell_facts refresh"
    return ask_all(workers, calls, INSTALL_SECONDS)


def remove(workers: list[Worker]) -> list[Reply]:
    return ask_all(workers, "remove_all </dev/null", REMOVE_SECONDS)


def _fetch(source: Wheel | str) -> str:
    if isinstance(source, str):
        return f"source={shlex.quote(source)}"
    # The here-document cannot end early, because its last word has underscores and base64 has none.
    encoded = base64.encodebytes(source.data).decode()
    return f"receive_wheel {shlex.quote(source.name)} <<'END_OF_WHEEL'\n{encoded}END_OF_WHEEL"


def _write_service(watcher: Watcher) -> str:
    templates = [
        resources.files(__package__).joinpath(name).read_text("utf-8") for name in _SERVICE_TEMPLATES
    ]
    return shlex.join(["write_service", *(text.format(arguments=watcher.value) for text in templates)])
