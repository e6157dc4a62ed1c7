"""Follow a turn's logs as they grow, until its record says that it has ended."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator

from mw_agents.events import Event
from mw_records import (
    Question,
    RecordError,
    Task,
    TaskWatch,
    Turn,
    carried_into,
    job_folder,
    read_private,
    read_reply,
)
from mw_records.logs import CHUNK_BYTES, Log, LogReader, UnreadableLogError

from .activity import Activity
from .denials import denial_lines
from .transcript import Look, Transcript
from .transcript.headings import turn_heading

# An agent that has just written is likely to write again, so the logs are polled faster for a while.
BUSY_POLL_SECONDS = 0.02
BUSY_FOR_SECONDS = 3.0
IDLE_POLL_SECONDS = 0.25
# A launcher may print a few lines of its own before the agent's first event.
MAX_LINES_BEFORE_EVENTS = 20
RECENT_BYTES = 256 * 1024


class Follower:
    """Yields a turn's transcript piece by piece. `task` and `turn` are kept up with the record."""

    def __init__(
        self,
        task: Task,
        turn: Turn,
        look: Look,
        *,
        logs: LogReader | None = None,
        full: bool = False,
        on_events: Callable[[list[Event]], None] | None = None,
    ) -> None:
        self.task, self.turn = task, turn
        self.is_finished = False
        self._is_for_a_terminal = bool(look.width)
        self._folder = job_folder(task.place.root, task.ids(turn))
        self._logs = logs or LogReader(self._folder)
        self._transcript = Transcript(
            turn.agent,
            look,
            detect=task.agent_is_guess and turn.outcome is None,
            carried=carried_into(task, turn),
            full=full,
            folder=read_private(task.place).folder if task.ours else "",
            hold_ending=True,
            on_events=on_events,
        )
        self.last_output_at = self._last_written_at()
        self._bytes_skipped = 0
        self._busy_until = 0.0
        self._watch = TaskWatch(task.place)
        self._last_complaint = ""

    @property
    def bytes_read(self) -> int:
        return sum(self._logs.offsets.values()) - self._bytes_skipped

    @property
    def pause(self) -> float:
        """How long to wait before the next `poll`."""
        return BUSY_POLL_SECONDS if time.monotonic() < self._busy_until else IDLE_POLL_SECONDS

    def follow(self) -> Iterator[str]:
        """Yield all of it, down to the outcome line, with an empty piece before each wait."""
        yield from self.new_text()
        while not self.is_finished:
            yield ""
            time.sleep(self.pause)
            yield from self.poll()

    def so_far(self) -> Iterator[str]:
        """Yield what the logs hold now, and the outcome line if there is one."""
        yield from self.new_text()
        yield self._transcript.release()

    def poll(self) -> Iterator[str]:
        """Look at the record, and yield what is new. It raises `RecordError` if the records were removed."""
        if self.turn.outcome is None:
            self._reread_if_due()
        before = self.bytes_read
        yield from self.new_text()
        if self.bytes_read > before:
            self.last_output_at = time.time()

    def new_text(self) -> Iterator[str]:
        """Yield what the logs have gained, and then the ending if `turn` has one."""
        if not self.is_finished:
            yield from self.new_output()
            if self.turn.outcome:
                yield self.ending(self.turn)

    def new_output(self) -> Iterator[str]:
        """Yield what the logs have gained, without a look at the record."""
        # A result or an error is not kept from view once the agent has outlived it for some seconds.
        if time.monotonic() >= self._busy_until and (outlived := self._transcript.release()):
            yield outlived
        try:
            for log, data in self._logs.new_output():
                self._busy_until = time.monotonic() + BUSY_FOR_SECONDS
                yield self._transcript.stdout(data) if log is Log.STDOUT else self._transcript.stderr(data)
        except UnreadableLogError as error:
            yield self._said_once(str(error))

    def ending(self, turn: Turn) -> str:
        """Return the rest of the transcript, down to the outcome line, now that `turn` has ended."""
        self.turn, self.is_finished = turn, True
        rest = ""
        if not self.bytes_read and self._logs.are_missing():
            rest = self._said_once("This turn's logs are missing.")
        elif turn.log_truncated:
            rest = self._past_the_cap()
        rest += self._transcript.close()
        if (work := self.task.work) and turn.job_id == self.task.all_turns[-1].job_id:
            rest += self._transcript.changes(work)
        is_newest = all(each.number <= turn.number for each in self.task.turns)
        questions, denials = (self._questions(), denial_lines(self.task)) if is_newest else ([], [])
        return rest + self._transcript.outcome(turn, questions, denials)

    def log_bytes(self) -> int:
        """Return the size of both logs, or 0 if they cannot be read, which `new_text` will say."""
        with contextlib.suppress(UnreadableLogError):
            return sum(map(self._logs.size, Log))
        return 0

    def skip_to_last(self, limit: int) -> int:
        """Pass over whole lines until at most `limit` bytes are left, and return the bytes skipped."""
        if self.log_bytes() <= limit:
            return 0
        with contextlib.suppress(UnreadableLogError):
            stdout, stderr = self._logs.size(Log.STDOUT), self._logs.size(Log.STDERR)
            stderr_kept = min(stderr, max(limit - stdout, limit // 4))
            self._skip(Log.STDERR, stderr - stderr_kept)
            self._skip(Log.STDOUT, stdout - (limit - stderr_kept))
            if self._logs.offsets[Log.STDOUT]:
                self._read_first_event()
        return self._bytes_skipped

    def _skip(self, log: Log, count: int) -> None:
        """Move past `count` bytes, and on to the start of the next line if there is one."""
        if count <= 0:
            return
        offset = count - 1
        while (data := self._logs.read(log, offset, CHUNK_BYTES)) and b"\n" not in data:
            offset += len(data)
        self._logs.offsets[log] = offset + data.index(b"\n") + 1 if data else count
        self._bytes_skipped += self._logs.offsets[log]

    def _read_first_event(self) -> None:
        """It names the agent, its session and its folder, which the later events rely on."""
        reader = self._transcript.reader
        for line in self._logs.read(Log.STDOUT, 0, CHUNK_BYTES).split(b"\n", MAX_LINES_BEFORE_EVENTS)[:-1]:
            if reader.saw_event:
                return
            reader.feed(line + b"\n")

    def _reread_if_due(self) -> None:
        try:
            if task := self._watch.read_if_due():
                self.task, self.turn = task, task.turn(self.turn.job_id)
        except RecordError:
            # A record that is there may be readable at a later poll.
            if not os.path.isdir(self.task.place.folder):
                raise RecordError("the task's records were removed") from None

    def _last_written_at(self) -> float:
        times = [self.turn.started_at_millis / 1000]
        for log in Log:
            with contextlib.suppress(OSError):
                times.append(os.stat(f"{self._folder}/{log}").st_mtime)
        return max(times) or time.time()

    def _questions(self) -> list[Question]:
        """The record's questions are scrubbed, so they are a last resort, and for a terminal only."""
        if self.turn.state != "needs_input":
            return []
        in_own_words = read_private(self.task.place).questions if self.task.ours else ()
        return list(in_own_words) or (self.task.questions if self._is_for_a_terminal else [])

    def _said_once(self, complaint: str) -> str:
        previous, self._last_complaint = self._last_complaint, complaint
        return self._transcript.notice(complaint) if complaint != previous else ""

    def _past_the_cap(self) -> str:
        try:
            if (beyond := self._logs.past_the_cap()) is None:
                return ""
        except UnreadableLogError as error:
            return self._said_once(str(error))
        rest, without_a_gap = beyond
        if not without_a_gap:
            self._transcript.reader.drop_partial_line()
        notice = self._transcript.notice(cut_notice(self._logs.offsets[Log.STDOUT]))
        return notice + self._transcript.stdout(rest)


def doing_now(task: Task) -> tuple[str, float]:
    """What the running turn's agent is doing, in the words of the pane's footer, and since what time."""
    activity = Activity()
    follower = Follower(task, task.turns[-1], Look(), on_events=activity.observe)
    follower.skip_to_last(RECENT_BYTES)
    for _ in follower.new_output():
        continue
    return task.activity or activity.detail, follower.last_output_at


def whole_task(task: Task, look: Look, *, full: bool = False, follow: bool = False) -> Iterator[str]:
    """Yield every turn under its heading. With `follow`, the newest is followed to its end."""
    for index, turn in enumerate(task.turns):
        if len(task.turns) > 1:
            yield ("\n" if index else "") + heading_of(task, turn, look, full=full)
        follower = Follower(task, turn, look, full=full)
        yield from follower.follow() if follow and turn is task.turns[-1] else follower.so_far()


def heading_of(task: Task, turn: Turn, look: Look, *, full: bool = False) -> str:
    return turn_heading(turn, read_reply(task, turn), look, full=full, origin=turn.notes.origin)


def cut_notice(kept_bytes: int) -> str:
    return f"The log was cut after {kept_bytes:,} bytes. What follows is from the last 64 KiB of the output."
