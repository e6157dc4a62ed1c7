"""A whole helper: `helper.py TITLE COMMAND...` runs one turn, with its records under $MW_ROOT."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path


def write(path: Path, record: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".new").write_text(json.dumps(record))
    path.with_suffix(".new").replace(path)


def now() -> int:
    return int(time.time() * 1000)


def main(title: str, *command: str) -> int:
    os.umask(0o077)
    project, worktree, task_id, job_id = (secrets.token_hex(size) for size in (32, 32, 16, 16))
    task = Path(os.environ["MW_ROOT"], "tasks", project, task_id)
    job = Path(os.environ["MW_ROOT"], "jobs", project, worktree, job_id)
    turn: dict[str, object] = {"turn_number": 1, "turn_id": job_id, "started_at_millis": now()}

    write(job / "status.json", {"state": "running", "supervisor_pid": os.getpid()})
    # With an agent's kind, such as claude or codex, in place of `command`, the pane shows its events.
    write(task / "meta.json", {"worktree_id": worktree, "agent": "command", "title": title})
    write(task / "status.json", {"state": "active", "turns": [turn], "updated_at_millis": now()})
    start = subprocess.Popen(["mw-reporter", "start", project, worktree, job_id])

    with (job / "stdout.log").open("ab") as stdout, (job / "stderr.log").open("ab") as stderr:
        try:
            code = subprocess.run(command, stdout=stdout, stderr=stderr).returncode
        except OSError as error:  # A launch that fails is an ending too.
            stderr.write(f"{error}\n".encode())
            code = 127

    outcome = {"kind": "failed", "reason": f"exited {code}"} if code else {"kind": "done"}
    turn |= {"terminal": "failed" if code else "succeeded", "outcome": outcome, "ended_at_millis": now()}
    write(task / "status.json", {"state": "open", "turns": [turn], "updated_at_millis": now()})
    start.wait()
    subprocess.run(["mw-reporter", "terminal", project, worktree, job_id])
    texts = [f"--title={title}", f"--reason={outcome.get('reason', '')}"]
    subprocess.run(["mw-notify", task_id, outcome["kind"], *texts])
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[2:] and "MW_ROOT" in os.environ else __doc__)
