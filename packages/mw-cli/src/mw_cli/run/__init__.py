"""`mw-cli run`: a worker's helper in small."""
