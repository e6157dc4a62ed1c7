"""Run the checklist, print a line a step, and write the record."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import orjson

from mw_cli import __version__
from mw_herdr_client import HerdrError, program, scrub

from .driver import Driver, Json, StepError
from .local import LocalDriver
from .observer import Observer
from .pool import PoolDriver
from .steps import Checklist, PartlySkippedError, SkippedError

USAGE = """Run the live acceptance, on this machine or on a worker.

Usage:
  acceptance [--fake] [--record=FILE]
  acceptance --worker=NAME [--config=FILE] [--stop-herdr] [--record=FILE]

Options:
  --fake         Use the fake herdr even if there is a real one, in HERDR_BIN or on PATH.
  --worker=NAME  Submit real Codex tasks to this worker of the pool.
  --config=FILE  mac-worker's config, if not the default one.
  --stop-herdr   Do not ask before stopping the worker's herdr, for steps 6 and 7.
  --record=FILE  Where the record goes [default: acceptance-record.json].
  -h --help      Show this text.
"""


def _accept(options: program.Options) -> int:
    driver: Driver
    try:
        if options["--worker"]:
            permit = (lambda _: True) if options["--stop-herdr"] else _ask
            driver = PoolDriver(options["--worker"], options["--config"], permit)
        else:
            driver = LocalDriver(fake=options["--fake"])
    except StepError as error:
        raise program.ExitError(f"cannot begin: {error}; see mw-cli doctor") from None
    try:
        print(f"Against {driver.against}")
        # A private herdr has no screen and no speaker, so there is nothing to ask a person about.
        observer = Observer(driver, _ask if options["--worker"] else lambda _: None)
        steps = Checklist(driver, observer).steps
        results = [_take(number, step, observer) for number, step in enumerate(steps, 1)]
    finally:
        driver.clean_up()
    now = datetime.now(UTC).isoformat(timespec="seconds")
    record = {"mw_herdr": __version__, "against": scrub(driver.against), "at": now, "steps": results}
    Path(options["--record"]).write_bytes(orjson.dumps(record, option=orjson.OPT_INDENT_2) + b"\n")
    return int(any(result["result"] == "failed" for result in results))


def _take(number: int, step: Callable[[], None], observer: Observer) -> Json:
    observer.unchecked = []
    result, reason = "passed", ""
    try:
        step()
    except SkippedError as error:
        result, reason = "not checked", str(error)
    except PartlySkippedError as error:
        result, reason = "in part", str(error)
    except (StepError, HerdrError) as error:
        result, reason = "failed", scrub(str(error))
    except Exception as error:  # `worker` may print anything, and the record must not be lost to that.
        result, reason = "failed", scrub(repr(error))
    remarks = [reason] if reason else [f"not checked: {what}" for what in observer.unchecked]
    print(f"{number}. {result:11} {step.__doc__}" + "".join(f" ({remark})" for remark in remarks))
    return {
        "step": number,
        "what": step.__doc__,
        "result": result,
        "reason": reason,
        "not_checked": observer.unchecked,
    }


def _ask(question: str) -> bool | None:
    if not sys.stdin.isatty():
        return None
    return {"y": True, "n": False}.get(input(f"   {question} [y/n, or Enter to skip] ").strip().lower()[:1])


if __name__ == "__main__":
    sys.exit(program.run("acceptance", __version__, USAGE, _accept, None))
