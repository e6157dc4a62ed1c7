"""Write a task's records as mac-worker's helper would."""

import json
import os
import time

from tests.support.privacy import MODEL, PROMPT, SECRET

PROJECT_ID, WORKTREE_ID = "a" * 64, "b" * 64


def now_millis():
    return int(time.time() * 1000)


class PoolTask:
    """Made with its first turn running."""

    def __init__(self, root, *, title="Fix the parser", agent="codex", close_policy="never", supervisor=None):
        self.root, self.id = root, os.urandom(16).hex()
        self.id12 = self.id[:12]
        self.folder = root / "tasks" / PROJECT_ID / self.id
        self.status = {"summary": None, "questions": [], "turns": [], "a_future_key": 1}
        meta = {"task_id": self.id, "project_id": PROJECT_ID, "worktree_id": WORKTREE_ID, "model": MODEL}
        _write(
            self.folder / "meta.json", meta | {"agent": agent, "title": title, "close_policy": close_policy}
        )
        self.begin(supervisor)

    @property
    def turn(self):
        return self.status["turns"][-1]

    @property
    def ids(self):
        return PROJECT_ID, WORKTREE_ID, self.turn["turn_id"]

    @property
    def job(self):
        return self.root.joinpath("jobs", *self.ids)

    @property
    def label(self):
        return f"task {self.id12} · turn {self.turn['turn_number']}"

    def begin(self, supervisor=None):
        turn = {"turn_number": len(self.status["turns"]) + 1, "turn_id": os.urandom(16).hex()}
        self.status["turns"].append(
            turn | {"terminal": None, "outcome": None, "started_at_millis": now_millis()}
        )
        _write(self.job / "status.json", {"state": "running", "supervisor_pid": supervisor})
        _write(self.job / "execution.json", {"lease_token": SECRET})
        (self.job / "prompt.md").write_text(PROMPT)
        return self.save(state="active")

    def log(self, data, name="stdout.log"):
        with (self.job / name).open("ab") as log:
            log.write(data.encode() if isinstance(data, str) else data)
        return self

    def end(self, kind="done", *, reason=None, turn=None, **texts):
        terminal = kind if kind in ("failed", "cancelled", "timed_out", "lost") else "succeeded"
        outcome = {"kind": kind, **({"reason": reason} if reason else {})}
        self.turn.update(
            {"terminal": terminal, "outcome": outcome, "ended_at_millis": now_millis(), **(turn or {})}
        )
        return self.save(**{"state": "open", "last_outcome": outcome, **texts})

    def close(self):
        return self.save(state="closed")

    def save(self, **changes):
        self.status.update(changes, updated_at_millis=now_millis())
        _write(self.folder / "status.json", self.status)
        return self


def _write(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(".draft").write_text(json.dumps(record))
    path.with_name(".draft").replace(path)
