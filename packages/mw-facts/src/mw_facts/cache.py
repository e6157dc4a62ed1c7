"""The last fact that was collected."""

import tempfile
from pathlib import Path

import orjson
import platformdirs

from .fact import Fact


def load() -> Fact:
    """The cached fact, or `unknown` if there is none or it is stale."""
    try:
        fact = Fact.parse(orjson.loads(_path().read_bytes()))
    except (OSError, orjson.JSONDecodeError):
        return Fact()
    return fact if fact.is_fresh else Fact()


def store(fact: Fact) -> None:
    path = _path()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(orjson.dumps(fact._asdict()))
    Path(draft.name).replace(path)


def _path() -> Path:
    return platformdirs.user_cache_path("mw-herdr") / "facts.json"
