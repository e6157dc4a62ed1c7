"""Tell a last message that waits for a decision from one that reports finished work and offers more.

It reads no words, so it holds in any language. An agent that is stuck says little and changes nothing, while
one that has finished has a report to give. That is sometimes wrong; docs/agents.md gives the measured rate.
"""

import re
from unicodedata import east_asian_width

from mw_records import Question

# A question counts if the message has no more letters than this before it: about three sentences.
_LONGEST_PREAMBLE = 240
# Laying out a choice takes longer.
_LONGEST_WITH_OPTIONS = 1200
_MOST_CHARACTERS = 4000
_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")
_CODE_OR_QUOTATION = r"(?ms)^ {0,8}```.*?(?:^ {0,8}```|\Z)|^(?:>|#+ )[^\n]*|\*\*"
_LIST_ITEM = r"\s*(?:[-*•]\s|\d{1,2}[.)]\s|(?P<letter>\(?[A-Za-z][.)]|\w+ [A-D1-4][:.)])\s)\s*(?P<text>.+)"
_SENTENCE_GAP = r"(?<=[.?!\u061f])\s+(?![a-z])|(?<=[\u3002\uff01\uff1f])(?=\w)"


def closing_question(message: str) -> Question | None:
    """The question in the last two sentences, whether or not the work needs its answer."""
    return found[0] if (found := _closing(message)) else None


def needed_decision(message: str, *, has_changed_files: bool) -> Question | None:
    """The question with which `message` ends, if the work seems to wait for its answer."""
    if not (found := _closing(message)):
        return None
    question, preamble, is_choice = found
    # One Chinese, Japanese or Korean character says about as much as three letters.
    letters = sum(3 if east_asian_width(character) == "W" else 1 for character in preamble)
    if has_changed_files:
        return question if is_choice and letters <= _LONGEST_PREAMBLE else None
    return question if letters <= (_LONGEST_WITH_OPTIONS if is_choice else _LONGEST_PREAMBLE) else None


def _closing(message: str) -> tuple[Question, str, bool] | None:
    """The question, the text before it, and whether the message sets out a choice rather than a report."""
    prose = re.sub(_CODE_OR_QUOTATION, "", message[-_MOST_CHARACTERS:])
    sentences: list[str] = []
    items: list[re.Match[str]] = []
    sentences_before_list = 0
    for line in filter(str.strip, prose.split("\n")):
        is_in_list = bool(items) and sentences_before_list == len(sentences)
        if is_in_list and line[0].isspace():
            continue
        if (item := re.fullmatch(_LIST_ITEM, line)) and not _is_question(item["text"]):
            items, sentences_before_list = [*(items if is_in_list else ()), item], len(sentences)
        else:
            sentences += re.split(_SENTENCE_GAP, (item["text"] if item else line).strip())
    asked = next((each for each in sentences[-2:] if _is_question(each)), None)
    if asked is None:
        return None
    options = [item["text"].strip() for item in items] if len(items) > 1 else []
    # A list is a choice if it follows the question or is lettered. Other lists may be findings or changes.
    follows = sentences_before_list > sentences.index(asked)
    is_choice = bool(options) and (follows or all(item["letter"] for item in items))
    first = next(each for each in sentences[-5:] if _is_question(each))
    return Question(asked, options), prose.partition(first)[0], is_choice


def _is_question(sentence: str) -> bool:
    return sentence.rstrip(" )*_").endswith(_MARKS)
