"""The follower as the process of a terminal or of a herdr pane."""
