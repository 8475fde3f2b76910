"""Times, tokens and money, in a few characters."""

from sidecar.markdown_documents import dollars
from sidecar.report import Usage
from sidecar.workspace.text import counted


def duration(seconds: float) -> str:
    if seconds < 59.95:  # Any more would round to 60.0s.
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest:02}s"
    return f"{minutes // 60}h {minutes % 60:02}m"


def amount(number: int) -> str:
    if number < 1000:
        return str(number)
    # From 999,950 on, the thousands would round to 1000.0k.
    return f"{number / 1000:.1f}k" if number < 999_950 else f"{number / 1e6:.1f}M"


def money(cost: float | None) -> str:
    """A cost in dollars. One that is not nothing never shows as nothing."""
    return "<$0.0001" if cost and cost < 0.00005 else dollars(cost)


def spending(usage: Usage) -> list[str]:
    turns = [counted(usage.turns, "turn")] if usage.turns else []
    return [*turns, f"{amount(usage.tokens)} tokens", money(usage.cost_usd)]
