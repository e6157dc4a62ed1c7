"""`mw-cli demo`: three scripted agents, and a herdr to watch them in."""
