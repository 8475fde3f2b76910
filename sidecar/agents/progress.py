"""Counts an agent's turns, and tells its task what it is doing."""

from collections.abc import Callable
from dataclasses import dataclass

from sidecar.report import Progress, ToolUse


@dataclass
class TurnCounter:
    """`used` and `allowed` count only the turns in which the model called tools."""

    allowed: int
    on_progress: Callable[[Progress], None]
    used: int = 0

    def announce(self, doing: str, tools: tuple[ToolUse, ...] = (), draft: str = "") -> None:
        turn = min(self.used + 1, self.allowed)
        self.on_progress(Progress(message=doing, turn=turn, max_turns=self.allowed, draft=draft, tools=tools))

    def show_draft(self, draft: str) -> None:
        self.announce("writing", draft=draft)
