"""What `init` would put in the settings, beside what they already have."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mw_agents import AGENTS, Site, agent_named, sandbox_to_propose
from mw_worktrees import CommittedFiles, Project, inspect, uncommitted_paths

from ..environment import callers_environment
from ..settings import USUAL_CAP, ProjectSettings, Settings
from ..setup.toml_text import Key
from .recipes import Recipe, is_manifest, recipe_for


class Entry(NamedTuple):
    key: Key
    value: Any
    present: Any = None
    """What the settings give or inherit now, if anything."""
    meaning: str = ""
    """It is shown in place of a value that is too long to read."""

    @classmethod
    def keeping(cls, key: Key, proposed: object, present: object) -> "Entry":
        return cls(key, proposed if present is None else present, present)

    @property
    def is_kept(self) -> bool:
        return bool(self.value == self.present)

    @property
    def is_to_be_saved(self) -> bool:
        return bool(self.value) if self.present is None else not self.is_kept


class Proposal(NamedTuple):
    project: Project
    """Its `base` is HEAD, and its `subfolder` the one whose settings these are."""
    inherited: ProjectSettings
    entries: dict[str, Entry]
    """By the name that the operator is shown."""
    notes: list[str]
    agent: str
    """The best one to begin with."""

    @property
    def settings(self) -> ProjectSettings:
        return self.inherited._replace(setup=self.entries["setup"].value, check=self.entries["check"].value)


def propose(typed_in: str, settings: Settings) -> Proposal:
    """It reads the commit, since that is what a task starts from, and runs nothing of it."""
    here = inspect(typed_in)
    project, recipe = _recipe_of(inspect(here.root, "HEAD"), here.subfolder)
    folder = os.path.normpath(f"{project.root}/{project.subfolder}")
    table, given = ("projects", _table_name(folder, settings)), settings.given_for(folder)
    entries = {
        name: Entry.keeping((*table, name), value, given.get(name))
        for name, value in (("setup", recipe.setup), ("check", recipe.check), ("worktree", True))
    }
    entries["max_running"] = Entry.keeping(("max_running",), USUAL_CAP, settings.max_running)
    notes = [] if {"setup", "check"} <= given.keys() else list(_notes_on(project, recipe, here.subfolder))
    programs, able = _installed_agents(), []
    for kind, program in programs.items():
        sandbox = sandbox_to_propose(AGENTS[kind], Site(program, folder, callers_environment()))
        flags = Entry.keeping(("agents", kind, "flags"), list(sandbox.flags), settings.of_agent(kind).flags)
        if flags.value or flags.is_kept:
            is_ours = flags.value == list(sandbox.flags)
            entries[".".join(flags.key)] = flags._replace(
                meaning=f"it may, unasked, {sandbox.reach}" * is_ours
            )
            able.append(kind)
            if sandbox.is_set_elsewhere and not flags.is_kept:
                entries[f"agents.{kind}.needs_sandbox"] = Entry(("agents", kind, "needs_sandbox"), True)
            if is_ours and sandbox.lack:
                notes.append(f"{kind} will ask about some commands, because {sandbox.lack}")
            if not set(sandbox.flags) <= set(flags.value):
                notes.append(
                    f"{kind} keeps your flags, and may have to ask; for its sandbox's, take yours out first"
                )
        else:
            notes.append(f"{kind} gets no flags, because {sandbox.lack}")
    notes += [] if programs else ["no agent is installed; run this again once one is, for its flags"]
    return Proposal(project, settings.of_project(folder), entries, notes, [*able, *programs, "claude"][0])


def _recipe_of(project: Project, subfolder: str) -> tuple[Project, Recipe]:
    """A subfolder is a project of its own only where the root has nothing to check."""
    recipe = recipe_for(CommittedFiles(project.root, project.base))
    if recipe.check or not subfolder:
        return project, recipe
    if not (inner := recipe_for(CommittedFiles(project.root, project.base, subfolder))).check:
        return project, recipe
    cd = f"cd {shlex.quote(f'./{subfolder}')} && "
    inner = inner._replace(setup=inner.setup and cd + inner.setup, check=cd + inner.check)
    return project._replace(subfolder=subfolder), inner


def _notes_on(project: Project, recipe: Recipe, subfolder: str) -> Iterator[str]:
    yield from recipe.gaps
    if not (recipe.check or recipe.gaps):
        yield "HEAD has no manifest here for Python, JavaScript, Cargo or Go, and no make target for tests"
    yield from (f"{tool} is needed, and is not on PATH" for tool in recipe.tools if not shutil.which(tool))
    for path in uncommitted_paths(project.root):
        if is_manifest(path.removeprefix(f"{subfolder}/")):
            yield f"{path} is not committed as it is now, and tasks start from what is committed"
    if project.has_submodules:
        yield "submodules are empty in a task's folders, unless the setup fetches them"


def _table_name(folder: str, settings: Settings) -> str:
    """A second table for the same folder, under another of its names, would hide the first."""
    for name in reversed(settings.projects):
        if os.path.exists(path := os.path.expanduser(name)) and os.path.samefile(path, folder):
            return name
    home = Path.home().resolve()
    return f"~/{Path(folder).relative_to(home)}" if home in Path(folder).parents else folder


def _installed_agents() -> dict[str, str]:
    found = {
        kind: [name for name in agent.programs if agent_named(name) and shutil.which(name)]
        for kind, agent in AGENTS.items()
    }
    return {kind: names[0] for kind, names in found.items() if names}
