"""Run every check of `doctor`, on this machine and on the pool's workers at the same time."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from mw_herdr_client import current_socket
from mw_notify.config import default_config
from mw_reporter.diagnose import notifying_watcher_runs

from ..findings import Finding
from ..pool import pings
from ..pool.config import Config, inspect_config
from ..pool.survey import WorkerStatus, survey
from ..setup.installation import has_pool
from .this_machine import check_this_machine, has_own_tasks


class Examination(NamedTuple):
    """`config` is `None` on a machine with no pool, and `herdr_version` if no herdr answers here."""

    herdr_version: str | None
    findings: list[Finding]
    config: Config | None
    workers: list[tuple[WorkerStatus, list[Finding]]]


def examine(config_path: str | None) -> Examination:
    if config_path is None and not os.path.exists(default_config()):
        return Examination(*check_this_machine(with_pool=has_pool()), None, [])
    config = inspect_config(config_path)
    with ThreadPoolExecutor() as threads:
        local = threads.submit(check_this_machine, with_pool=True)
        statuses = survey(config.workers, refresh=True)
    version, findings = local.result()
    laptop = pings.Laptop.now(config, version)
    findings += pings.check_laptop(
        laptop,
        statuses,
        is_a_notifying_worker=notifying_watcher_runs(current_socket()),
        has_own_tasks=has_own_tasks(),
    )

    def check(status: WorkerStatus) -> list[Finding]:
        about_pings = pings.check_worker(laptop, status, statuses)
        return [*status.findings_about_rows(), *status.findings_about_the_watcher(), *about_pings]

    return Examination(version, findings, config, [(status, check(status)) for status in statuses])
