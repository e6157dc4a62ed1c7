"""Join the readers of a turn's two logs to one renderer."""

from collections.abc import Sequence

from ..streams import READERS
from ..streams.events import Notice
from ..streams.reader import TextReader
from ..turn import Turn
from ..turn.outcome import Question
from .look import Look
from .renderer import Renderer


class Transcript:
    """Each method returns the text to print next. An `agent` that we have no reader for is plain text."""

    def __init__(
        self, agent: str, look: Look, *, full: bool = False, folder: str = "", hold_ending: bool = False
    ) -> None:
        self.reader = READERS.get(agent, TextReader)()
        self._stderr = TextReader()
        self._renderer = Renderer(look, full=full, folder=folder, hold_ending=hold_ending)

    def stdout(self, data: bytes) -> str:
        return self._renderer.render(self.reader.feed(data))

    def stderr(self, data: bytes) -> str:
        return self._renderer.render(self._stderr.feed(data))

    def notice(self, text: str) -> str:
        return self._renderer.render([Notice(text)])

    def close(self) -> str:
        return self._renderer.render(self.reader.close() + self._stderr.close()) + self._renderer.close()

    def outcome(self, turn: Turn, questions: Sequence[Question] = ()) -> str:
        return self._renderer.outcome(turn, questions)
