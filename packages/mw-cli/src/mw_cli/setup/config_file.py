"""Write herdr's config, and put it back if herdr objects to the result."""

import contextlib
import os
import stat
from pathlib import Path

from mw_herdr_client import Client, HerdrError, current_socket
from mw_herdr_client.program import ExitError
from mw_records.files import make_folder, replace_file

from .installation import backup_path, config_path, read_config, run_herdr


def is_writable() -> bool:
    """Whether we may change the file. We could replace a read-only one, but its owner wants it kept."""
    target = config_path().resolve()
    folders = (_nearest_that_exists(path.parent) for path in (target, backup_path()))
    return all(map(_may_write, [*folders, *([target] if target.exists() else [])]))


def write(text: str, herdr: str | None) -> None:
    target = config_path().resolve()  # A link into the operator's dotfiles must stay a link.
    existed, first_time = target.exists(), not backup_path().exists()
    old, mode = read_config().encode(), stat.S_IMODE(target.stat().st_mode) if existed else 0o600
    objections_before = _objections(herdr)
    make_folder(str(target.parent))
    if first_time:
        replace_file(str(backup_path()), old)
    replace_file(str(target), text.encode(), mode)
    if objections := _objections(herdr) - objections_before:
        if existed:
            replace_file(str(target), old, mode)
        else:
            target.unlink()
        if first_time:
            backup_path().unlink()
        _reload()
        reasons = "; ".join(sorted(objections))
        raise ExitError(f"herdr did not accept the result, so {config_path()} was put back: {reasons}")


def _nearest_that_exists(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.exists())


def _may_write(path: Path) -> bool:
    # The system lets root write to anything, so the mode is looked at as well.
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _objections(herdr: str | None) -> set[str]:
    """What herdr's program and its server find wrong with the config."""
    found = set()
    if herdr:
        output, failure = run_herdr(herdr, "config", "check")
        if failure:
            found = set(output.splitlines()[1:]) or {failure}
    return found | _reload()


def _reload() -> set[str]:
    """Have a running server read the config again, and return what it found wrong."""
    with contextlib.suppress(HerdrError):
        status, diagnostics = Client(current_socket()).reload_config()
        if status != "applied":
            return {"the reload was partial" if status == "partial" else "the reload failed", *diagnostics}
    return set()
