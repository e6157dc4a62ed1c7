"""A private repository borrows the project's objects, and no git command in it changes the project.

A task's worktree is one, and so is a check folder. Whoever works in it can write its config and hooks, so we
never have git read or write its files under those. That goes through the project's git folder instead.
"""

import os
import re
import shutil
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from .disk import delete, is_folder, listing, read_line, write_whole
from .git import Git, quoted
from .repository import Repository

# These settings describe the project's own git folder, or would lead a command back into it.
_NOT_CARRIED = re.compile(
    r"""include(if)?\..* | extensions\.(?!partialclone).* | lfs\.storage | maintenance\..*
      | core\.(repositoryformatversion|bare|worktree|hookspath|fsmonitor|splitindex|logallrefupdates)""",
    re.VERBOSE,
)
_COPIED_REFS = "mw-copied-refs"


def plumbing_in(folder: str, git_folder: str) -> Git:
    """git in a repository whose config anyone may have written.

    Use it only for commands that touch no working file, and so run no filter. It can fetch nothing.
    """
    return Git(folder, {"GIT_DIR": git_folder, "GIT_WORK_TREE": folder, "GIT_ALLOW_PROTOCOL": ""})


class PrivateRepository(NamedTuple):
    project: Repository
    folder: str

    @property
    def git_folder(self) -> str:
        return f"{self.folder}/.git"

    @property
    def exists(self) -> bool:
        """A `.git` that is not the one we made does not count, since it could lead to the project's."""
        folder = self.git_folder
        is_ours = os.path.exists(f"{folder}/HEAD") and os.path.exists(f"{folder}/{_COPIED_REFS}")
        return is_folder(folder) and is_ours and not os.path.lexists(f"{folder}/commondir")

    @property
    def plumbing(self) -> Git:
        return plumbing_in(self.folder, self.git_folder)

    @property
    def files(self) -> Git:
        """The project's git, on this folder's files and index. What it writes goes to the project."""
        return self.project.git_for_files(self.folder, f"{self.git_folder}/index")

    def with_our_objects(self, git: Git) -> Git:
        """Use this only to read. It would not write an object to the project that it finds here."""
        return git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(f"{self.git_folder}/objects"))

    def drop_links(self) -> None:
        """git would write a ref, a reflog or the index through a link, to wherever that leads."""
        paths = [entry.path for entry in listing(self.git_folder) if entry.name != "git-crypt"]
        for path in paths:  # The list grows as it is walked.
            if os.path.islink(path):
                os.unlink(path)
            elif os.path.isdir(path) and path.startswith(
                (f"{self.git_folder}/refs", f"{self.git_folder}/logs")
            ):
                paths += [entry.path for entry in listing(path)]

    def head(self) -> str:
        return self.plumbing("rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1))

    def give_to_project(self, commit: str, *known: str) -> None:
        """Copies what `commit` needs to the project, which has the commits in `known`."""
        revisions = "".join([f"{commit}\n", *(f"^{each}\n" for each in known if each)])
        options = ("--quiet", "--revs", "--non-empty", "--missing=allow-promisor")
        pack = f"{self.project.common}/objects/pack/pack"
        self.with_our_objects(self.project.git)("pack-objects", *options, pack, stdin=revisions)

    def create(
        self, branch: str, commit: str, *, is_sparse: bool = True, keeping: Collection[str] = ()
    ) -> None:
        """Makes `.git` afresh, with HEAD on `branch` at `commit`, and no index. It writes no working file."""
        if not is_folder(self.git_folder):
            delete(self.git_folder)
        os.makedirs(self.git_folder, exist_ok=True)
        for entry in listing(self.git_folder):
            if entry.name not in keeping:
                delete(entry.path)
        git = Git(self.folder, {"GIT_DEFAULT_REF_FORMAT": "files"}, self.project.locks)
        git("init", "--quiet", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
        write_whole(f"{self.git_folder}/objects/info/alternates", f"{self.project.common}/objects\n")
        self._carry_settings(is_sparse=is_sparse)
        self._carry_files()
        write_whole(f"{self.git_folder}/refs/heads/{branch}", f"{commit}\n")
        write_whole(f"{self.git_folder}/HEAD", f"ref: refs/heads/{branch}\n")
        self.copy_refs()

    def copy_refs(self) -> None:
        """Brings the project's branches, tags and remote refs up to date here.

        A ref that someone has changed here stays as it is, and so does the branch that HEAD is on.
        """
        packed, copied = f"{self.git_folder}/packed-refs", f"{self.git_folder}/{_COPIED_REFS}"
        if os.path.lexists(f"{packed}.lock"):
            return
        names = ("refs/heads", "refs/tags", "refs/remotes")
        listed = self.project.git("for-each-ref", "--format=%(objectname) %(refname) %(symref)", *names)
        rows = [line.split(" ") for line in listed.split("\n") if line]
        now = {ref: commit for commit, ref, stands_for in rows if not stands_for}
        before, ours = _refs_in(copied), _refs_in(packed)
        in_use = read_line(f"{self.git_folder}/HEAD").removeprefix("ref: ")
        changed = {ref for ref in before | ours if before.get(ref) != ours.get(ref)} | {in_use}
        wanted = {ref: (ours if ref in changed else now).get(ref, "") for ref in now | ours}
        for path, refs in ((packed, wanted), (copied, now)):
            write_whole(path, "".join(f"{commit} {ref}\n" for ref, commit in refs.items() if commit))
        for _, ref, stands_for in rows:
            if stands_for and not os.path.lexists(f"{self.git_folder}/{ref}"):
                write_whole(f"{self.git_folder}/{ref}", f"ref: {stands_for}\n")

    def copied_refs(self) -> dict[str, str]:
        """The project's refs, as they were when they were last copied."""
        return _refs_in(f"{self.git_folder}/{_COPIED_REFS}")

    def own_tips(self) -> list[str]:
        """Those of its branches and tags that are not as they were copied from the project."""
        copied = self.copied_refs()
        listed = self.plumbing("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
        return [commit for commit, ref in re.findall(r"(\w+) (.+)", listed) if copied.get(ref) != commit]

    def _carry_settings(self, *, is_sparse: bool) -> None:
        """Copies those that hold in the project and not here, such as an identity from an `includeIf`."""
        holding_here = Counter(self.plumbing._replace(settings=()).fields("config", "-z", "--list"))
        lines = []
        for setting in self.project.settings("--list"):
            holding_here[setting] -= 1
            key, has_value, value = setting.partition("\n")
            if holding_here[setting] < 0 and not _NOT_CARRIED.fullmatch(key):
                lines.append(_config_line(key, value if has_value else "true"))
        lines.append(_config_line("lfs.storage", self._lfs_storage()))
        lines += [] if is_sparse else [_config_line("core.sparsecheckout", "false")]
        with open(f"{self.git_folder}/config", "ab") as config:
            config.write(os.fsencode("".join(lines)))

    def _lfs_storage(self) -> str:
        return os.path.join(self.project.common, *self.project.settings("--get", "lfs.storage") or ["lfs"])

    def _carry_files(self) -> None:
        project = self.project
        os.makedirs(f"{self.git_folder}/info", exist_ok=True)
        shared = dict.fromkeys(("shallow", "info/exclude", "info/attributes"), project.common)
        for name, source in (shared | {"info/sparse-checkout": project.git_folder}).items():
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{source}/{name}", f"{self.git_folder}/{name}")
        # Without its key, git-crypt's filter would make even `git status` fail here.
        if os.path.isdir(keys := f"{project.git_folder}/git-crypt"):
            os.symlink(keys, f"{self.git_folder}/git-crypt")


def _refs_in(path: str) -> dict[str, str]:
    return {ref: commit for commit, ref in re.findall(r"(?m)^([0-9a-f]+) (.+)$", read_line(path))}


def _config_line(key: str, value: str) -> str:
    section, *subsection, name = key.split(".")
    heading = f"{section} {quoted('.'.join(subsection))}" if subsection else section
    return f"[{heading}]\n\t{name} = {quoted(value)}\n"
