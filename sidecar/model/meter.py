"""Counts what a task spends, and holds it under its caps.

A call reserves its worst price before it starts, and gives the reservation up once its real price has been charged.
A call whose worst price does not fit beside the others waits for them. Its reply is shortened only to fit what has
not been spent, and never because of another call's reservation.
"""

import asyncio
import math
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from sidecar.errors import ModelError
from sidecar.model.prices import Price, cost_of
from sidecar.report import Usage

# Other tasks and processes reserve under the daily cap too, and tell nobody when they have finished.
POLL_SECONDS = 0.25


class CapReached(ModelError):
    """Not even a short reply fits under the cap that `setting` names."""

    def __init__(self, setting: str) -> None:
        super().__init__(f"The spending cap was reached ({setting}).", stop_reason="max_cost")


class DailyCap(Protocol):
    """The cap that all tasks of all processes draw on."""

    async def left(self) -> float:
        """The dollars that have not been spent. Reservations do not count."""

    async def reserve(self, name: str, dollars: float) -> bool:
        """Sets the dollars aside under a name, or returns False if they do not fit beside the other reservations."""

    def release(self, name: str) -> None: ...


@dataclass(frozen=True)
class PlannedCall:
    """A call that is about to be made. `likely` and `worst` are its usage, and their output is the length of its reply.

    `on_provider` is set aside for tools that the provider runs, whose usage no request can bound.
    """

    model: str
    likely: Usage
    worst: Usage
    on_provider: Usage = field(default_factory=Usage)


class _Cap(NamedTuple):
    """The setting of a cap, and the dollars or tokens that have not been spent under it."""

    setting: str
    left: float


@dataclass(frozen=True)
class _Reservation:
    """What is set aside for one call. The amounts are dollars if the model is `priced`, and otherwise tokens."""

    priced: bool
    likely: float
    worst: float
    reply_tokens: int


@dataclass(eq=False)
class Budget:
    """What a task and all its descendants may still spend. Tokens count only where the price is unknown."""

    dollars: float
    tokens: int
    prices: Mapping[str, Price] = field(default_factory=dict)
    daily: DailyCap | None = None
    reservations: dict[str, _Reservation] = field(default_factory=dict)
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def left(self, priced: bool) -> float:
        return self.dollars if priced else self.tokens

    def under_way(self, priced: bool) -> list[_Reservation]:
        return [reservation for reservation in self.reservations.values() if reservation.priced == priced]


class Meter:
    """Charges one task's calls to a budget. `on_spend` is given the usage of each, with its price."""

    def __init__(self, budget: Budget, on_spend: Callable[[Usage], None]) -> None:
        self.budget = budget
        self._on_spend = on_spend

    def price(self, model: str, usage: Usage) -> float | None:
        return cost_of(model, usage, self.budget.prices)

    def add(self, model: str, usage: Usage) -> None:
        """Charges what a call used: in dollars, or in tokens if the model's price is unknown."""
        cost = self.price(model, usage) if usage.tokens else 0.0
        if cost is None:
            self.budget.tokens -= usage.tokens
        else:
            self.budget.dollars -= cost
        self._on_spend(usage.but(cost_usd=cost))

    async def cap_in_reach(self, model: str, estimate: Usage, calls: int = 1) -> str | None:
        """The setting that this many more calls of this size are likely to pass. It serves only for planning."""
        cost = self.price(model, estimate)
        priced = cost is not None
        cap = await self._tightest_cap(priced)
        under_way = sum(reservation.likely for reservation in self.budget.under_way(priced))
        needed = under_way + calls * (estimate.tokens if cost is None else cost)
        return cap.setting if needed > cap.left else None

    @asynccontextmanager
    async def reserved(self, call: PlannedCall, on_wait: Callable[[], None]) -> AsyncIterator[int]:
        """Sets the call's worst price aside while the block runs, and gives the tokens that its reply may hold.

        Raises `CapReached`.
        """
        name = uuid.uuid4().hex
        try:
            while not (reservation := await self._try_to_reserve(name, call)):
                on_wait()
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self.budget.released.wait()
            yield reservation.reply_tokens
        finally:
            self.budget.reservations.pop(name, None)
            if self.budget.daily:
                self.budget.daily.release(name)
            self.budget.released.set()
            self.budget.released.clear()

    async def _try_to_reserve(self, name: str, call: PlannedCall) -> _Reservation | None:
        """Reserves under the task's cap and the day's, or returns None if the call has to wait for others."""
        budget = self.budget
        priced = self.price(call.model, call.likely) is not None
        reservation = self._largest_reservation(call, priced, await self._tightest_cap(priced))
        reserved_by_others = sum(other.worst for other in budget.under_way(priced))
        if reserved_by_others + reservation.worst > budget.left(priced):
            return None
        budget.reservations[name] = reservation
        if priced and budget.daily and not await budget.daily.reserve(name, reservation.worst):
            del budget.reservations[name]
            return None
        return reservation

    async def _tightest_cap(self, priced: bool) -> _Cap:
        """The cap with the least left. A day's cap that has been passed also stops a model of unknown price."""
        today = await self.budget.daily.left() if self.budget.daily else math.inf
        if today < (self.budget.dollars if priced else 0):
            return _Cap("limits.dailyCostUsd", today)
        return _Cap("limits.maxCostUsd" if priced else "limits.maxTokens", self.budget.left(priced))

    def _largest_reservation(self, call: PlannedCall, priced: bool, cap: _Cap) -> _Reservation:
        """The reservation with the longest reply that the cap covers. Raises `CapReached` if it covers too little."""
        left = cap.left
        longest = call.worst.output_tokens
        shortest = min(longest, call.likely.output_tokens)
        least = self._at_worst(call.model, call.worst.but(output_tokens=shortest))
        most = self._at_worst(call.model, call.worst)
        if least > left:
            raise CapReached(cap.setting)
        if most > left:
            longest = shortest + int((longest - shortest) * (left - least) / (most - least))
        worst = min(left, self._at_worst(call.model, call.worst + call.on_provider))
        likely = self.price(call.model, call.likely) if priced else call.likely.tokens
        return _Reservation(priced, likely or 0.0, worst, longest)

    def _at_worst(self, model: str, usage: Usage) -> float:
        """The most that this usage can cost, which is when all of its input is written to the cache."""
        as_plain = self.price(model, usage)
        if as_plain is None:
            return usage.tokens
        as_cached = self.price(model, usage.but(input_tokens=0, cache_write_tokens=usage.input_tokens))
        return max(as_plain, as_cached or 0.0)
