"""Say what a worktree's work is now, wherever HEAD was left. Nothing here changes what anyone can see."""

from collections.abc import Sequence
from typing import NamedTuple

from .checkouts import read_line
from .errors import WorktreeError
from .site import Site, Worktree, disk_errors
from .snapshot import snapshot


class FileChange(NamedTuple):
    path: str
    insertions: int  # Both are 0 for a binary file.
    deletions: int


class Work(NamedTuple):
    branch: str
    files: tuple[FileChange, ...] = ()
    left_out: str = ""  # Words for what could not be committed.

    @property
    def insertions(self) -> int:
        return sum(file.insertions for file in self.files)

    @property
    def deletions(self) -> int:
        return sum(file.deletions for file in self.files)


class View(NamedTuple):
    """The work is how `tree` differs from `base`."""

    base: str
    tree: str
    parents: list[str]  # The commits that `tree` follows from, HEAD first.
    on_disk: str  # This is `tree`, unless the files have yet to catch up with the branch.
    left_out: str = ""
    is_past_limit: bool = False
    landed: bool = False  # Whether the ledger's landing put exactly this work on the target.


def observe(site: Site) -> View:
    ledger, tip, target = site.ledger, site.branch_tip(), site.target_tip()
    if site.is_whole:
        view = _view_of_folder(site, tip, target)
    elif tip:
        tree = site.repository.tree_of(tip)
        view = View(_moved_base(site, target, [tip]), tree, [tip], tree)
    else:
        raise WorktreeError(f"there is no worktree at {site.path}, and no branch with its work")
    if not (ledger.landing and target and site.repository.resolve(ledger.landing)):
        return view
    if not site.repository.contains(target, ledger.landing):
        return view
    if view.tree == site.repository.tree_of(ledger.landing_tip):
        return view._replace(landed=True)
    # The work went on after it had landed, so only what came since is still to land.
    is_newer = site.repository.contains(view.base, ledger.landing)
    return view if is_newer else view._replace(base=ledger.landing_tip)


def _view_of_folder(site: Site, tip: str, target: str) -> View:
    git, ledger = site.git, site.ledger
    if ledger.move:
        start, commit, base = ledger.move
        files = snapshot(site, base, ledger.byproducts)
        return View(
            base,
            git.merge(start, files.tree, commit)[0],
            [commit],
            files.tree,
            files.left_out,
            files.is_past_limit,
        )

    head = git.resolve("HEAD") or tip or ledger.base
    # A commit that reached the branch from outside the folder is missing from its reflog, and its files.
    visited = git("rev-list", "--walk-reflogs", "HEAD", "--", ok=(0, 128)).split()
    from_outside = bool(tip and visited) and tip not in (ledger.tip, *visited)
    if from_outside and head == tip:
        head = visited[0]
    parents = [head, *read_line(f"{site.entry}/MERGE_HEAD").split(), *([tip] if from_outside else [])]
    base = _moved_base(site, target, parents)
    files = snapshot(site, base, ledger.byproducts)
    tree = git.merge(git.merge_base(head, tip) or base, files.tree, tip)[0] if from_outside else files.tree
    return View(base, tree, parents, files.tree, files.left_out, files.is_past_limit)


def _moved_base(site: Site, target: str, heads: list[str]) -> str:
    """The base, given what of the target has been merged in or rebased onto."""
    git, base = site.repository, site.ledger.base
    shared = target and heads != [base] and git.merge_base(target, *heads)
    if not shared or shared == base:
        return base
    if git.contains(target, base):
        return site.ledger.start if git.contains(site.ledger.start, shared) else shared
    if not (fork := git.merge_base(base, shared)) or fork == shared:
        return base
    # The base has commits that the target lacks, and they must stay out of the work.
    tree, conflicts = git.merge(fork, base, shared)
    return shared if conflicts else git.commit(tree, base, shared, message=f"Merge {site.worktree.target}")


def describe(site: Site, base: str, tree: str, left_out: str = "") -> Work:
    options = ("-r", "-z", "--numstat", "--no-renames", "--ignore-submodules=none")
    rows = [line.split("\t", 2) for line in site.repository.fields("diff-tree", *options, base, tree)]
    files = (
        FileChange(path, int(plus.strip("-") or 0), int(minus.strip("-") or 0)) for plus, minus, path in rows
    )
    return Work(site.ledger.branch, tuple(files), left_out)


def target_has(site: Site, view: View) -> bool:
    """Whether merging the work would change nothing, which also finds work that someone else squashed."""
    git = site.repository
    if view.landed or view.tree == git.tree_of(view.base):
        return True
    target = site.target_tip()
    return bool(target) and git.merge(view.base, target, view.tree) == (git.tree_of(target), [])


def is_merged(worktree: Worktree) -> bool:
    """Whether the target has all the work, as it does when there is none. In doubt it has not."""
    try:
        site = Site(worktree)
        if not site.is_whole and (site.has_files or not site.branch_tip()):
            return not site.has_files
        view = observe(site)
        return not view.left_out and target_has(site, view)
    except (WorktreeError, OSError):
        return False


@disk_errors()
def diff_command(worktree: Worktree, arguments: Sequence[str] = (), commit: str = "") -> list[str]:
    """git's own `diff` of the work as it is now, or of a `commit` that landed. Paths start at the root."""
    site = Site(worktree)
    if commit:
        sides = [f"{commit}^", commit]
    else:
        view = observe(site)
        sides = [view.base, view.tree]
    # git is told where it is, since the agent may have pointed the worktree's `.git` at settings of its own.
    in_folder = ["-C", site.path, f"--git-dir={site.entry}", "--work-tree=."]
    return [
        "git",
        *(in_folder if site.is_whole else ["-C", site.repository.folder]),
        "diff",
        *sides,
        *arguments,
    ]
