"""What `merge`, `push` and `undo` share in reading their options and in telling what they have done."""

import os
from collections import Counter

from mw_follow_turn.transcript import clean, counted
from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_herdr_client.text import printable, redact_secrets
from mw_records import Task
from mw_worktrees import project_root

from ..environment import working_folder
from ..landing.batch import Batch, Effect, Landed, LandingOptions, Verb
from ..landing.rounds import is_left_to_land, land, landing_order
from ..locating.naming import handle_of
from .account import ANY_ACCOUNT_HELP
from .removal_notes import KEPT_SHELL, removal_notes
from .selecting import Refusals, selection_of
from .telling import say, warn

LANDING_HELP = f"""\
  --fix               Have the agents mend conflicts and failed checks, all at once, and then try once more.
  --force             Take a task that you name even if it is held or unfinished. It skips no check.
  --into=BRANCH       Give the tasks this target in the place of their own.
  --message=TEXT      The commit's message, if not the agent's description of its change.
  --no-check          Do not run the check.
{ANY_ACCOUNT_HELP}"""
# A pane passes the tree whose holds it has shown, so that its yes accepts no other.
SHOWN_VARIABLE = "MW_HERDR_SHOWN_TREE"
OUTPUT_LINES = 15
INTERRUPTED = "interrupted; nothing has half landed, and the same command finishes the job"
_PARTICIPLES = {Verb.MERGE: "merged", Verb.PUSH: "pushed"}


def landing_options_of(options: Options, verb: Verb) -> LandingOptions:
    for name in ("--message", "--into"):
        if options.get(name) is not None and not options[name].strip():
            raise UsageError(f"{name} must not be empty")
    return LandingOptions(
        verb,
        message=options["--message"] or "",
        into=options.get("--into") or "",
        fix=options.get("--fix", False),
        force=options.get("--force", False),
        check=not options["--no-check"],
        any_account=options["--any-account"],
        is_dry=options.get("--dry-run", False),
        opens_pull_request=options.get("--pr", False),
    )


def land_selected(options: Options, chosen: LandingOptions) -> int:
    """Returns the exit code."""
    refusals = Refusals()
    tasks = refusals.own_tasks(selection_of(options), chosen.verb, is_left_to_land)
    shown = dict.fromkeys(refusals.named, tree) if (tree := os.environ.pop(SHOWN_VARIABLE, "")) else {}
    batch = land_in_steps(tasks, chosen._replace(named=refusals.named, shown=shown))
    if len(tasks) == 1 and isinstance(refusal := batch.results[tasks[0].place], ExitError):
        raise ExitError(f"{handle_of(tasks[0])} was not {_PARTICIPLES[chosen.verb]}: {refusal}", refusal.code)
    tell_results(tasks, batch)
    return min({refusals.exit_code, exit_code_of(batch)} - {0}, default=0)


def land_in_steps(tasks: list[Task], chosen: LandingOptions) -> Batch:
    tasks.sort(key=landing_order)
    # For one task the steps are shown only to a person, so that a script or a pane gets just its refusal.
    batch = Batch(chosen, Steps(is_shown=not chosen.is_dry and (len(tasks) > 1 or os.isatty(2))))
    try:
        land(tasks, batch)
    except KeyboardInterrupt:
        _tell(tasks, batch)
        raise ExitError(INTERRUPTED, 130) from None
    return batch


def tell_results(tasks: list[Task], batch: Batch) -> None:
    _tell(tasks, batch)
    if len(tasks) > 1:
        say(_total(batch))


def exit_code_of(batch: Batch) -> int:
    return min(set(map(_exit_code, batch.results.values())) - {0}, default=0)


def _exit_code(result: Landed | ExitError) -> int:
    if isinstance(result, ExitError):
        return result.code
    return result.trouble.code if result.trouble and result.effect is not Effect.MERGED else 0


def _tell(tasks: list[Task], batch: Batch) -> None:
    verb = batch.options.verb
    results = [(task, batch.results[task.place]) for task in tasks if task.place in batch.results]
    for task, result in sorted(results, key=lambda each: isinstance(each[1], ExitError)):
        refused = f"{'would not be' if batch.options.is_dry else 'not'} {_PARTICIPLES[verb]}: {result}"
        say(f"{handle_of(task)}: {_in_words(result, verb) if isinstance(result, Landed) else refused}")
    if batch.has_kept_a_shell:
        warn(KEPT_SHELL)


def _in_words(landed: Landed, verb: Verb) -> str:
    work, target, trouble = landed.work, target_in_words(landed), [str(landed.trouble)] * bool(landed.trouble)
    merged = f"merged into {target} as {work.commit[:12]}, {work.size}"
    match landed.effect:
        case Effect.WOULD_LAND:
            where = f"to {landed.remote_branch}" if landed.remote_branch else f"into {target}"
            return f"would {verb} {work.size} {where}"
        case Effect.MERGED:
            words = (
                merged if work.commit else f"its work is merged into {landed.remote_branch or target} already"
            )
            return "; ".join([words, *trouble, *removal_notes(landed.removed)])
        case Effect.MERGED_EARLIER if work.commit:
            return f"nothing to {verb}; it was {merged}"
        case Effect.PUSHED | Effect.PUSHED_EARLIER:
            words = "pushed to {}, {}" if landed.effect is Effect.PUSHED else "{} has its work already, {}"
            return "; ".join(
                filter(None, [words.format(landed.remote_branch, work.size), landed.pull_request, *trouble])
            )
    return f"nothing to {verb}"


def target_in_words(landed: Landed) -> str:
    """A project other than the one that the operator is in is named."""
    target, project = landed.worktree.target, landed.worktree.project
    return target if project == project_root(working_folder()) else f"{target} of {os.path.basename(project)}"


def _total(batch: Batch) -> str:
    """Such as `19 merged, 1 refused, after 8 checks`."""
    verb, is_dry = batch.options.verb, batch.options.is_dry
    kinds = {
        Effect.WOULD_LAND: f"would be {_PARTICIPLES[verb]}",
        Effect.MERGED: "merged",
        Effect.PUSHED: "pushed",
    }
    refused, idle = "would be refused" if is_dry else "refused", f"with nothing to {verb}"
    counts = Counter(
        refused if isinstance(each, ExitError) else kinds.get(each.effect, idle)
        for each in batch.results.values()
    )
    parts = [f"{counts[kind]} {kind}" for kind in (*kinds.values(), idle, refused) if counts[kind]]
    flaky = ", of which one passed only at its second try" if batch.was_flaky else ""
    checks = f"after {counted(batch.checks, 'check')}{flaky}" if batch.checks else "no check had to run"
    return ", ".join([*parts, "no hook or check was run" if is_dry else checks])


class Steps:
    def __init__(self, *, is_shown: bool) -> None:
        self._is_shown, self._last = is_shown, ""

    def step(self, words: str) -> None:
        if self._is_shown and words != self._last:
            complain(printable(words))
        self._last = words

    def refused_with(self, task: Task, output: str) -> None:
        for line in redact_secrets(clean(output)).splitlines()[-OUTPUT_LINES:] if self._is_shown else ():
            complain(f"{handle_of(task)} │ {line}")

    def notice(self, line: str) -> None:
        complain(line)
