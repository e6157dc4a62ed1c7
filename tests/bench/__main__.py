"""`python -m tests.bench [NAME...]` prints every figure, or the named parts. docs/performance.md has some."""

import os
import platform
import sys

import pytest

from tests.bench import following, landing, pool, queueing, rendering, rows, starting, tasks, worktrees
from tests.support.machine import Machine

PARTS = {
    "hooks": starting.hooks,
    "start": tasks.start,
    "wait": tasks.wait,
    "many": tasks.many,
    "worktree": worktrees.turn,
    "worktree-included": worktrees.included,
    "check": worktrees.check,
    "worktree-large": worktrees.large,
    "merge": worktrees.merge,
    "batch": landing.batch,
    "review": landing.review,
    "chain": landing.chain,
    "worktree-list": worktrees.listing,
    "queue-gap": queueing.gap,
    "jobs": queueing.jobs,
    "queue-long": queueing.long_queue,
    "render": rendering.recordings,
    "terminal": rendering.for_a_terminal,
    "long-line": rendering.long_line,
    "latency": following.latency,
    "memory": following.memory,
    "idle": following.idle,
    "ten-silent": following.ten_silent_tasks,
    "finished-pane": following.finished_pane,
    "first-screen": following.first_screen,
    "hangup": following.hangup,
    "activity": rows.activity,
    "fifty": rows.fifty,
    "watch": pool.watch,
    "workers": pool.workers,
}
VERDICTS = {True: "yes", False: "**no**", None: ""}


def main(names):
    if not set(names) <= PARTS.keys():
        return f"the parts are: {', '.join(PARTS)}"
    print(f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} cores\n")
    print("| What | Measured | Baseline | Target | Met |\n|---|---|---|---|---|")
    for name in names or PARTS:
        with Machine() as machine:
            try:
                for *cells, met in PARTS[name](machine):
                    print(f"| {' | '.join(cells)} | {VERDICTS[met]} |", flush=True)
            except pytest.skip.Exception as reason:
                print(f"| {name} | not measured: {reason} | | | |")
    return 0


sys.exit(main(sys.argv[1:]))
