"""Put a task's work on its target."""
