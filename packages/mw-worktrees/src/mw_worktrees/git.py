"""Run git so that nothing inherited or configured changes what it does or prints."""

import io
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import IO, NamedTuple

from .errors import WorktreeError

# These say which repository is meant, or how paths are read. A hook passes many of them on.
_VARIABLES = re.compile(
    r"""GIT_( DIR | COMMON_DIR | WORK_TREE | IMPLICIT_WORK_TREE | INDEX_FILE | PREFIX | INTERNAL_SUPER_PREFIX
            | OBJECT_DIRECTORY | ALTERNATE_OBJECT_DIRECTORIES | QUARANTINE_PATH | NAMESPACE
            | GRAFT_FILE | SHALLOW_FILE | REPLACE_REF_BASE | NO_REPLACE_OBJECTS
            | CONFIG | CONFIG_PARAMETERS | REFLOG_ACTION | [A-Z]+_PATHSPECS )""",
    re.VERBOSE,
)
# All the refs of a reftable share one lock, for which git would otherwise wait only 100 ms.
_ALWAYS = ("gc.auto=0", "maintenance.auto=false", "reftable.lockTimeout=10000")
_PLUMBING = (
    *_ALWAYS,
    "core.hooksPath=/dev/null",
    "hook.post-index-change.enabled=false",
    "hook.reference-transaction.enabled=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.checkStat=default",
    "core.trustCtime=true",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "index.sparse=false",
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
_OUTPUT_BYTES = 64 * 1024
SUBMODULE_MODE = "160000"


def without_git_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """A copy in which git finds its repository from the current folder."""
    return {name: value for name, value in environment.items() if not _VARIABLES.fullmatch(name)}


@cache
def _program() -> str:
    """It is looked up once, on our own `PATH`. That of a hook may lead to what an agent wrote."""
    return os.path.abspath(found) if (found := shutil.which("git")) else "git"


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


class Merge(NamedTuple):
    tree: str
    conflicts: Sequence[str] = ()


class Git(NamedTuple):
    """git in one folder. Calling it gives what it printed, and raises unless it exits with one of `ok`."""

    folder: str
    variables: Mapping[str, str] = {}
    # git inherits these, so if we are killed, the next call waits until our git has ended too.
    locks: tuple[int, ...] = ()
    settings: tuple[str, ...] = _PLUMBING

    def __call__(self, *arguments: str, stdin: str = "", ok: Sequence[int] = (0,)) -> str:
        return os.fsdecode(self._run(arguments, stdin, ok).stdout).removesuffix("\n")

    def _run(
        self, arguments: Sequence[str], stdin: str, ok: Sequence[int]
    ) -> subprocess.CompletedProcess[bytes]:
        environment = {"GIT_LITERAL_PATHSPECS": "1", **without_git_variables(os.environ), **self.variables}
        done = subprocess.run(
            [_program(), *each_after("-c", self.settings), *arguments],
            cwd=self.folder,
            env=environment | {"GIT_OPTIONAL_LOCKS": "0"},
            input=os.fsencode(stdin),
            capture_output=True,
            pass_fds=self.locks,
        )
        if done.returncode not in ok:
            raise WorktreeError(f"git {arguments[0]} failed: {complaint(os.fsdecode(done.stderr))}")
        return done

    def using(self, **variables: str) -> "Git":
        return self._replace(variables={**self.variables, **variables})

    def setting(self, *settings: str) -> "Git":
        return self._replace(settings=(*self.settings, *settings))

    def fields(self, *arguments: str, stdin: str = "", ok: Sequence[int] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return self(*arguments, stdin=stdin, ok=ok).split("\0")[:-1]

    def resolve(self, name: str) -> str:
        """The commit that `name` stands for, or ""."""
        return self("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}", ok=(0, 1))

    def tree_of(self, commit: str) -> str:
        return self("rev-parse", f"{commit}^{{tree}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        """No commit contains one that git has lost."""
        return commit == ancestor or self("merge-base", commit, ancestor, ok=(0, 1, 128)) == ancestor

    def independent(self, *commits: str) -> list[str]:
        """Those that none of the others reaches, in the order given."""
        distinct = list(dict.fromkeys(filter(None, commits)))
        needed = self("merge-base", "--independent", *distinct).split() if distinct[1:] else distinct
        return [commit for commit in distinct if commit in needed]

    def entries(self, tree: str) -> dict[str, str]:
        """Each file's entry, by its path."""
        lines = (line.split("\t", 1) for line in self.fields("ls-tree", "-r", "-z", "--full-tree", tree))
        return {path: " ".join(summary.split()[::2]) for summary, path in lines}

    def blob_ids(self, paths: Iterable[str]) -> list[str]:
        """What these files would be stored as. Nothing is stored."""
        lines = "".join(f"{quoted(path)}\n" for path in paths)
        return self("hash-object", "--stdin-paths", stdin=lines).split()

    def texts(self, blob_ids: Sequence[str]) -> list[str]:
        lines = "".join(f"{blob_id}\n" for blob_id in blob_ids)
        output = io.BytesIO(
            self._run(["cat-file", "--batch=%(objectsize)"], lines, (0,)).stdout if lines else b""
        )
        return [os.fsdecode(output.read(int(output.readline()) + 1)[:-1]) for _ in blob_ids]

    def changes(self, command: str, *arguments: str) -> dict[str, Change]:
        """What `diff-tree` or `diff-index` finds, by path."""
        fields = self.fields(command, "-r", "-z", "--no-renames", "--ignore-submodules=none", *arguments)
        found = {}
        for summary, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = summary[1:].split()
            old, new = f"{old_mode} {old_id}", f"{new_mode} {new_id}"
            found[path] = Change(old if int(old_mode) else "", new if int(new_mode) else "")
        return found

    def stage(self, entries: Mapping[str, str]) -> None:
        """Puts these entries in the index, and takes out the paths whose entry is empty."""
        if absent := [path for path, entry in entries.items() if not entry]:
            self("update-index", "--force-remove", "-z", "--stdin", stdin=nul_ended(absent))
        if lines := [f"{entry}\t{path}" for path, entry in entries.items() if entry]:
            self("update-index", "--add", "--replace", "-z", "--index-info", stdin=nul_ended(lines))

    def commit(self, tree: str, *parents: str, message: str) -> str:
        """A commit with no hook and no signature, in the operator's name if they have one."""
        command = ["commit-tree", "--no-gpg-sign", tree, *each_after("-p", parents)]
        message = message.replace("\0", "") + "\n"
        try:
            return self(*command, stdin=message)
        except WorktreeError:
            return self.using(**_OUR_IDENTITY)(*command, stdin=message)

    def commit_if_new(self, tree: str, *ancestors: str, message: str) -> str:
        """A commit with this tree that has these ancestors. It is one of them, if one will do."""
        parents = self.independent(*ancestors)
        is_committed = len(parents) == 1 and self.tree_of(parents[0]) == tree
        return parents[0] if is_committed else self.commit(tree, *parents, message=message)

    def merge(self, base: str, ours: str, theirs: str, *, into_theirs: bool = False) -> Merge:
        """The tree that has what both sides changed since `base`. The direction matters to a merge driver."""
        base, ours, theirs = self("rev-parse", *(f"{each}^{{tree}}" for each in (base, ours, theirs))).split()
        if base == ours or theirs in (base, ours):
            return Merge(theirs if base == ours else ours)
        # Before 2.40 merge-tree cannot be given a base, so both sides get it as their only parent.
        git = self.using(**_OUR_IDENTITY)
        root = git.commit(base, message="base")
        sides = [git.commit(tree, root, message="side") for tree in (ours, theirs)]
        sides = sides[::-1] if into_theirs else sides
        done = self._run(
            ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides], "", (0, 1)
        )
        tree, *conflicts = os.fsdecode(done.stdout).split("\0")[:-1] or [""]
        if not tree:
            raise WorktreeError(f"git merge-tree failed: {complaint(os.fsdecode(done.stderr))}")
        if done.returncode and not conflicts:
            # git names no file if a folder was split up, and it cannot tell where the new files belong.
            conflicts = [
                path for path, change in self.changes("diff-tree", base, ours).items() if not change.old
            ]
        return Merge(tree, conflicts or ["."] if done.returncode else ())


def operators_git() -> list[str]:
    """The start of a command line that keeps the operator's hooks and settings."""
    return [_program(), *each_after("-c", _ALWAYS)]


def end_of(output: IO[bytes]) -> str:
    """A hook may print more than our memory holds."""
    output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_BYTES, 0))
    return os.fsdecode(output.read())


def run_as_operator(
    command: Sequence[str],
    folder: str,
    environment: Mapping[str, str],
    *,
    lock: int,
    log: str,
    note: str = "",
) -> str:
    """Runs git with the operator's hooks and settings. If it fails, this gives the end of its output.

    A shell holds the lock as its stdin while git runs, so that a daemon which a hook starts does not
    inherit it. The output goes to a file, because a pipe would kill git if we died first.
    Given a `note`, no signal to us reaches git, and the shell deletes that file once git has succeeded.
    """
    shell = ["/bin/sh", "-c", '"$@" </dev/null && { [ -z "$0" ] || rm -f -- "$0"; }', note]
    with open(log, "w+b") as output:
        os.unlink(log)
        status = subprocess.Popen(
            [*shell, *operators_git(), *command],
            cwd=folder,
            env=without_git_variables(environment),
            stdin=lock,
            stdout=output,
            stderr=output,
            start_new_session=bool(note),
        ).wait()
        return (end_of(output) or f"exit {status}") if status else ""


def each_after(option: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def nul_ended(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)


def quoted(text: str) -> str:
    """git reads this form in a config file and in a list of paths alike."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
