"""What `setup` installs on a worker: a URL for the worker to fetch, or a wheel that we send."""

import base64
import hashlib
import io
import re
import zipfile
from importlib import metadata, resources
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import orjson

from mw_herdr_client.program import UsageError

MAX_WHEEL_BYTES = 16 * 1024 * 1024

_LIBRARIES = ("mw_agents", "mw_records", "mw_worktrees")
_WHEEL_NAME = re.compile(r"\w[\w.+!-]*\.whl", re.ASCII)
_REMOTE_URL = re.compile(r"(?:git\+)?(?:https?|ssh|git|file)://\S+")


class Wheel(NamedTuple):
    name: str
    data: bytes


def choose_source(given: str | None) -> Wheel | str:
    if given is None:
        return _own_source()
    if given.startswith("file://"):
        given = unquote(urlsplit(given).path)
    if _REMOTE_URL.fullmatch(given):
        return given
    path = Path(given).expanduser()
    if not _WHEEL_NAME.fullmatch(path.name):
        raise UsageError("--from must be a wheel (a .whl file) or a URL such as git+https://…")
    try:
        if path.stat().st_size > MAX_WHEEL_BYTES:
            raise UsageError(f"--from: {given} is over 16 MiB")
        return Wheel(path.name, path.read_bytes())
    except OSError as error:
        raise UsageError(f"--from: {given}: {error.strerror}") from None


def _own_source() -> Wheel | str:
    """A worker cannot reach a folder or a file of this machine's, so an installation from one is repacked."""
    try:
        distribution = metadata.distribution("mw-herdr")
    except metadata.PackageNotFoundError:
        raise UsageError("--from is needed, since this was not installed as mw-herdr") from None
    match orjson.loads(distribution.read_text("direct_url.json") or "{}"):
        case {"url": str(url)} if url.startswith("file:"):
            pass
        case {"url": str(url), "vcs_info": {"vcs": vcs, "commit_id": commit}}:
            return f"{vcs}+{url}@{commit}"
        case {"url": str(url)}:
            return url
    return _repack(distribution)


def _repack(distribution: metadata.Distribution) -> Wheel:
    stem = f"mw_herdr-{distribution.version}"
    files = {
        f"{stem}.dist-info/{name}": (distribution.read_text(name) or "").encode()
        for name in ("METADATA", "WHEEL", "entry_points.txt")
    }
    for name in (*_LIBRARIES, *(script.module.partition(".")[0] for script in distribution.entry_points)):
        package = Path(str(resources.files(name)))
        for path in package.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                files[path.relative_to(package.parent).as_posix()] = path.read_bytes()
    record = f"{stem}.dist-info/RECORD"
    lines = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
    return Wheel(f"{stem}-py3-none-any.whl", archive.getvalue())


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
