"""`mw-cli demo`: a scripted agent, its jobs, a private place to run them in, and a drawing of herdr."""
