"""Give herdr our plugin, or take it back. herdr's own command does this, even while no server runs."""

import os
import shutil
from importlib import resources
from pathlib import Path

from mw_follow_turn.files import make_folder, replace_file
from mw_follow_turn.siblings import sibling
from mw_follow_turn.turn import own_root
from mw_herdr_client.program import ExitError

from ..programs.time_limit import run_with_time_limit

PLUGIN_ID = "mw-herdr"
HERDR_SECONDS = 10.0


def plugin_folder() -> Path:
    """A copy, because the package's own path changes with each Python and each upgrade."""
    return Path(own_root(), "plugin")


def is_linked(herdr: str) -> bool:
    listed = run_with_time_limit(
        [herdr, "plugin", "list", "--plugin", PLUGIN_ID, "--json"], HERDR_SECONDS
    ).output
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
    if failure := run_with_time_limit([herdr, "plugin", "link", str(folder)], HERDR_SECONDS).failure:
        raise ExitError(f"herdr did not take the plugin: {failure}")


def unlink(herdr: str | None) -> None:
    if herdr:
        # Not `unlink`, which needs a running server. Of a linked plugin, this too removes only the link.
        failure = run_with_time_limit([herdr, "plugin", "uninstall", PLUGIN_ID], HERDR_SECONDS).failure
        if failure and is_linked(herdr):
            raise ExitError(f"herdr did not unlink the plugin: {failure}")
    shutil.rmtree(plugin_folder())


def _files() -> dict[Path, bytes]:
    shipped = resources.files(__package__).joinpath("plugin")
    return {
        plugin_folder() / name: shipped.joinpath(name).read_bytes()
        for name in ("herdr-plugin.toml", "sync.sh")
    }


def _programs() -> Path:
    return Path(os.path.realpath(shutil.which(sibling("mw-reporter")) or "mw-reporter")).parent
