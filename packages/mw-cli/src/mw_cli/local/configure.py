"""`mw-cli setup --local`: show, ask, then change this machine's herdr."""

import contextlib
import difflib
import os
import sys
from pathlib import Path

from mw_follow_turn.files import make_folder, replace_file
from mw_herdr_client import Client, HerdrError, current_socket
from mw_herdr_client.program import ExitError, UsageError
from mw_herdr_client.text import printable

from ..programs.time_limit import run_with_time_limit
from . import herdr_config, linking
from .installation import config_path, herdr_binary, read_text


def configure_herdr(*, remove: bool, confirmed: bool) -> int:
    path, herdr = config_path(), herdr_binary()
    backup = path.with_name(f"{path.name}.before-mw-herdr")
    old, new = _proposal(path, backup, remove=remove)
    change_plugin = (
        linking.plugin_folder().exists() if remove else bool(herdr and not linking.is_linked(herdr))
    )
    if not remove and not herdr:
        print("herdr's program was not found, so the plugin is left out. Run this again once it is on PATH.")
    if new == old and not change_plugin:
        print("Nothing to change.")
        return 0
    _show(path, old, new)
    if change_plugin:
        print(f"{'Unlink' if remove else 'Link'} the plugin that repairs rows when herdr starts.")
    if not confirmed and not _agrees():
        print("Nothing was changed.")
        return 1
    if new != old:
        _apply(path, backup, new, herdr)
    if remove:
        backup.unlink(missing_ok=True)
        if change_plugin:
            linking.unlink(herdr)
    elif change_plugin and herdr:
        linking.link(herdr)
    print(f"Done. The config as it was is in {backup}." if backup.exists() else "Done.")
    return 0


def _proposal(path: Path, backup: Path, *, remove: bool) -> tuple[str, str]:
    """The config's text, and what it would become. The backup is how we know what we added."""
    try:
        old = read_text(path)
        if not remove:
            return old, herdr_config.merged(old)
        return old, herdr_config.unmerged(old, read_text(backup)) if backup.exists() else old
    except (OSError, ValueError) as error:
        raise ExitError(f"{path} was left as it is: {error}", os.EX_CONFIG) from None


def _show(path: Path, old: str, new: str) -> None:
    for line in difflib.unified_diff(
        old.splitlines(), new.splitlines(), str(path), "would become", lineterm=""
    ):
        print(printable(line))


def _agrees() -> bool:
    print("Go ahead? [y/N] ", end="", flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer:
        print()
        raise UsageError("there was no answer; pass --yes to go ahead without one")
    return answer.strip().lower() in ("y", "yes")


def _apply(path: Path, backup: Path, text: str, herdr: str | None) -> None:
    target = path.resolve()  # A link into the operator's dotfiles must stay a link.
    existed, first_time = target.exists(), not backup.exists()
    old, mode = read_text(target).encode(), target.stat().st_mode & 0o777 if existed else 0o600
    objections_before = _objections(herdr)
    make_folder(str(target.parent))
    if first_time:
        replace_file(str(backup), old)
    replace_file(str(target), text.encode(), mode)
    if objections := _objections(herdr) - objections_before:
        if existed:
            replace_file(str(target), old, mode)
        else:
            target.unlink()
        if first_time:
            backup.unlink()
        _objections(herdr)
        raise ExitError(
            f"herdr did not accept the result, so {path} was put back: {'; '.join(sorted(objections))}"
        )


def _objections(herdr: str | None) -> set[str]:
    """What herdr's program and its server find wrong with the config. Asking the server reloads it."""
    found = set()
    if herdr:
        output, failure = run_with_time_limit([herdr, "config", "check"], linking.HERDR_SECONDS)
        if failure:
            found |= set(output.splitlines()[1:]) or {failure}
    with contextlib.suppress(HerdrError):
        status, diagnostics = Client(current_socket()).reload_config()
        if status != "applied":
            found |= {
                f"the reload was {status}" if status == "partial" else "the reload failed",
                *diagnostics,
            }
    return found
