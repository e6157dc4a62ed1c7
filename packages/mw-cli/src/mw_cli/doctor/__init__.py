"""`mw-cli doctor`: find out why the operator sees nothing."""
