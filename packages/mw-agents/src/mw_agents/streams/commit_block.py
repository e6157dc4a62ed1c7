"""The fenced `commit` block in which an agent describes its change."""

import re
import textwrap

# As in Markdown, a block that is never closed runs to the end. That also keeps the search linear.
_BLOCK = r"""(?mix)
    ^[ ]{0,8} (?P<fence> `{3,}+ | ~{3,}+ ) [ ]? commit [ \t\r]*+ \n
    (?P<text> (?s: .*? ) )
    (?: ^[ ]{0,8} (?P=fence) [`~]*+ [ \t\r]*+ $ | \Z )
"""


def commit_message_in(message: str) -> str:
    """The text of the last such block, or ""."""
    blocks = [found["text"] for found in re.finditer(_BLOCK, message)] if "commit" in message.lower() else []
    return textwrap.dedent(blocks[-1]).strip() if blocks else ""


def without_commit_blocks(message: str) -> str:
    return re.sub(_BLOCK, "", message) if "commit" in message.lower() else message
