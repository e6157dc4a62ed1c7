"""`mw-cli setup --local`: show what would change on this machine, ask, and then change it."""

import difflib
import os
from collections.abc import Callable
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable

from . import config_file, herdr_config, plugin_link, skill_files
from .asking import answer_to, is_yes, required_answer_to, show
from .installation import (
    backup_path,
    config_path,
    has_pool,
    herdr_binary,
    knows_the_machine_token,
    read_backup,
    read_config,
)
from .toml_text import UnsafeEditError


class Change(NamedTuple):
    description: list[str]
    make: Callable[[], None]


class Plan(NamedTuple):
    """`by_hand` is what the operator has to do themselves, in a config that we must leave alone."""

    changes: list[Change]
    by_hand: list[str]


def set_up(*, confirmed: bool) -> int:
    herdr = herdr_binary()
    plan = _plan_to_set_up(herdr)
    if not herdr:
        print("herdr's program was not found, so the plugin is left out. Run this again once it is on PATH.")
    if not _carry_out(plan, confirmed=confirmed):
        return 1
    if plan.changes and backup_path().exists():
        print(printable(f"The config as it was is in {backup_path()}."))
    _offer_the_skill(confirmed=confirmed)
    return _finish(plan)


def undo(*, confirmed: bool) -> int:
    plan = _plan_to_undo(herdr_binary())
    if not _carry_out(plan, confirmed=confirmed):
        return 1
    if not plan.by_hand:
        backup_path().unlink(missing_ok=True)
    return _finish(plan)


def _plan_to_set_up(herdr: str | None) -> Plan:
    backup, facts = read_backup(), {"with_machine": knows_the_machine_token(herdr), "with_pool": has_pool()}

    def lines_to_add(text: str) -> list[str]:
        lines = herdr_config.lines_to_add(text, backup, **facts)
        return ["Set these in it yourself, then run: herdr server reload-config", "", *lines.splitlines()]

    plan = _plan_for_the_config(lambda text: herdr_config.merged(text, backup, **facts), lines_to_add, herdr)
    if herdr and not plugin_link.is_linked(herdr):
        description = "Link the plugin that repairs rows when herdr starts, and opens a task or a review."
        plan.changes.append(Change([description], lambda: plugin_link.link(herdr)))
    return plan


def _plan_to_undo(herdr: str | None) -> Plan:
    by_hand = 'Take out any "$mw_…" lines of its rows yourself, and its delivery and agent_panel_sort.'
    plan = _plan_for_the_config(
        lambda text: herdr_config.unmerged(text, read_backup()), lambda _: [by_hand], herdr
    )
    if plugin_link.plugin_folder().exists():
        description = "Unlink the plugin that repairs rows when herdr starts."
        plan.changes.append(Change([description], lambda: plugin_link.unlink(herdr)))
    if skills := skill_files.installed():
        descriptions = [f"Delete the skill {path}." for path in skills]
        plan.changes.append(Change(descriptions, lambda: skill_files.remove(skills)))
    return plan


def _plan_for_the_config(
    edit: Callable[[str], str], instructions: Callable[[str], list[str]], herdr: str | None
) -> Plan:
    left_alone = f"{config_path()} was left as it is"
    try:
        old = read_config()
        new = edit(old)
    except UnsafeEditError as error:
        return Plan([], [f"{left_alone}, because {error}.", *instructions(old)])
    except (OSError, ValueError) as error:
        raise ExitError(f"{left_alone}: {error}", os.EX_CONFIG) from None
    if new == old:
        return Plan([], [])
    if not config_file.is_writable():
        return Plan([], [f"{left_alone}, because it or its folder is read-only.", *instructions(old)])
    difference = difflib.unified_diff(
        old.splitlines(), new.splitlines(), str(config_path()), "would become", lineterm=""
    )
    return Plan([Change(list(difference), lambda: config_file.write(new, herdr))], [])


def _carry_out(plan: Plan, *, confirmed: bool) -> bool:
    """Returns false if the operator said no."""
    if not plan.changes:
        if not plan.by_hand:
            print("Nothing to change.")
        return True
    show([line for change in plan.changes for line in change.description])
    if not (confirmed or is_yes(required_answer_to("Go ahead? [y/N]"))):
        print("Nothing was changed.")
        return False
    for change in plan.changes:
        change.make()
    print("Done.")
    return True


def _offer_the_skill(*, confirmed: bool) -> None:
    """Ask separately about the skill, because it changes what agents do. No answer means no."""
    if not (paths := skill_files.missing_or_outdated()):
        return
    print("A skill can teach your agents to hand work to headless ones (read it with: mw-cli skill).")
    show([f"  {path}{' (replacing the one that is there)' if path.exists() else ''}" for path in paths])
    if confirmed or is_yes(answer_to("Install it? [y/N]")):
        skill_files.install(paths)
        print("The skill is installed.")
    else:
        print("The skill was not installed.")


def _finish(plan: Plan) -> int:
    show(plan.by_hand)
    return os.EX_CONFIG if plan.by_hand else 0
