"""Decides how long to wait before a failed call is tried again."""

from collections.abc import Sequence
from dataclasses import dataclass

from sidecar.errors import ModelError
from sidecar.model.failures import Busy

# A broken reply is paid for and a dead address stays dead, so only a busy provider gets more retries than these.
QUICK_RETRIES = 3
MAX_RETRIES = 100


@dataclass
class Retries:
    """The retries of one call. `waits` are the seconds before each. Their sum is how long a provider may be busy."""

    waits: Sequence[float]
    after_failures: int = 0
    after_busy: int = 0
    seconds_waited: float = 0.0

    def wait_after(self, error: ModelError) -> float | None:
        """The seconds to wait, or None to give up."""
        if not isinstance(error, Busy):
            self.after_failures += 1
            if not error.transient or self.after_failures > QUICK_RETRIES:
                return None
            return self.waits[self.after_failures - 1]
        wait = self._wait_while_busy(error.retry_after)
        self.after_busy += 1
        self.seconds_waited += wait or 0
        return wait

    def _wait_while_busy(self, asked_for: float | None) -> float | None:
        if asked_for and asked_for > 0:
            has_patience = self.seconds_waited < sum(self.waits) and self.after_busy < MAX_RETRIES
            return asked_for if has_patience or self.after_busy < QUICK_RETRIES else None
        return self.waits[self.after_busy] if self.after_busy < len(self.waits) else None
