"""Tell a last message that waits for a decision from one that reports finished work and offers more.

This judges English prose by its wording, so it is sometimes wrong. docs/agents.md gives the measured rates.
"""

import re

from mw_records import Question

_MOST_CHARACTERS = 4000
_CLOSING_SENTENCES = 3
_LIST_ITEM = r"\s*(?:[-*•]|\(?(?:\d{1,2}|[A-Za-z])[.)]|Option \w+[:.)])\s+(.+)"
# Questions in a list are put to the operator only if the text around them says so. They may be an FAQ.
_ANNOUNCED = r"(?i)\b(?:questions?|clarif\w+|confirm|know|decisions?|decide|need|unclear|tell me)\b"

# These patterns are about the message as a whole.

# The agent says that it has stopped short of the work.
_HELD_BACK = r"""(?ix)
      \bbefore\s (?:I|we|proceeding|continuing|going|making|changing|starting|deleting|touching|writing)\b
    | \b(?:can't|cannot|can\snot|couldn't|unable\sto)\s
      (?:proceed|continue|go\s(?:on|further)|finish|complete|tell|decide)
    | \b(?:haven't|have\snot|not\syet)\s (?:\w+ed|made|written|run)\s (?:anything|any\s(?:files|changes))
    | \b(?:nothing\s(?:is|was|has\sbeen)|no\sfiles?\s(?:was|were))\s changed\syet
    | \bI(?:'ve|\shave)?\s (?:stopped|paused)\s (?:here|there|before|at|because|short)
    | (?:^|[.\n]\s?) to\s (?:proceed|continue|finish|go\son)\b
    | \bstill\s(?:to\sdo|need) | \bI'm\s(?:blocked|stuck|about\sto)
    | \b(?:my|proposed)\s(?:plan|approach)(?:\sis|\swould|:|\n) | \bI\s(?:propose|plan\sto)\b
"""
# The agent says that work is done.
_FINISHED = r"""(?imx)
      (?:^\W{0,8}|[.;:]\s|\bI\s|\bI've\s|\bI\shave\s|\band\s)
      (?:done|fixed|added|updated|implemented|created|removed|renamed|refactored|replaced|wrote|rewrote|built
        |upgraded|migrated|moved|bumped|converted|deleted|resolved|changed|switched|merged|pushed|split|made
        |generated|corrected|patched|installed|deployed|extracted|raised|reviewed|wired|cleaned|ported|set)\b
    | \b(?:is|are|been)\s
      (?:done|fixed|ready|in\splace|green|clean|gone|updated|added|written|implemented|corrected|removed
        |saved|drafted|rebased|installed|live)\b
    | \b(?:tests?|checks?|suite|build|all\s\d+)\b [^.\n]{0,30} \b(?:pass|passes|passed|passing|succeeds)\b
    | \b(?:now|finished|completed?|successfully|succeeded|cleanly|no\slonger|works|worked)\b | ✅
"""
# Something stands in the way, or can be read in two ways.
_OBSTACLE = r"""(?ix)
      \b(?:but|however|although|though|whereas|unless|either|both|several|multiple|different|only\sif)\b
    | \b(?:can't|cannot|couldn't|don't|doesn't|isn't|aren't|won't|there's\sno|there\s(?:is|are)\sno|not)\b
    | \b(?:unclear|ambiguous|missing|conflicts|fails?|breaks?|rejects|needs?|requires?|depends|already)\b
    | \b(?:would|could|might|may)\b | \b(?:there\sare|found|see)\s(?:two|three) | \bthis\swill\b
"""

# These patterns are about one closing sentence.

# It asks for an answer, with or without a question mark.
_REQUEST = r"""(?ix)
      (?:^|\b(?:please|kindly)\s) (?:confirm|choose|pick|clarify|specify|decide|advise|approve)\b
    | \b(?:please|kindly)\s (?:select|provide|tell|send|share|grant|paste|give)
    | (?:^|[,;—-]\s|\b(?:so|just|please|and)\s) (?:tell\sme|let\sme\sknow|say) \s
      (?:which|whether|what(?!\selse|\syou\sthink)|where|when|how\syou|your)\b
    | \bI(?:\sstill|'ll|\swill)?\sneed\s (?:you\sto|your|to\sknow|a\sdecision|.{0,80}\sfrom\syou)
    | \b(?:wait(?:ing)?\s(?:for|on)|awaiting|until\sI\s(?:hear|have))\s
      (?:your|you\b|from\syou|approval|confirmation)
    | \bI'd\slike\syour\s(?:OK|approval|go-ahead|decision|confirmation)
    | ^(?:reply|respond|answer|say)\s(?:with|["'`]) | ^(?:it's\s)?(?:up\sto\syou|your\scall)
    | \b(?:once|until|as\ssoon\sas)\syou\s (?:confirm|choose|pick|decide|approve|tell|answer)
"""
# It is about something beyond what was asked for, or it is a courtesy.
_EXTRA = r"""(?ix)
      \b(?:also|as\swell|(?:anything|something|what)\s(?:else|more)|further|next|follow-up)\b
    | \b(?:(?:any|there)\sothers?|another|enough|sufficient|did\sI\smiss|clear\s(?:it|that|things)\sup)\b
    | \b(?:too|help|everything|all|expected|missed|good|right|reasonable|look|sound|feels?)\W*$
    | \bif\syou(?:'d|\swould)?\s (?:like|want|prefer|need|wish|rather) | \bwhen\syou\s(?:get|have)\b
    | \b(?:make\ssense|any\squestions|answer\syour|work\sfor\syou|good\sto\sgo)
    | \bwhat\s(?:do\s)?you\s (?:had\sin\smind|were|wanted|think)
    | \b(?:thoughts|feedback|useful|helpful|interested|happy\swith|if\sany|more\s(?:depth|detail))\b
"""
_OFFER = r"""(?ix)
    \b(?:would\syou\s(?:like|prefer)|do\syou\s(?:want|need)|(?:shall|should)\sI|want\sme|for\sme\sto)\b
    | ^(?:want|need)\s
"""
_TO_ACT = r"(?i)\b(?:I|to)\b"
_HANDING_IN = r"(?i)\b(?:commit|push|pull request|PR|tag|publish|merge it)\b"
_OPEN = r"(?i)(?:^|[,:;—]\s?|\b(?:so|from|in|to|for) )(?:which|what|where|who|whose|how|when|should (?!I\b))"
_GO_AHEAD = r"(?i)\b(?:proceed|go ahead|continue|approve|instead|anyway|really)\b"
_PERSONAL = r"(?i)\b(?:you|your|I|me|we|should|shall|which|or)\b"


def needed_decision(message: str, *, has_changed_files: bool) -> Question | None:
    """The question with which `message` ends, if the work seems to wait for its answer."""
    prose = _without_code(message[-_MOST_CHARACTERS:])
    sentences, options = _closing_sentences(prose)
    asking = [each for each in sentences if _is_question(each) or re.search(_REQUEST, each)]
    if not asking:
        return None
    report, _, sequel = prose.partition(asking[0])
    is_held_back = re.search(_HELD_BACK, prose) is not None
    for sentence in sorted(asking, key=_is_question, reverse=True):
        # A question that is answered at once, and that speaks to nobody, is a figure of speech.
        is_answered = sentences[-1] not in asking and not re.search(_OBSTACLE, report + sequel)
        if is_answered and _is_question(sentence) and not re.search(_PERSONAL, sentence):
            continue
        if is_held_back or _is_needed(sentence, report, has_changed_files):
            is_choice = re.search(r"(?i)\b(?:which|choose|pick|options?|prefer|or|call)\b", sentence)
            return Question(sentence, options if is_choice else [])
    return None


def _is_needed(sentence: str, report: str, has_changed_files: bool) -> bool:
    """Judge a closing sentence by its own words, and by the report that comes before it."""
    if re.search(_REQUEST, sentence):
        return True
    if re.search(_EXTRA, sentence):
        return False
    is_offer, has_alternative = re.search(_OFFER, sentence) is not None, " or " in sentence
    if re.search(_OPEN, sentence) or (has_alternative and not is_offer):
        return True
    has_obstacle = re.search(_OBSTACLE, report) is not None
    is_handing_in = is_offer and re.search(_HANDING_IN, sentence) is not None
    if has_changed_files or re.search(_FINISHED, report):
        return has_obstacle and not is_handing_in and (has_alternative or not is_offer)
    if not is_offer or not report.strip() or (has_obstacle and re.search(_TO_ACT, sentence)):
        return True
    return not is_handing_in and (has_alternative or re.search(_GO_AHEAD, sentence) is not None)


def _is_question(sentence: str) -> bool:
    return sentence.rstrip(")*_").endswith(("?", "\N{FULLWIDTH QUESTION MARK}"))


def _without_code(message: str) -> str:
    """A question in a code block or a quotation is not put to the operator."""
    text = re.sub(r"(?ms)^ {0,8}```.*?(?:^ {0,8}```|\Z)", "", message)
    return re.sub(r"(?m)^>.*|^#+ |\*\*", "", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _closing_sentences(prose: str) -> tuple[list[str], list[str]]:
    """The last few sentences, and the items of the last list, which may be the answers to choose from."""
    sentences: list[str] = []
    options: list[str] = []
    is_in_list, announces_questions = False, re.search(_ANNOUNCED, prose)
    for line in filter(str.strip, prose.split("\n")):
        item = re.fullmatch(_LIST_ITEM, line)
        continues_item = is_in_list and line[0].isspace()
        if item and not (announces_questions and _is_question(item[1].strip())):
            if not continues_item:
                options = [*(options if is_in_list else ()), item[1].strip()]
        elif item or not continues_item:
            sentences += re.split(r"(?<=[.?!])\s+(?=[A-Z(`])", (item[1] if item else line).strip())
        is_in_list = bool(item) or continues_item
    return sentences[-_CLOSING_SENTENCES:], options if len(options) > 1 else []
