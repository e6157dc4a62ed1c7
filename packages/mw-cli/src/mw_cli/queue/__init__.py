"""Hold turns back until a slot is free and the tasks before them are done. There is no daemon."""
