"""Have GitHub's `gh` open the pull request for a pushed branch."""

import re
import shutil

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable, redact_secrets
from mw_worktrees import Destination, Worktree, without_git_variables

from ..environment import callers_environment
from ..time_limit import run_with_time_limit

GH_SECONDS = 30


def refuse_without_gh() -> None:
    if not shutil.which("gh"):
        raise ExitError("--pr needs GitHub's gh, which was not found; install it, or leave out --pr", 127)


def pull_request_for(worktree: Worktree, destination: Destination, message: str) -> str:
    """The address of the branch's open pull request, which is opened if there is none."""
    upstream, base = destination.upstream, f"--base={destination.upstream.branch}"
    listing = _gh(worktree, "list", f"--head={destination.branch}", base, "--state=open", "--json=url")
    if address := _address_in(listing):
        return address
    head = destination.branch
    if upstream.push_remote != upstream.remote:  # A fork's branch is named after the fork's owner.
        *_, owner, _ = [
            "",
            *re.split("[/:]", mw_worktrees.remote_url(worktree, upstream.push_remote).rstrip("/")),
        ]
        head = f"{owner}:{head}"
    title, _, body = message.partition("\n")
    # With --head, gh itself neither pushes nor forks.
    creating = ("create", f"--head={head}", base, f"--title={title}", "--body-file=-")
    return _address_in(_gh(worktree, *creating, stdin=body.strip("\n")))


def _gh(worktree: Worktree, *arguments: str, stdin: str = "") -> str:
    environment = without_git_variables(callers_environment()) | {"GH_PROMPT_DISABLED": "1"}
    done = run_with_time_limit(
        ["gh", "pr", *arguments],
        GH_SECONDS,
        stdin=stdin.encode(errors="replace"),
        folder=worktree.project,
        environment=environment,
        reason_in=lambda complaints: redact_secrets(re.sub(r"(?m)^Warning: .*\n", "", complaints)),
    )
    if done.failure:
        raise ExitError(f"no pull request was opened: {done.failure}")
    return done.output


def _address_in(output: str) -> str:
    return printable(found[0]) if (found := re.search(r"https?://[^\s\"]+", output)) else ""
