"""What `doctor` and `setup` find wrong, and how each finding is printed."""
