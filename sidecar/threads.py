"""Blocking work, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

# The loop's own pool has a thread or so for each core. Searches that wait for a first index would fill it, and then
# hold up the reads and greps that need no index.
_POOL = ThreadPoolExecutor(64, "sidecar")


async def in_thread(work: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    return await asyncio.get_running_loop().run_in_executor(_POOL, partial(work, *args, **kwargs))
