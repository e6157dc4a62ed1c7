"""`mw-cli demo`: scripted agents, a private place to run them in, and a drawing of herdr."""
