"""The live acceptance: eight steps, run on this machine or on a worker of a pool."""
