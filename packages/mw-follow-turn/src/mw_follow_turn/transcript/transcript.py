"""Join the readers of a turn's two logs to one renderer."""

from collections.abc import Callable, Sequence

from mw_agents import StreamReader, TextReader, split_result
from mw_agents.events import Event, Message, Notice
from mw_records import Carried, Question, Turn, Work

from .look import Look
from .renderer import Renderer


class Transcript:
    """Each method returns the text to print next. An `agent` that we have no reader for is plain text.

    With `detect`, the stream's first events decide the agent. With `full`, nothing is shortened. Paths in
    `folder` are shown as relative ones. With `hold_ending`, a result, an error and the usage wait for
    `outcome` or `release`, unless more work follows them.
    """

    def __init__(
        self,
        agent: str,
        look: Look,
        *,
        detect: bool = False,
        carried: Carried | None = None,
        full: bool = False,
        folder: str = "",
        hold_ending: bool = False,
        on_events: Callable[[list[Event]], None] | None = None,
    ) -> None:
        self.reader = StreamReader(agent, detect=detect, carried=carried or Carried(), folder=folder)
        self._stderr = TextReader()
        self._on_events = on_events
        self._renderer = Renderer(look, full=full, folder=folder, hold_ending=hold_ending)

    def stdout(self, data: bytes) -> str:
        batch = self.reader.feed(data)
        if self._on_events:
            self._on_events(batch)
        return self._renderer.render(batch)

    def stderr(self, data: bytes) -> str:
        return self._renderer.render(self._stderr.feed(data))

    def notice(self, text: str) -> str:
        return self._renderer.render([Notice(text)])

    def changes(self, work: Work) -> str:
        return self._renderer.changes(work)

    def release(self) -> str:
        return self._renderer.release()

    def close(self) -> str:
        return self._renderer.render(self.reader.close() + self._stderr.close()) + self._renderer.close()

    def outcome(self, turn: Turn, questions: Sequence[Question] = (), denials: Sequence[str] = ()) -> str:
        return self._renderer.outcome(turn, questions, denials)


def rendered_message(message: str, look: Look) -> str:
    """An agent's message as the transcript would show it, with a structured result in sentences."""
    prose, result = split_result(message)
    return Renderer(look, full=True).render(
        [*([Message(prose)] if prose else []), *([result] if result else [])]
    )
