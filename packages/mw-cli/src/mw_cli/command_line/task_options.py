"""The options with which `start` and `run` describe a new task."""

import os

from mw_herdr_client.program import Options, UsageError
from mw_records import is_name
from mw_worktrees import uncommitted_paths

from ..settings import MOST_TRIES
from ..starting.spec import TaskOptions, TaskSpec
from .option_values import group_of, refuse_both, timeout_of
from .telling import warn

OPTIONS_HELP = """\
  --name=NAME         What to call the task in other commands: up to 32 of a-z, 0-9, - and _.
  --worktree          Work in a git worktree of its own, which `mw-cli merge` brings home.
  --base=REF          Start that worktree from this commit, and not from the branch that you are on.
  --timeout=DURATION  End the turn after, say, 90s, 10m or 1h30m.
  --group=NAME        Share a tab with the other tasks of this group.
  --beside            Put the pane beside the herdr pane that you are in.
  --wake              When a turn ends, prompt the agent in the herdr pane that you are in."""


def task_options_of(options: Options) -> TaskOptions:
    """`run` lacks some of these options. It has no `--no-worktree`, so the settings never give it one."""
    refuse_both(options, "--worktree", "--no-worktree")
    refuse_both(options, "--check", "--no-check")
    name, check, repairs = options["--name"], options.get("--check"), options.get("--repairs")
    if name is not None and not is_name(name):
        raise UsageError("--name must be up to 32 of a-z, 0-9, - and _, and must not start with -")
    if check is not None and not check.strip():
        raise UsageError("--check must be a command; to run none, use --no-check")
    if repairs is not None and repairs not in map(str, range(MOST_TRIES + 1)):
        raise UsageError(f"--repairs must be a number from 0 to {MOST_TRIES}")
    has_chosen_a_folder = options["--worktree"] or options.get("--no-worktree", True)
    return TaskOptions(
        title=options["--title"] or "",
        name=name or "",
        group=group_of(options),
        beside=options["--beside"],
        wake=options["--wake"],
        worktree=options["--worktree"] if has_chosen_a_folder else None,
        base=options["--base"],
        check="" if options.get("--no-check") else check,
        repairs=None if repairs is None else int(repairs),
        timeout=timeout_of(options),
        after=options.get("--after", ()),
        now=options.get("--now", False),
    )


def warn_of_what_the_worktree_lacks(spec: TaskSpec, jobs_file: str | None = None) -> None:
    if spec.worktree and (checkout := spec.worktree.checkout).has_changes:
        path = jobs_file and os.path.relpath(os.path.realpath(os.path.expanduser(jobs_file)), checkout.root)
        if not (path and uncommitted_paths(checkout.root) == [path]):
            warn("your uncommitted changes are not carried over into the worktree")
    has_setup = spec.settings.of_project(spec.project).setup
    if spec.worktree and spec.worktree.checkout.has_submodules and not has_setup:
        warn("submodules are not checked out in the worktree; leave that to `setup`")
