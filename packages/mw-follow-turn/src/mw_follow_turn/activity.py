"""Say what the agent is doing now, from its events."""

from mw_agents import events
from mw_agents.events import RUN, Call, Event

from .transcript.cleaning import clean_line

THINKING, RETRYING, RUNNING = "thinking", "retrying", "running"
USING_A_TOOL = "using a tool"
_WORDS_FOR_VERBS = {
    RUN: "running a command",
    "Agent": "running a sub-agent",
    **dict.fromkeys(("Read", "List"), "reading"),
    **dict.fromkeys(("Write", "Edit", "Delete"), "editing"),
    **dict.fromkeys(("Grep", "Glob", "Search", "Fetch"), "searching"),
}
MAX_OPEN_CALLS = 32


class Activity:
    """`words` go to the sidebar, so they are ours alone. `detail` quotes the log, and stays in the pane."""

    def __init__(self) -> None:
        self._open_calls: list[Call] = []
        self._plan = ""
        self._words_between_calls = RUNNING
        # This counts up whenever another piece of work begins, even one that reads the same.
        self.step = 0

    @property
    def words(self) -> str:
        if self._open_calls:
            return _WORDS_FOR_VERBS.get(self._open_calls[-1].verb, USING_A_TOOL)
        return self._words_between_calls

    @property
    def detail(self) -> str:
        if not self._open_calls:
            return self.words
        call = self._open_calls[-1]
        return clean_line(f"{call.verb[:60]} {call.subject[:300]}").strip()

    def observe(self, batch: list[Event]) -> None:
        for event in batch:
            if not isinstance(event, events.Plain | events.Unknown | events.Usage):
                self.step += 1
                self._observe(event)

    def _observe(self, event: Event) -> None:
        match event:
            case Call():
                # Some agents report no end to a read or an edit, so the next call stands for that.
                lasting = [call for call in self._open_calls if call.verb in (RUN, "Agent")]
                self._open_calls = [*lasting[-MAX_OPEN_CALLS:], event]
            case events.Return(call=ended) | events.Change(call=ended):
                self._open_calls = [call for call in self._open_calls if call is not ended]
            case events.Message(depth=depth) | events.Reasoning(depth=depth):
                self._open_calls = [call for call in self._open_calls if call.depth < depth]
            case events.Plan(steps=steps):
                completed = sum(status == "completed" for _, status in steps)
                self._plan = f"plan {completed}/{len(steps)}" if steps else ""
                self._open_calls = []
            case events.Notice(text=text) if text.startswith(("Retrying", "Reconnecting")):
                self._open_calls, self._words_between_calls = [], RETRYING
                return
        is_reasoning = isinstance(event, events.Reasoning)
        self._words_between_calls = self._plan if self._plan and not is_reasoning else THINKING
