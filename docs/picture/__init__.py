"""Make the README's picture from the screen of a real herdr. Run it with `nox -s picture`."""
