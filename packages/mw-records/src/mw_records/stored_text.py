"""What a record may hold of the texts that a user or an agent wrote."""

from mw_herdr_client import scrub
from mw_herdr_client.text import cut

# These are mac-worker's limits.
TITLE_BYTES = 120
SUMMARY_BYTES = 4096
DETAIL_BYTES = 1024


def storable(text: str, max_bytes: int) -> str:
    """It is scrubbed well past the cut, which could otherwise leave too little of a secret to recognise."""
    return cut(scrub(text[: 16 * max_bytes]), max_bytes)
