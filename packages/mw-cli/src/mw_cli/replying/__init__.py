"""Go on with a stored task: reply to it, retry it, or take it over."""
