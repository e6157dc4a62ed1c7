"""Put the work of tasks on their target or on a remote, and take it off again."""
