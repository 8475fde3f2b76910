"""Records what a user has spent, by day and agent, over all workspaces and processes. All of it blocks."""

import datetime
import time
from functools import reduce
from itertools import groupby
from operator import attrgetter
from typing import Any

from pydantic import Field

from sidecar.report import Record, Usage
from sidecar.store import Store


class Spending(Record):
    """What one agent spent on one day. Its tasks that another agent started are in a row that has `child`."""

    day: str
    agent: str
    child: bool
    tasks: int = 0
    usage: Usage = Field(default_factory=Usage)

    def plus(self, other: "Spending") -> "Spending":
        return self.but(tasks=self.tasks + other.tasks, usage=self.usage + other.usage)

    def to_row(self) -> dict[str, Any]:
        return self.model_dump(exclude={"usage"}) | self.usage.to_json()


class Ledger:
    """The rows of spending in the store. Several processes may add to one row at once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._table = store.table("spending", Spending)

    def add(self, agent: str, child: bool, usage: Usage, tasks: int = 0) -> None:
        day = datetime.date.today().isoformat()
        # Tokens of unknown price have a row of their own, or they would hide the dollars that are known.
        key = f"{day} {agent} {child} {usage.cost_usd is None}"
        spent = Spending(day=day, agent=agent, child=child, tasks=tasks, usage=usage)

        def add_to_row() -> None:
            row = self._table.get(key) or Spending(day=day, agent=agent, child=child)
            self._table.put(key, row.plus(spent))

        self._store.atomically(add_to_row)

    def dollars_today(self) -> float:
        today = datetime.date.today()
        rows = self._table.items(since=time.mktime(today.timetuple())).values()
        return sum(row.usage.cost_usd or 0 for row in rows if row.day == today.isoformat())

    def totals(self) -> dict[str, Any]:
        """Each day's spending for each agent, and the sum of it all, as JSON."""
        day_and_agent = attrgetter("day", "agent", "child")
        stored = sorted(self._table.items().values(), key=day_and_agent)
        rows = [reduce(Spending.plus, alike) for _, alike in groupby(stored, day_and_agent)]
        total = sum((row.usage for row in rows), Usage())
        return {
            "usage": [row.to_row() for row in rows],
            "total": {"tasks": sum(row.tasks for row in rows), **total.to_json()},
        }
