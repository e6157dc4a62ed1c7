"""Write herdr's config, and put it back if herdr objects to the result."""

import contextlib

from mw_herdr_client import Client, HerdrError, current_socket
from mw_herdr_client.program import ExitError

from . import operators_file
from .installation import backup_path, config_path, read_config, run_herdr


def is_writable() -> bool:
    return all(map(operators_file.is_writable, (config_path(), backup_path())))


def write(text: str, herdr: str | None) -> None:
    old, existed, first_time = read_config(), config_path().exists(), not backup_path().exists()
    objections_before = _objections(herdr)
    if first_time:
        operators_file.write(backup_path(), old)
    operators_file.write(config_path(), text)
    if objections := _objections(herdr) - objections_before:
        if existed:
            operators_file.write(config_path(), old)
        else:
            config_path().resolve().unlink()
        if first_time:
            backup_path().unlink()
        _reload()
        reasons = "; ".join(sorted(objections))
        raise ExitError(f"herdr did not accept the result, so {config_path()} was put back: {reasons}")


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
