"""Put a worktree's work on a branch of the remote, on top of the target's upstream."""

from collections.abc import Sequence
from typing import NamedTuple

from .branches import first_free, publish
from .errors import ConflictError, RemoteError, WorktreeError
from .handle import Worktree, repository_of
from .moving import move_to
from .offers import Offer
from .opening import opened
from .remote import fetch_branches, push_commit
from .repository import Upstream
from .saving import save_work
from .site import Site
from .work import SavedWork, work_in


class Destination(NamedTuple):
    """The work goes on top of `base`, and then to `branch` on the remote, which may have `pushed` already."""

    upstream: Upstream
    base: str
    branch: str
    pushed: str = ""

    @property
    def name(self) -> str:
        return f"{self.upstream.push_remote}/{self.branch}"


def fetch(worktree: Worktree, *, only_if_pushed: bool = False) -> None:
    """The next save then takes in what others have pushed to its branch."""
    with opened(worktree) as site:
        if only_if_pushed and not ((site.ledger.pushed or site.ledger.remote_branch) and site.upstream):
            return
        upstream, branch = _upstream(site), site.ledger.remote_branch or site.ledger.branch
    fetch_branches(repository_of(worktree), upstream, branch)


def destination_of(offer: Offer) -> Destination:
    """It raises if the work conflicts with the upstream, as the pull request then would."""
    with opened(offer.worktree) as site:
        ledger, git, upstream, tip = site.ledger, site.git, _upstream(site), site.require_target()
        if conflicts := git.merge(offer.before, offer.after, tip).conflicts:
            _refuse_if_private(site, offer, conflicts)
            raise ConflictError(f"the work conflicts with {upstream.name}", conflicts)
        if not ledger.remote_tip or git.contains(offer.before, ledger.remote_tip):
            folder = f"refs/remotes/{upstream.push_remote}/"
            taken = git("for-each-ref", "--format=%(refname)", folder).replace(folder, "").split()
            return Destination(upstream, tip, first_free(ledger.branch, taken))
        # This is the newest commit of the upstream that the work or the branch has, and so no private one.
        base = git("merge-base", tip, offer.before, ledger.remote_tip)
        return Destination(upstream, base, ledger.remote_branch, ledger.remote_tip)


def _refuse_if_private(site: Site, offer: Offer, conflicts: Sequence[str]) -> None:
    """To settle such a conflict, an agent would publish lines of the operator's unpushed commits."""
    git, ledger = site.git, site.ledger
    # Where the worktree follows others, the commits above `root` have their work.
    start = ledger.root if offer.before == ledger.start and ledger.root else offer.before
    public = git("merge-base", start, site.require_target(), *filter(None, [ledger.remote_tip]), ok=(0, 1))
    if files := sorted(git.changes("diff-tree", public, start).keys() & conflicts if public else conflicts):
        cause = f"the work builds on commits of yours that {site.target_name} lacks"
        raise WorktreeError(cause, files, way_out="get those there first")


def send(offer: Offer, destination: Destination, commit: str, hook_seconds: float) -> SavedWork:
    """The worktree and its branch go to `commit` first, so that a push which fails loses nothing."""
    with opened(offer.worktree) as site:
        if (view := save_work(site)).tree != offer.after:
            raise WorktreeError("its work has changed meanwhile", way_out="look at that")
        site.record(
            remote_branch=destination.branch,
            remote_tip=destination.pushed,
            sent=commit,
            # Only what happens from here on says whether it is merged.
            undo="",
            has_lost_its_branch=False,
        )
        if commit != site.ledger.tip:
            move_to(site, view, commit, destination.base)
            site.record(tip=commit, pushed=destination.pushed)
            publish(site, site.branch_tip())
    remote = destination.upstream.push_remote
    push_commit(repository_of(offer.worktree), remote, commit, destination.branch, hook_seconds)
    with opened(offer.worktree) as site:
        return work_in(site, save_work(site))


def remote_url(worktree: Worktree, remote: str) -> str:
    return repository_of(worktree).git("remote", "get-url", "--push", "--", remote)


def _upstream(site: Site) -> Upstream:
    if not site.upstream:
        site.require_target()
        way_out = f"give it one with: git branch --set-upstream-to=REMOTE/BRANCH {site.worktree.target}"
        raise RemoteError(f"{site.worktree.target} has no upstream on a remote", way_out=way_out)
    return site.upstream
