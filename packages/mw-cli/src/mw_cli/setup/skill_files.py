"""Put the delegation skill where this machine's agents look for skills, or take it away."""

import contextlib
from pathlib import Path

from mw_herdr_client.program import ExitError
from mw_records.files import make_folder, replace_file

from .skill import SKILL_TEXT, skill_paths


def missing_or_outdated() -> list[Path]:
    return [path for path in skill_paths() if not path.is_file() or path.read_bytes() != SKILL_TEXT.encode()]


def installed() -> list[Path]:
    return [path for path in skill_paths() if path.is_file()]


def install(paths: list[Path]) -> None:
    for path in paths:
        try:
            make_folder(str(path.parent))
            replace_file(str(path), SKILL_TEXT.encode())
        except OSError as error:
            raise ExitError(f"the skill cannot be written to {path}: {error.strerror}") from None


def remove(paths: list[Path]) -> None:
    for path in paths:
        try:
            path.unlink()
        except OSError as error:
            raise ExitError(f"{path} cannot be deleted: {error.strerror}") from None
        with contextlib.suppress(OSError):  # The folder stays if the operator has put something in it.
            path.parent.rmdir()
