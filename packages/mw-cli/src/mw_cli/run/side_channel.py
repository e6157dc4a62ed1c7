"""All that `run` does beside running the command: the records, the row and the notification."""

import contextlib
import os
import signal
from collections.abc import Iterator

from mw_follow_turn.files import open_log
from mw_follow_turn.turn import Json, Outcome, RecordError
from mw_herdr_client import Client, Deadline, HerdrError, current_socket
from mw_herdr_client.program import complain

from ..programs import hooks
from ..supervisor.child import Exit
from ..supervisor.logs import Logs
from ..supervisor.verdict import Verdict
from ..tasks import store
from ..tasks.stored_text import DETAIL_BYTES, SUMMARY_BYTES, storable

FOCUS_SECONDS = 0.5
# herdr announces these by itself, as `idle` or `blocked`, in a tab that is not focused.
_ANNOUNCED_BY_HERDR = ("done", "needs_input", "blocked")
# Not SIGHUP: a terminal that closes sends it twice, and its turn still deserves the notification.
_IMPATIENT = (signal.SIGINT, signal.SIGTERM)


class SideChannel:
    """If the records cannot be written it says so once, and the turn goes on without them or a row."""

    def __init__(self, record: store.TurnRecord, title: str) -> None:
        self.record, self._title = record, title
        self._logs: Logs | None = None
        self._background: list[hooks.Hook] = []
        self._complained = False

    def begin(self, *, follow_up: bool, retitle: bool) -> None:
        with self._best_effort():
            if follow_up:
                self.record.begin_follow_up(self._title if retitle else None)
            else:
                self.record.begin_task(self._title)
            self._logs = Logs(self.record.folder)

    def started(self, child_pid: int) -> None:
        if self._logs:
            self._background.append(hooks.reporter("start", *self.record.ids, root=self.record.place.root))
            with self._best_effort():
                self.record.update_job("running", child_pid=child_pid or None)
            if store.delete_idle_tasks():
                self._background.append(hooks.reporter("gc"))

    def log(self, stream: int, data: bytes) -> None:
        if self._logs:
            self._logs.append(stream, data)

    def record_end(self, ending: Exit, verdict: Verdict, agent: str) -> None:
        if not self._logs:
            return
        self._logs.close()
        of_turn = {
            "agent": agent,
            "log_truncated": self._logs.truncated,
            "ended_at_millis": store.now_millis(),
        }
        how = {"exit_code": ending.status} if ending.status >= 0 else {"terminating_signal": -ending.status}
        with self._best_effort():
            self.record.update_job(_terminal(verdict), **how)
        with self._best_effort():
            self.record.update_turn(_of_turn(verdict) | of_turn, _of_task(verdict))

    def report_end(self, verdict: Verdict) -> None:
        if self._logs:
            self._background.append(hooks.reporter("terminal", *self.record.ids, root=self.record.place.root))
        # The hooks go on without us, so a signal may cut short the wait for a herdr that stalls.
        with contextlib.suppress(KeyboardInterrupt):
            handlers = {number: signal.signal(number, signal.default_int_handler) for number in _IMPATIENT}
            self._await_hooks_and_notify(verdict)
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _await_hooks_and_notify(self, verdict: Verdict) -> None:
        answer: Json = {}
        if self._background:
            *_, answer = map(self._answer_of, self._background)
            with contextlib.suppress(OSError, RecordError):
                self.record.update_turn({"herdr": answer})
        if verdict.kind not in _ANNOUNCED_BY_HERDR or not _is_in_background(answer.get("pane_id")):
            self._answer_of(hooks.notifier(self.record.place.task_id, self._title, outcome_of(verdict)))

    def _answer_of(self, hook: hooks.Hook) -> Json:
        answer = hook.answer()
        if hook.diagnostic:
            with (
                contextlib.suppress(OSError),
                open(open_log(f"{self.record.folder}/supervisor.log"), "ab") as log,
            ):
                log.write(hook.diagnostic)
        return answer

    @contextlib.contextmanager
    def _best_effort(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RecordError) as error:
            if not self._complained:
                cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
                complain(f"mw-cli: this turn cannot be recorded ({cause}); the command is not affected")
            self._complained = True


def _is_in_background(pane_id: str | None) -> bool:
    if pane_id is None:
        return False
    try:
        snapshot = Client(current_socket(), Deadline(FOCUS_SECONDS)).snapshot()
    except HerdrError:
        return False
    unfocused = {tab.tab_id for tab in snapshot.tabs if not tab.focused}
    return any(pane.pane_id == pane_id and pane.tab_id in unfocused for pane in snapshot.panes)


def outcome_of(verdict: Verdict) -> Outcome:
    question = storable(verdict.questions[0].text, DETAIL_BYTES) if verdict.questions else ""
    summary, reason = storable(verdict.summary, SUMMARY_BYTES), storable(verdict.reason, DETAIL_BYTES)
    return Outcome.of(verdict.kind, summary=summary, question=question, reason=reason)


def _terminal(verdict: Verdict) -> str:
    return verdict.kind if verdict.kind in ("failed", "cancelled", "timed_out") else "succeeded"


def _of_turn(verdict: Verdict) -> Json:
    reason = {"reason": storable(verdict.reason, DETAIL_BYTES)} if verdict.reason else {}
    return {"terminal": _terminal(verdict), "outcome": {"kind": verdict.kind, **reason}}


def _of_task(verdict: Verdict) -> Json:
    questions = [
        (storable(text, DETAIL_BYTES), _storable(options)) for text, options in verdict.questions[:16]
    ]
    return {
        "state": "open",
        "last_outcome": _of_turn(verdict)["outcome"],
        "summary": storable(verdict.summary, SUMMARY_BYTES) or None,
        "questions": [{"text": text, "options": options} if options else text for text, options in questions],
        "files_changed": _storable(list(verdict.files_changed)),
    }


def _storable(texts: list[str]) -> list[str]:
    return [storable(text, DETAIL_BYTES) for text in texts[:16]]
