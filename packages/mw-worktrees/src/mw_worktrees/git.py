"""Run git so that nothing inherited or configured changes what it does or prints."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from .errors import WorktreeError

# These say which repository is meant, or how paths are read. A hook passes many of them on.
_VARIABLES = re.compile(
    r"""GIT_( DIR | COMMON_DIR | WORK_TREE | IMPLICIT_WORK_TREE | INDEX_FILE | PREFIX | INTERNAL_SUPER_PREFIX
            | OBJECT_DIRECTORY | ALTERNATE_OBJECT_DIRECTORIES | QUARANTINE_PATH | NAMESPACE
            | GRAFT_FILE | SHALLOW_FILE | REPLACE_REF_BASE | NO_REPLACE_OBJECTS
            | CONFIG | CONFIG_PARAMETERS | REFLOG_ACTION | [A-Z]+_PATHSPECS )""",
    re.VERBOSE,
)
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.checkStat=default",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.logAllRefUpdates=true",
    "i18n.commitEncoding=UTF-8",
    "submodule.recurse=false",
)
_OUR_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "mw-herdr"), ("EMAIL", "mw-herdr@localhost"))
}
SUBMODULE_MODE = "160000"


def without_git_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """A copy in which git finds its repository from the current folder."""
    return {name: value for name, value in environment.items() if not _VARIABLES.fullmatch(name)}


@cache
def require_git() -> None:
    try:
        version = Git("/")("version")
    except FileNotFoundError:
        raise WorktreeError("worktrees need git 2.38 or later, and there is no git on PATH") from None
    if [int(number) for number in re.findall(r"\d+", version)[:2]] < [2, 38]:
        raise WorktreeError(f"worktrees need git 2.38 or later, and this is {version}")


def complaint(output: str) -> str:
    """The most telling line of what a failed git printed."""
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["it gave no reason"]
    return next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])


class Change(NamedTuple):
    """A path's entry before and after. An entry is "<mode> <id>", or "" for no file."""

    old: str
    new: str


class Git(NamedTuple):
    """git in one folder. Calling it gives what it printed, and raises unless it exits with one of `ok`."""

    folder: str
    variables: Mapping[str, str] = {}
    # git inherits these, so if we are killed, the next call waits until our git has ended too.
    locks: tuple[int, ...] = ()

    def __call__(self, *arguments: str, stdin: str = "", ok: Sequence[int] = (0,)) -> str:
        done = subprocess.run(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            cwd=self.folder,
            env={"GIT_LITERAL_PATHSPECS": "1", **self._environment(), "GIT_OPTIONAL_LOCKS": "0"},
            input=os.fsencode(stdin),
            capture_output=True,
            pass_fds=self.locks,
        )
        if done.returncode not in ok:
            raise WorktreeError(f"git {arguments[0]} failed: {complaint(os.fsdecode(done.stderr))}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def as_operator(
        self, setting: str, command: Sequence[str], *, lock: int, log: str, note: str = ""
    ) -> str:
        """Runs git with the operator's hooks and settings, plus `setting`. If it fails, gives its output.

        A shell holds the lock as its stdin while git runs, so that a daemon which a hook starts does not
        inherit it. The output goes to a file, because a pipe would kill git if we died first.
        Given a `note`, no signal to us reaches git, and the shell deletes that file once git has succeeded.
        """
        shell = ["/bin/sh", "-c", '"$@" </dev/null && { [ -z "$0" ] || rm -f -- "$0"; }', note]
        with open(log, "w+b") as output:
            status = subprocess.Popen(
                [*shell, "git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", setting, *command],
                cwd=self.folder,
                env=self._environment(),
                stdin=lock,
                stdout=output,
                stderr=output,
                start_new_session=bool(note),
            ).wait()
            output.seek(0)
            return (os.fsdecode(output.read()) or f"exit {status}") if status else ""

    def _environment(self) -> dict[str, str]:
        return {**without_git_variables(os.environ), **self.variables}

    def using(self, **variables: str) -> "Git":
        return self._replace(variables={**self.variables, **variables})

    def fields(self, *arguments: str, stdin: str = "", ok: Sequence[int] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return self(*arguments, stdin=stdin, ok=ok).split("\0")[:-1]

    def resolve(self, name: str) -> str:
        """The commit that `name` stands for, or ""."""
        return self("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}", ok=(0, 1))

    def tree_of(self, commit: str) -> str:
        return self("rev-parse", f"{commit}^{{tree}}")

    def merge_base(self, *commits: str) -> str:
        return self("merge-base", *commits, ok=(0, 1))

    def contains(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.merge_base(commit, ancestor) == ancestor

    def reflog(self, ref: str) -> list[str]:
        """The messages in the reflog of `ref`, newest first."""
        return self.fields("log", "--walk-reflogs", "-z", "--no-show-signature", "--format=%gs", ref, "--")

    def changes(self, command: str, *arguments: str) -> dict[str, Change]:
        """What `diff-tree` or `diff-index` finds, by path."""
        fields = self.fields(command, "-r", "-z", "--no-renames", "--ignore-submodules=none", *arguments)
        found = {}
        for summary, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = summary[1:].split()
            old, new = f"{old_mode} {old_id}", f"{new_mode} {new_id}"
            found[path] = Change(old if int(old_mode) else "", new if int(new_mode) else "")
        return found

    def commit(self, tree: str, *parents: str, message: str) -> str:
        """A commit with no hook and no signature, in the operator's name if they have one."""
        command = ["commit-tree", "--no-gpg-sign", tree, *(word for each in parents for word in ("-p", each))]
        message = message.replace("\0", "") + "\n"
        try:
            return self(*command, stdin=message)
        except WorktreeError:
            return self.using(**_OUR_IDENTITY)(*command, stdin=message)

    def merge(self, base: str, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The tree that has what both sides changed since `base`, and the files in it that conflict."""
        base, ours, theirs = self("rev-parse", *(f"{each}^{{tree}}" for each in (base, ours, theirs))).split()
        if base == ours or theirs in (base, ours):
            return theirs if base == ours else ours, []
        # Before 2.40 merge-tree cannot be given a base, so both sides get it as their only parent.
        git = self.using(**_OUR_IDENTITY)
        root = git.commit(base, message="base")
        sides = [git.commit(tree, root, message="side") for tree in (ours, theirs)]
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        tree, *conflicts = self.fields("merge-tree", *options, *sides, ok=(0, 1)) or [""]
        if not tree:
            raise WorktreeError("git merge-tree failed")
        return tree, conflicts


def nul_ended(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)
