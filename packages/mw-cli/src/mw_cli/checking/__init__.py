"""Put an agent's `done` to the test."""
