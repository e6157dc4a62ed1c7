"""Counts, times and costs in few characters."""

from mw_agents.events import Usage


def usage_text(usage: Usage) -> str:
    """Return the figures that the stream had, such as `4.2s · 1.5k tokens in, 20 out · $0.04`."""
    figures = []
    if seconds := usage.millis / 1000:
        figures.append(f"{seconds:.1f}s" if seconds < 60 else duration_text(seconds))
    if usage.input_tokens or usage.output_tokens:
        cached = f" ({_count(usage.cached_tokens)} cached)" if usage.cached_tokens else ""
        figures.append(f"{_count(usage.input_tokens)} tokens in{cached}, {_count(usage.output_tokens)} out")
    if usage.dollars:
        figures.append(f"${usage.dollars:.2f}" if usage.dollars >= 0.01 else f"${usage.dollars:.4f}")
    return " · ".join(figures)


def duration_text(seconds: float) -> str:
    minutes, seconds = divmod(max(int(seconds), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60}m"
    return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _count(tokens: float) -> str:
    if tokens < 1000:
        return f"{tokens:.0f}"
    return f"{tokens / 1000:.1f}k" if tokens < 1e6 else f"{tokens / 1e6:.2f}M"
