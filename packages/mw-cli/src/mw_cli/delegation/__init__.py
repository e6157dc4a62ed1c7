"""Let an interactive agent hand work to headless ones, and wake it when they end."""
