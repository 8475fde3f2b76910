"""Identical reviews take turns, in any process. The later one then finds the earlier one's results in the cache."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from sidecar.report import Progress
from sidecar.review.planning.plan import Plan
from sidecar.threads import in_thread
from sidecar.tools.replay import digest

_POLL_SECONDS = 0.1


@asynccontextmanager
async def review_lock(plan: Plan, deadline: float) -> AsyncIterator[bool]:
    """Holds the lock of this review, and gives whether it had to wait for it.

    If no lock can be had, or the deadline comes first, the review goes on without one.
    """
    from filelock import FileLock, Timeout

    key = await in_thread(_key, plan)
    file = plan.job.store.file.with_name(f"review-{key}.lock")
    lock, waited = FileLock(file), False
    with ExitStack() as held:
        with suppress(OSError):
            while not lock.is_locked and time.monotonic() < deadline:
                try:
                    held.enter_context(lock.acquire(blocking=False))
                    held.callback(_remove, file)
                except Timeout:
                    if not waited:
                        plan.job.progress(Progress(message="waiting for the same review, which is already running"))
                    waited = True
                    await asyncio.sleep(_POLL_SECONDS)
        yield waited


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _key(plan: Plan) -> str:
    scope = plan.scope
    code = scope.changes, scope.files, scope.selection, scope.whole
    return digest(str(scope.new.root), plan.cache.reviewer, plan.job.request.fresh, code)[:32]
