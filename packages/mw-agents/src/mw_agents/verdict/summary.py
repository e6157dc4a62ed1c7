"""Make a row's summary of a message. A row has about 25 columns, so it has to start with what was done."""

import re

from mw_herdr_client.text import redact_secrets

from ..streams.commit_block import without_commit_blocks

_MOST_CHARACTERS = 200
_CHARACTERS_READ = 16_000
_NOT_PROSE = r"""(?mx)
      ^[ ]{0,8}```(?s:.*?)(?:^[ ]{0,8}```|\Z)      # A code block
    | ^(?:\#{1,6}[ ]|\||-{3,}$).*                  # A heading, a table's row or a rule
    | ^\*\*[^*\n.]{1,40}\*\*:?[ ]*$                # A bold line that serves as a heading
"""
_LINK = r"\[([^][\n]{1,200})\]\([^()\s]{1,500}\)"
# The backticks around a path with spaces stay, because they tell the scrubber where the path ends.
_CODE = r"(`(?:~|\$\w+)?/[^`\n ]*+ [^`\n]*+`)|`([^`\n]*+)`"
_OPENER = r"""(?ix) [^\w`\[(/~$.\#"'{<@-]*+ (?:
      [^\W\d]+ (?:[ ][^\W\d]+)? (?:!+\s|\uff01)                               # Perfect!  All set!
    | (?:all[ ])? (?:done|set|ok(?:ay)?|sure|great|perfect|good|got[ ]it) (?:[.,:]|[ ]?[-\u2013\u2014])\s
      (?! (?:but|(?:al)?though|except|apart|(?-i:and|with(?:out)?|as))\b )  # Done, but one test fails.
    | (?:here(?:.s|[ ]is|[ ]are)|below[ ]is|let[ ]me
      |(?:now[ ])?i[ ](?:now[ ])?have[ ](?:a[ ]\w+[ ]picture|everything))
      \b [^\n:.]{0,80} [:.]\s                                               # Here's what I did:
    | (?:summary(?:[ ]of[ ]\w+)?|tl;dr) :\s | [^\W\d]+ (?:[ ][^\W\d]+){0,2} :[ ]*\n   # Changes made:
    | i(?:.ve|[ ]have)?[ ]successfully[ ]
)"""


def summary_of(message: str) -> str:
    """Enough of the prose for a row, without Markdown. The transcript has all of it."""
    start = without_commit_blocks(message[:_CHARACTERS_READ])
    prose = re.sub(_NOT_PROSE, "", start).strip() or re.sub(r"(?m)^#+ |^```.*", "", start)
    prose = re.sub(r"(?m)^[-*•] ", "", re.sub(_LINK, r"\1", prose.replace("**", "")))
    return shortened(to_the_point(prose))


def to_the_point(text: str) -> str:
    """`text` without backticks, and without the opening words that say nothing, unless it has no others."""
    for _ in range(4):
        if (opener := re.match(_OPENER, text)) and (rest := text[opener.end() :].lstrip()):
            text = re.sub(r"^1[.)] ", "", rest)
    return re.sub(_CODE, r"\1\2", text)


def shortened(text: str) -> str:
    text = " ".join(text.split())
    if len(text) <= _MOST_CHARACTERS:
        return text
    # Half of a secret could no longer be recognised, so secrets go before the cut.
    return f"{redact_secrets(text[:_CHARACTERS_READ])[: _MOST_CHARACTERS - 1].rstrip()}…"
