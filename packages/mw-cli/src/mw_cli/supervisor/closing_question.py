"""Tell a last message that waits for a decision from one that reports finished work and offers more.

This judges English prose by its wording, so it is sometimes wrong. docs/agents.md gives the measured rates.
"""

import re

from mw_follow_turn.turn import Question

_MOST_CHARACTERS = 4000
_CLOSING_SENTENCES = 3
_LIST_ITEM = r"\s*(?:[-*•]|\(?(?:\d{1,2}|[A-Za-z])[.)]|Option \w+[:.)])\s+(.+)"

# A request for something, which needs no question mark.
_REQUEST = r"""(?ix)
      \b(?:please|kindly)\s
      (?:confirm|choose|pick|select|clarify|specify|provide|decide|advise|approve|tell|send|share)
    | (?:^|,\s|\b(?:so|just)\s) (?:tell\sme|let\sme\sknow|say|confirm|choose|pick) \s
      (?:which|whether|what|where|how|one)\b
    | \bI(?:\sstill|'ll|\swill)?\sneed\s (?:you\sto|your|to\sknow|a\sdecision)
    | \b(?:waiting\s(?:for|on)|awaiting)\s (?:your|you\b|approval|confirmation)
    | ^(?:reply|respond|answer)\s
    | \bonce\syou\s (?:confirm|choose|pick|decide|approve|tell|answer)
"""
# The agent says that it has stopped short of the work.
_HELD_BACK = r"""(?ix)
      \bbefore\s (?:I|we|proceeding|continuing|going|making|changing|starting)\b
    | \b(?:can't|cannot|can\snot|couldn't|unable\sto)\s
      (?:proceed|continue|go\son|finish|complete|tell|decide)
    | \b(?:haven't|have\snot|not\syet)\s
      (?:changed|made|touched|started|applied|edited|written)\s (?:any|it\b|them\b)
    | \b(?:nothing\s(?:is|was|has\sbeen)|no\sfiles?\s(?:was|were))\s changed | \bmade\sno\schanges
    | \bI(?:'ve|\shave)?\s (?:stopped|paused) | \b(?:to|can)\s (?:proceed|continue|finish)\b
"""
# The agent says that the work is done.
_FINISHED = r"""(?imx)
      (?:^\W*|[.;:]\s|\bI\s|\bI've\s|\bI\shave\s|\band\s)
      (?:done|fixed|added|updated|implemented|created|removed|renamed|refactored|replaced|wrote|rewrote|upgraded
        |migrated|moved|bumped|converted|deleted|finished|completed|resolved|changed|switched|merged|pushed)\b
    | \b(?:is|are|was|were|been)\s (?:now\s)?
      (?:done|fixed|complete|finished|ready|in\splace|green|updated|added)\b
    | \b(?:tests?|checks?|suite|build)\b [^.\n]{0,30} \b(?:pass|passes|passed|passing|succeeds|green)\b
    | \bnow\b
"""
# Something beyond what was asked for, or a courtesy.
_EXTRA = r"""(?ix)
      \b(?:also|as\swell|anything\s(?:else|more)|further|any\sother|next|follow-up|while\sI'm)\b | \btoo\W*$
    | \bif\syou(?:'d|\swould)?\s (?:like|want|prefer|need|wish|rather)
    | \b(?:make\ssense|that\shelp|this\shelp|any\squestions|answer\syour
      |what\syou\s(?:had\sin\smind|were|wanted))
    | \bwhat\syou\sthink | \bhow\sit\sgoes
"""
_OFFER = r"""(?ix)
    \b(?:would\syou\slike|(?:do\syou\s)?want\s(?:me|an?|the)|shall\sI|should\sI|can\sI|need\s(?:me|an?))\b
"""
_CHOICE = r"(?i)(?:^|[,:;—]\s?|\bso )(?:which|what|where|who|how|when)\b"
_GO_AHEAD = r"(?i)\b(?:proceed|go ahead|continue|approve|confirm|this plan|the plan|are you sure)\b"
_ADDRESSED = r"(?i)\b(?:you|your|I|me|we|should|shall|which)\b"


def needed_decision(message: str, *, has_changed_files: bool) -> Question | None:
    """The question with which `message` ends, if the work seems to wait for its answer."""
    prose = _without_code(message[-_MOST_CHARACTERS:])
    sentences, options = _closing_sentences(prose)
    asking = [sentence for sentence in sentences if _is_question(sentence) or re.search(_REQUEST, sentence)]
    if not asking:
        return None
    before = prose.partition(asking[0])[0]
    is_finished = has_changed_files or re.search(_FINISHED, before) is not None
    is_held_back = re.search(_HELD_BACK, prose) is not None
    for sentence in sorted(asking, key=_is_question, reverse=True):
        is_last = sentence == sentences[-1] or sentences[-1] in asking
        if _is_needed(sentence, is_last=is_last, is_finished=is_finished, is_held_back=is_held_back):
            is_choice = re.search(r"(?i)\b(?:which|choose|pick|options?|prefer|or)\b", sentence)
            return Question(sentence, options if is_choice else [])
    return None


def _is_needed(sentence: str, *, is_last: bool, is_finished: bool, is_held_back: bool) -> bool:
    if re.search(_EXTRA, sentence):
        return False
    if is_held_back or re.search(_REQUEST, sentence):
        return True
    if not is_last and not re.search(_ADDRESSED, sentence):  # It is rhetorical, and its answer follows.
        return False
    if re.search(_OFFER, sentence) and not re.search(_CHOICE, sentence):
        return not is_finished and (" or " in sentence or re.search(_GO_AHEAD, sentence) is not None)
    return not is_finished or re.search(_CHOICE, sentence) is not None


def _is_question(sentence: str) -> bool:
    return sentence.rstrip(")").endswith(("?", "\uff1f"))


def _without_code(message: str) -> str:
    """A question in a code block or a quotation is not put to the operator."""
    text = re.sub(r"(?ms)^\s{0,8}```.*?(?:^\s{0,8}```|\Z)", "", message)
    return re.sub(r"(?m)^>.*|^#+ |\*\*|__", "", text).replace("\u2019", "'")


def _closing_sentences(prose: str) -> tuple[list[str], list[str]]:
    """The last few sentences, and the items of the last list, which may be the answers to choose from."""
    sentences: list[str] = []
    options: list[str] = []
    is_in_list = False
    for line in filter(str.strip, prose.split("\n")):
        item = re.fullmatch(_LIST_ITEM, line)
        if item and not _is_question(item[1].strip()):
            options = [*(options if is_in_list else ()), item[1].strip()]
        elif not (is_in_list and line[0].isspace() and not item):
            sentences += re.split(r"(?<=[.?!])\s+(?=[A-Z(`])", (item[1] if item else line).strip())
        is_in_list = bool(item) or (is_in_list and line[0].isspace())
    return sentences[-_CLOSING_SENTENCES:], options if len(options) > 1 else []
