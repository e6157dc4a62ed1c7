"""This machine's own herdr."""
