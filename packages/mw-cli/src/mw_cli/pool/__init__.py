"""A mac-worker pool, as the laptop sees it."""
