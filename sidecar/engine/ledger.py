"""What a user has spent, by day and agent, over all workspaces and processes. All of it blocks."""

import datetime
import time
from typing import Any

from pydantic import Field

from sidecar.report import Record, Usage
from sidecar.store import Store


class Spending(Record):
    """`child` sets tasks that another agent started apart from those that the user did."""

    day: str
    agent: str
    child: bool
    tasks: int = 0
    usage: Usage = Field(default_factory=Usage)

    def to_row(self) -> dict[str, Any]:
        return self.model_dump(exclude={"usage"}) | self.usage.to_json()


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._table = store.table("spending", Spending)

    def add(self, agent: str, child: bool, usage: Usage, tasks: int = 0) -> None:
        day = datetime.date.today().isoformat()
        # Tokens of unknown price have a row of their own, or they would hide the dollars that are known.
        key = f"{day} {agent} {child} {usage.cost_usd is None}"

        def add_to_row() -> None:
            row = self._table.get(key) or Spending(day=day, agent=agent, child=child)
            self._table.put(key, row.but(tasks=row.tasks + tasks, usage=row.usage + usage))

        self._store.atomically(add_to_row)

    def dollars_today(self) -> float:
        today = datetime.date.today()
        rows = self._table.items(since=time.mktime(today.timetuple())).values()
        return sum(row.usage.cost_usd or 0 for row in rows if row.day == today.isoformat())

    def totals(self) -> dict[str, Any]:
        rows: dict[tuple[str, str, bool], Spending] = {}
        for row in self._table.items().values():
            other = rows.get(key := (row.day, row.agent, row.child))
            rows[key] = row.but(tasks=row.tasks + other.tasks, usage=row.usage + other.usage) if other else row
        total = sum((row.usage for row in rows.values()), Usage())
        return {
            "usage": [rows[key].to_row() for key in sorted(rows)],
            "total": {"tasks": sum(row.tasks for row in rows.values()), **total.to_json()},
        }
