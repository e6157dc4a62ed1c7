"""What a later turn needs: the first turn's command line and environment, and the message to send."""
