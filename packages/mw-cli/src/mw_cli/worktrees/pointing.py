"""Make an environment that leads to the operator's checkout lead to a worktree or a check folder instead."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from mw_agents import agent_named
from mw_worktrees import Worktree, main_checkout, with_tracked_files, without_git_variables

from ..confinement.policy import pnpm_store_of
from ..supervisor.command import Command, find_program
from . import editable

_SEARCH_PATH = re.compile(r"\w*PATH|PERL5LIB|RUBYLIB")


@contextlib.contextmanager
def pointed_at(folder: str, environment: Mapping[str, str], worktree: Worktree) -> Iterator[dict[str, str]]:
    """Afterwards, an install of the operator's that has been pointed at `folder` is pointed back."""
    twins = _Twins(os.path.realpath(folder), worktree)
    pointed = without_git_variables(environment)
    for name, value in pointed.items():
        if _SEARCH_PATH.fullmatch(name):
            pointed[name] = twins.search_path(value)
    if (twin := twins.of(pointed.get("VIRTUAL_ENV", ""))) and os.path.isfile(f"{twin}/pyvenv.cfg"):
        pointed["VIRTUAL_ENV"] = twin
    with contextlib.ExitStack() as tidying:
        tidying.callback(point_installs_back, folder, environment, worktree)
        if imports := _imports(twins, pointed, tidying):
            pointed["PYTHONPATH"] = ":".join(filter(None, [pointed.get("PYTHONPATH"), *imports]))
        yield pointed


@contextlib.contextmanager
def in_worktree(command: Command, worktree: Worktree) -> Iterator[Command]:
    """An agent stays the program that the operator has installed, whatever a setup has put on its `PATH`."""
    program = agent_named(command.argv[0], loosely=True) and find_program(command)
    with pointed_at(worktree.path, command.environment, worktree) as environment:
        environment |= pnpm_store_of(worktree.path, worktree.store)
        yield command._replace(argv=[program or command.argv[0], *command.argv[1:]], environment=environment)


def point_installs_back(folder: str, environment: Mapping[str, str], worktree: Worktree) -> None:
    for site_packages in editable.active_site_packages(environment):
        is_parents = worktree.parent and site_packages.is_relative_to(worktree.parent)
        for name in {folder, os.path.realpath(folder)}:
            editable.point_back(site_packages, name, worktree.parent if is_parents else worktree.project)


class _Twins:
    """The twin of a path in the operator's checkout is the same place in our folder."""

    def __init__(self, folder: str, worktree: Worktree) -> None:
        self._folder, self._project = folder, worktree.project
        checkouts = {worktree.parent, worktree.project, main_checkout(worktree.project)} - {""}
        self._checkouts = sorted(checkouts, key=len, reverse=True)

    def of(self, path: str) -> str:
        """It is empty for a path that is not in the checkout."""
        inside = self._inside(path)
        return "" if inside is None else os.path.normpath(f"{self._folder}/{inside}")

    def search_path(self, value: str) -> str:
        """An entry that leads to tracked files gives way to its twin. Any other has its twin before it."""
        inside = {entry: path for entry in value.split(":") if (path := self._inside(entry)) is not None}
        tracked = {".", *with_tracked_files(self._project, [path for path in inside.values() if path != "."])}
        entries = []
        for entry in value.split(":"):
            entries += [self.of(entry)] if entry in inside else []
            entries += [] if inside.get(entry) in tracked else [entry]
        return ":".join(entries)

    def _inside(self, path: str) -> str | None:
        names = [Path(os.path.normpath(path)), Path(os.path.realpath(path))] if os.path.isabs(path) else []
        for name in names:
            for checkout in self._checkouts if not name.is_relative_to(self._folder) else ():
                if name.is_relative_to(checkout):
                    return str(name.relative_to(checkout))
        return None


def _imports(twins: _Twins, environment: Mapping[str, str], tidying: contextlib.ExitStack) -> list[str]:
    """The folders which, ahead of the editable installs, make Python import the twins."""
    sites = editable.active_site_packages(environment)
    folders = [twin for site in sites for twin in map(twins.of, editable.import_folders(site)) if twin]
    modules = {name: twins.of(path) for site in sites for name, path in editable.mapped_modules(site)}
    if modules := {name: twin for name, twin in modules.items() if twin}:
        # A package may have another name than its folder, so no folder of the worktree would do.
        folders.append(links := tidying.enter_context(tempfile.TemporaryDirectory(prefix="mw-imports-")))
        for name, twin in sorted(modules.items()):
            suffix = ".py" if os.path.isfile(f"{twin}.py") else ""
            link = Path(links, *name.split(".")).with_suffix(suffix)
            if not any(parent.is_symlink() for parent in link.parents if parent.is_relative_to(links)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(twin + suffix)
    return folders
