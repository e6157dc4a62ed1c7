"""Give herdr our plugin, or take it back. herdr's own command does this, even while no server runs."""

import os
import shutil
from importlib import resources
from pathlib import Path

from mw_herdr_client.program import ExitError
from mw_herdr_client.siblings import sibling
from mw_records import own_root
from mw_records.files import make_folder, replace_file

from .installation import run_herdr

PLUGIN_ID = "mw-herdr"


def plugin_folder() -> Path:
    """herdr is given a copy, because the package's own path changes with each Python and each upgrade."""
    return Path(own_root(), "plugin")


def is_linked(herdr: str) -> bool:
    listed = run_herdr(herdr, "plugin", "list", "--plugin", PLUGIN_ID, "--json").output
    link = plugin_folder() / "bin"
    copied = all(path.is_file() and path.read_bytes() == data for path, data in _files().items())
    return f'"{PLUGIN_ID}"' in listed and copied and link.is_symlink() and link.readlink() == _programs()


def link(herdr: str) -> None:
    folder = plugin_folder()
    make_folder(str(folder))
    for path, data in _files().items():
        replace_file(str(path), data)
    (folder / "bin").unlink(missing_ok=True)
    (folder / "bin").symlink_to(_programs())
    if failure := run_herdr(herdr, "plugin", "link", str(folder)).failure:
        raise ExitError(f"herdr did not take the plugin: {failure}")


def unlink(herdr: str | None) -> None:
    if herdr:
        # `plugin unlink` needs a running server. `uninstall` does not, and it too removes only our link.
        failure = run_herdr(herdr, "plugin", "uninstall", PLUGIN_ID).failure
        if failure and is_linked(herdr):
            raise ExitError(f"herdr did not unlink the plugin: {failure}")
    shutil.rmtree(plugin_folder())


def _files() -> dict[Path, bytes]:
    shipped = resources.files(__package__).joinpath("plugin")
    return {
        plugin_folder() / name: shipped.joinpath(name).read_bytes()
        for name in ("herdr-plugin.toml", "action.sh")
    }


def _programs() -> Path:
    return Path(os.path.realpath(shutil.which(sibling("mw-reporter")) or "mw-reporter")).parent
