"""One module for each command of `mw-cli`, with its usage text and the `act` that carries it out."""
