"""Print how the judge of closing questions does on the model-labelled last messages."""

import tomllib

from mw_agents.verdict.closing_question import needed_decision
from tests.support.recordings import DATA

if __name__ == "__main__":
    for label, groups in tomllib.loads((DATA / "last_messages.toml").read_text(encoding="utf-8")).items():
        asks = [
            needed_decision(message, has_changed_files=group == "after_a_change") is not None
            for group, messages in groups.items()
            for message in messages
        ]
        print(f"{label}: {asks.count(label == 'needs_input')} of {len(asks)} right")
