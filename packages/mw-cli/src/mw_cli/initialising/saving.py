"""Add entries to the settings file, and keep all else in it as it is."""

import os
from collections.abc import Sequence
from pathlib import Path

from mw_herdr_client.program import ExitError

from ..settings import settings_path
from ..setup import operators_file
from ..setup.asking import show
from ..setup.toml_text import with_setting_at_an_end
from .proposal import Entry


def save(entries: Sequence[Entry]) -> None:
    """The file is read only now, because the operator may have edited it during the trial."""
    path = Path(settings_path())
    try:
        if not operators_file.is_writable(path):
            raise PermissionError("it or its folder is read-only")
        operators_file.write(path, _with_entries(operators_file.read(path), entries))
    except (OSError, ValueError) as error:
        show(["Set these yourself:", "", *_with_entries("", entries).splitlines()])
        raise ExitError(f"{path} was left as it is: {error}", os.EX_CONFIG) from None


def _with_entries(text: str, entries: Sequence[Entry]) -> str:
    for entry in entries:
        text = with_setting_at_an_end(text, entry.key, entry.value)
    return text
