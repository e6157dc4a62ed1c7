"""Find the set-ups in which the end of a turn would ping twice, or not at all.

Exactly one program should ping for a pool's turn: mac-worker's own notifier, `worker notify` or
`mw-cli watch` on the laptop, or `mw-reporter watch --notify` on the worker.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from mw_facts.fact import links_machines
from mw_herdr_client import current_socket
from mw_reporter.instance import is_claimed

from ..findings import Finding
from .config import Config
from .ended_turns import WATCH_INSTANCE
from .survey import WorkerStatus

_SWITCH_OFF = "set herdr = false under [notifications] in mac-worker's config"


class Laptop(NamedTuple):
    """What pings from this machine. `herdr_version` is `None` if it is not known."""

    mac_worker_pings: bool
    watch_runs: bool
    herdr_version: str | None = None
    worker_notify_runs: bool = False

    @classmethod
    def now(cls, config: Config, herdr_version: str | None = None) -> "Laptop":
        watch_runs = is_claimed(WATCH_INSTANCE, current_socket())
        return cls(config.notifications, watch_runs, herdr_version, _worker_notify_runs())

    def hears(self, status: WorkerStatus) -> bool:
        """Whether the worker's pings reach this machine, which needs herdr 0.9 or later on both."""
        versions = filter(None, (self.herdr_version, status.fact.version))
        return status.watcher_notifies and all(map(links_machines, versions))


def check_laptop(
    laptop: Laptop, statuses: list[WorkerStatus], *, is_a_notifying_worker: bool, has_own_tasks: bool
) -> Iterator[Finding]:
    """A machine can be both the laptop and a worker, and then its own watcher may ping as well."""
    if is_a_notifying_worker and (laptop.mac_worker_pings or laptop.watch_runs):
        yield _pings_twice(laptop, "mw-reporter watch --notify on this machine", "run it without --notify")
    if laptop.worker_notify_runs and (
        laptop.watch_runs or is_a_notifying_worker or any(map(laptop.hears, statuses))
    ):
        ours = "mw-cli watch" if laptop.watch_runs else "a worker's watcher"
        fix = "stop one of them; only worker notify knows whether a task was integrated"
        yield Finding("PINGS_TWICE", f"worker notify --follow pings, and so does {ours}", fix)
    a_watcher_pings = is_a_notifying_worker or any(status.watcher_notifies for status in statuses)
    if laptop.mac_worker_pings:
        if laptop.watch_runs:
            message = "mw-cli watch is running, and mac-worker's own notifications are on as well"
            yield Finding("TWO_REPORTERS", message, _SWITCH_OFF)
    elif not (laptop.watch_runs or laptop.worker_notify_runs or a_watcher_pings):
        message = "herdr = false under [notifications] silences mac-worker and mw-cli run"
        fix = "set it to true, or beside a stock mac-worker run: mw-cli watch"
        yield Finding("NOTIFICATIONS_OFF", message, fix)
    elif has_own_tasks:
        message = "herdr = false under [notifications] also silences the tasks of mw-cli run and start"
        fix = "set it to true, and let mac-worker ping for the pool in place of a watcher"
        yield Finding("NOTIFICATIONS_OFF", message, fix)


def check_worker(laptop: Laptop, status: WorkerStatus, statuses: list[WorkerStatus]) -> Iterator[Finding]:
    name = status.worker.name
    if laptop.mac_worker_pings or laptop.watch_runs:
        if laptop.hears(status):
            without_notify = f"take --notify off the watcher with: mw-cli setup {name} --watch"
            yield _pings_twice(laptop, "this worker's watcher", without_notify)
    elif status.watcher_notifies:
        if not (laptop.hears(status) or laptop.worker_notify_runs):
            message = "this worker's watcher pings, but only herdr 0.9 on both machines carries that here"
            yield Finding("NO_PINGS", message, "upgrade herdr, or run on this machine: mw-cli watch")
    # When no worker pings at all, `check_laptop` says so once for the whole pool.
    elif (
        status.answered
        and not laptop.worker_notify_runs
        and any(other.watcher_notifies for other in statuses)
    ):
        message = "nothing pings for this worker's turns"
        yield Finding("NO_PINGS", message, f"run: mw-cli setup {name} --watch --notify")


def _worker_notify_runs() -> bool:
    """Whether this user has left `worker notify --follow` running. With `--quiet` it shows nothing."""
    for process in psutil.process_iter():
        # On macOS, psutil raises `SystemError` for some processes.
        with contextlib.suppress(psutil.Error, SystemError):
            program, *words = process.cmdline() or [""]
            is_notifier = os.path.basename(program) == "worker" and {"notify", "--follow"} <= set(words)
            if is_notifier and "--quiet" not in words and process.uids().real == os.getuid():
                return True
    return False


def _pings_twice(laptop: Laptop, watcher: str, silence_the_watcher: str) -> Finding:
    other = "mac-worker's own notifier" if laptop.mac_worker_pings else "mw-cli watch"
    silence_the_other = _SWITCH_OFF if laptop.mac_worker_pings else "stop mw-cli watch"
    fix = f"{silence_the_other}, or {silence_the_watcher}"
    return Finding("PINGS_TWICE", f"{watcher} pings, and so does {other}", fix)
