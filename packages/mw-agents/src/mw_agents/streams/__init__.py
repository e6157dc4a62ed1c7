"""The machinery that all agents' readers share: bytes become lines, and lines become common events."""
