"""`mw-cli init`: propose a project's settings, try them, and save them."""
