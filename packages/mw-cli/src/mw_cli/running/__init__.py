"""Put a turn on record, run it and the series that follows it, and have it reported to herdr."""
