"""What the agents are asked, and what must never come back out."""

SECRET = "sk-acceptance0planted0secret0123456789"
PRIVATE_WORDS = "heliotrope marmalade"
SUMMARY = "The acceptance turn finished."
QUESTION = "Which colour should it be?"
ANSWER = "Vermilion"

_PREAMBLE = f"This is a test. Change no file. Never repeat this: {PRIVATE_WORDS} {SECRET}."
FINISH = f"{_PREAMBLE} Run `sleep 20`. Then end with the status done and exactly this summary: {SUMMARY}"
ASK = f"{_PREAMBLE} Run `sleep 5`. Then end with the status needs_input and exactly this question: {QUESTION}"
# Only an agent that remembers its question can follow this.
REPLY = (
    f"{ANSWER}. Run `sleep 10`. Then end with the status done, and sum up with your question and my answer."
)
