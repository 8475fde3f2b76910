"""Counting what a task spends, and holding it under its caps."""

import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from sidecar.model.prices import Price, cost_of
from sidecar.report import Usage


@dataclass(eq=False)
class Budget:
    """What a task and all its descendants may still spend. Tokens count only where the price is unknown.

    `left_today` gives the dollars that remain under a daily cap, which other tasks draw on too.
    """

    dollars: float
    tokens: int
    prices: Mapping[str, Price] = field(default_factory=dict)
    left_today: Callable[[], Awaitable[float]] | None = None
    held_dollars: float = 0.0
    held_tokens: int = 0


class Meter:
    """Charges one task's calls to a budget. `on_spend` hears each, with its price."""

    def __init__(self, budget: Budget, on_spend: Callable[[Usage], None]) -> None:
        self.budget = budget
        self._on_spend = on_spend

    def price(self, model: str, usage: Usage) -> float | None:
        return cost_of(model, usage, self.budget.prices)

    def add(self, model: str, usage: Usage) -> None:
        cost = self.price(model, usage) if usage.tokens else 0.0
        if cost is None:
            self.budget.tokens -= usage.tokens
        else:
            self.budget.dollars -= cost
        self._on_spend(usage.but(cost_usd=cost))

    async def cap_in_reach(self, model: str, estimate: Usage, calls: int = 1) -> str | None:
        """The setting that this many more calls of this size would pass, if there is one."""
        budget = self.budget
        today = await budget.left_today() if budget.left_today else math.inf
        cost = self.price(model, estimate)
        needed = budget.held_dollars + calls * (cost or 0.0)
        if needed > today:
            return "limits.dailyCostUsd"
        if cost is None:
            return "limits.maxTokens" if budget.held_tokens + calls * estimate.tokens > budget.tokens else None
        return "limits.maxCostUsd" if needed > budget.dollars else None

    def affordable_output(self, model: str, estimate: Usage, most: int) -> int:
        """The longest reply, up to `most` tokens, that the budget covers once it covers the estimate."""
        budget = self.budget
        cost, longest = self.price(model, estimate), self.price(model, estimate.but(output_tokens=most))
        if cost is None or longest is None:
            spare = float(budget.tokens - budget.held_tokens - estimate.tokens)
        elif longest > cost:
            spare = (budget.dollars - budget.held_dollars - cost) / (longest - cost) * (most - estimate.output_tokens)
        else:
            return most
        return int(min(most, estimate.output_tokens + spare))

    @contextmanager
    def holding(self, model: str, estimate: Usage) -> Iterator[None]:
        """Sets the price of a call aside while it runs, so that calls side by side cannot spend the same money."""
        cost = self.price(model, estimate)
        dollars, tokens = (0.0, estimate.tokens) if cost is None else (cost, 0)
        self.budget.held_dollars += dollars
        self.budget.held_tokens += tokens
        try:
            yield
        finally:
            self.budget.held_dollars -= dollars
            self.budget.held_tokens -= tokens
