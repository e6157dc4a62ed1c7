"""The two git commands that reach a remote. Neither can ask for a password, or wait for ever."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress

from .errors import RemoteError
from .git import complaint, end_of, operators_git, without_git_variables
from .repository import Repository, Upstream

# git reports its progress every second or so, so a remote that is silent for this long is given up.
SILENCE_SECONDS = 30.0
_PROGRESS = r"(?:Enumerating|Counting|Compressing|Writing|Receiving|Resolving|Total|Delta|Processing) "


def fetch_branches(project: Repository, upstream: Upstream, ours: str) -> None:
    """Fetches the upstream, and all branches like `ours`, since git fails on a named one that is absent."""
    wanted = {upstream.remote: [f"+refs/heads/{upstream.branch}:{upstream.ref}"]}
    pattern, pushed_to = "mw-*" if ours.startswith("mw-") else "mw/*", upstream.push_remote
    wanted.setdefault(pushed_to, []).append(f"+refs/heads/{pattern}:refs/remotes/{pushed_to}/{pattern}")
    options = (
        "--prune",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--no-show-forced-updates",
    )
    for remote, refspecs in wanted.items():
        _run(project, remote, ["fetch", *options, "--progress", "--", remote, *refspecs], SILENCE_SECONDS)


def push_commit(project: Repository, remote: str, commit: str, branch: str, hook_seconds: float) -> None:
    """It never forces. The operator's `pre-push` hook may be silent for `hook_seconds`."""
    options = ("--no-follow-tags", "--recurse-submodules=no", "--progress")
    seconds = max(hook_seconds, SILENCE_SECONDS) if project.has_hook("pre-push") else SILENCE_SECONDS
    _run(project, remote, ["push", *options, "--", remote, f"{commit}:refs/heads/{branch}"], seconds)
    # In a clone of a single branch, git would not have done this.
    project.git("update-ref", "-m", "update by push", f"refs/remotes/{remote}/{branch}", commit)


def _run(project: Repository, remote: str, command: list[str], seconds: float) -> None:
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [*operators_git(), *command],
            cwd=project.root,
            env=without_git_variables(os.environ) | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            has_ended = _ends(process, output.fileno(), seconds)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)  # At this signal, git removes its locks.
                process.wait()
        printed = end_of(output)
    if not has_ended:
        cause = f"{remote} has not answered git {command[0]} for {seconds:g} s"
        raise RemoteError(cause, way_out="see that it can be reached")
    if process.returncode:
        raise RemoteError(f"git {command[0]} {remote} failed: {_reason(printed)}", printed)


def _ends(process: "subprocess.Popen[bytes]", output: int, seconds: float) -> bool:
    """It waits for as long as something is printed in every stretch of that many seconds."""
    size, silent_seconds, pause = 0, 0.0, min(seconds, 1.0)
    while silent_seconds < seconds:
        with suppress(subprocess.TimeoutExpired):
            process.wait(pause)
            return True
        silent_seconds = silent_seconds + pause if os.fstat(output).st_size == size else 0.0
        size = os.fstat(output).st_size
    return False


def _reason(printed: str) -> str:
    """git's own last words only say that it failed, so what ssh, a hook or the remote said comes first."""
    lines = [line.removeprefix("remote: ").strip() for line in printed.splitlines()]
    news = (line for line in lines if line and not re.match(rf"{_PROGRESS}|To |From |[Ww]arning|hint:", line))
    return " ".join(next(news, complaint(printed)).split())
