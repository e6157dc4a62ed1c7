"""Find a Python environment's editable installs in its files. To run it would be to run an agent's code."""

import ast
import contextlib
import glob
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from mw_records.files import replace_file

_MODULE = r"\w+(?:\.\w+)*"
_POINTERS = ("*.pth", "__editable__*.py", "_editable_impl_*.py", "*.egg-link", "*.dist-info/direct_url.json")


def active_site_packages(environment: Mapping[str, str]) -> list[Path]:
    """Those of the environment that was activated, or else of the first Python on `PATH` and of the user."""
    python = shutil.which("python3", path=environment.get("PATH")) or ""
    activated = environment.get("VIRTUAL_ENV") or environment.get("CONDA_PREFIX")
    prefixes = (
        [activated]
        if activated
        else [os.path.dirname(os.path.dirname(python)), f"{environment.get('HOME')}/.local"]
    )
    patterns = (f"{glob.escape(prefix)}/lib/*/site-packages" for prefix in prefixes if prefix)
    return [Path(folder) for pattern in patterns for folder in glob.glob(pattern)]


def import_folders(site_packages: Path) -> Iterator[str]:
    """The folders that its `.pth` files add to Python's path."""
    for file in site_packages.glob("*.pth"):
        yield from filter(os.path.isabs, map(str.rstrip, _text(file).splitlines()))


def mapped_modules(site_packages: Path) -> Iterator[tuple[str, str]]:
    """Each module that a finder of setuptools maps, with its folder, or with its file less the `.py`."""
    for file in site_packages.glob("__editable__*_finder.py"):
        if found := re.search(r"(?m)^MAPPING\b.*?= (\{.*\})$", _text(file)):
            with contextlib.suppress(ValueError, SyntaxError, TypeError):
                pairs = dict(ast.literal_eval(found[1])).items()
                yield from ((name, str(path)) for name, path in pairs if re.fullmatch(_MODULE, name))


def point_back(site_packages: Path, folder: str, project: str) -> None:
    """Makes each editable install that leads into `folder` lead to the same place in `project`."""
    in_folder = re.compile(f"{re.escape(folder)}(?=[/'\"\n]|$)")
    for file in (file for pattern in _POINTERS for file in site_packages.glob(pattern)):
        if in_folder.search(text := _text(file)):
            with contextlib.suppress(OSError):
                mended = os.fsencode(in_folder.sub(lambda _: project, text))
                replace_file(str(file), mended, file.stat().st_mode & 0o777)


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""
