"""The daily cap. Its reservations are in the store, where every process of the user's sees them."""

import os
import time
from functools import partial

from sidecar.engine.ledger import Ledger
from sidecar.report import Record
from sidecar.store import Store


class StoredReservation(Record):
    """The worst price of a call under way. It lapses with its process, and at the latest at the Unix time `until`."""

    dollars: float
    process: int
    until: float


class StoredDailyCap:
    """The meter's `DailyCap`. The store works in order, so a call is charged before its reservation is released."""

    def __init__(self, store: Store, dollars: float, longest_call_seconds: float) -> None:
        self._store = store
        self._dollars = dollars
        self._longest_call_seconds = longest_call_seconds
        self._ledger = Ledger(store)
        self._reservations = store.table("reserved", StoredReservation)

    async def left(self) -> float:
        """The dollars that are left today. If what was spent cannot be read, the cap counts as passed."""
        spent = await self._store.in_turn(self._ledger.dollars_today)
        return -1.0 if spent is None else self._dollars - spent

    async def reserve(self, name: str, dollars: float) -> bool:
        """Reserves the dollars if they fit. A store that cannot be written has warned the user, and stops no call."""
        return await self._store.in_turn(partial(self._reserve, name, dollars)) is not False

    def release(self, name: str) -> None:
        self._store.in_turn(partial(self._reservations.delete, name))

    def _reserve(self, name: str, dollars: float) -> bool:
        until = time.time() + self._longest_call_seconds

        def reserve_if_it_fits() -> None:
            self._drop_lapsed()
            by_others = sum(reserved.dollars for reserved in self._reservations.items().values())
            if by_others + dollars <= self._dollars - self._ledger.dollars_today():
                self._reservations.put(name, StoredReservation(dollars=dollars, process=os.getpid(), until=until))

        self._store.atomically(reserve_if_it_fits)
        return self._reservations.get(name) is not None

    def _drop_lapsed(self) -> None:
        import psutil  # Only a user who has a daily cap pays for this import.

        for name, reserved in self._reservations.items().items():
            if reserved.until < time.time() or not psutil.pid_exists(reserved.process):
                self._reservations.delete(name)
