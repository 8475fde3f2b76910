"""Remembers what the resolver works out, each result with the look-ups that it rests on.

A result never depends on what was asked before it. Two things would otherwise make it so:

- Results may need each other, as those of two functions that return each other's do. Whichever is asked for is worked
  out with the cycle cut at itself, and only its own result is kept. Cycles are found as in Tarjan's algorithm.
- A chain of steps may be too long to follow, and then its result is unknown. A result that is remembered counts as all
  the steps that it took.
"""

import sys
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

# A kind, a path, and what else the kind takes: see lookups.py.
Lookup = tuple[Any, ...]
Results = dict[Hashable, "_Step"]

# It stands for so many look-ups that checking them would be no quicker than resolving again.
EVERYTHING: Lookup = ("everything", "")

_MOST_LOOKUPS = 1500
_DEEPEST = 300  # This is the longest chain of steps that is followed.
_FRAMES_A_STEP = 16  # Python's limit on recursion must leave room for that chain.
_OUTERMOST = -1  # This is the index of a step that only gathers look-ups, and is never open.
_NONE: frozenset[Any] = frozenset()


class _TooDeep(Exception):
    """A result needs a longer chain of other results than is followed."""


class _Step:
    """The working out of one result.

    `index` is its place among the open steps, and `low` that of the earliest open step that it needed. `height` is the
    length of the longest chain below it, and `cycles` holds the keys of all the steps below it that lie on a cycle.
    """

    __slots__ = ("cycles", "finished", "height", "index", "lookups", "low", "value")

    def __init__(self, index: int) -> None:
        self.index = self.low = index
        self.value: Any = None
        self.finished = False
        self.height = 0
        self.lookups: frozenset[Lookup] = _NONE
        self.cycles: frozenset[Hashable] = _NONE


class Memo:
    """Tracks the steps that are under way. The finished ones are kept by the files, and go when a file does."""

    def __init__(self) -> None:
        # A step is open while it runs, and after that until the cycle that it lies on is closed.
        self._open: dict[Hashable, _Step] = {}
        self._current = _Step(_OUTERMOST)
        self._depth = 0
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST * _FRAMES_A_STEP))

    def recall(self, results: Results, key: Hashable, work: Callable[..., T], *arguments: Any) -> T | None:
        """What `work` gives, or None if it needs itself or too long a chain. It is kept in `results`."""
        outer = self._current
        step = results.get(key)
        # A result that was found through a cycle does not hold while a part of that cycle is being worked out.
        if step is None or (step.cycles and not self._open.keys().isdisjoint(step.cycles)):
            if step := self._open.get(key):
                outer.low = min(outer.low, step.index)
                return step.value  # type: ignore[no-any-return]
            try:
                step = self._run(results, key, work, arguments)
            except _TooDeep:
                if self._depth:
                    raise
                self.note(EVERYTHING)
                return None
        if step.height >= outer.height:
            outer.height = step.height + 1
        if self._depth + step.height >= _DEEPEST:
            raise _TooDeep
        if not outer.lookups:
            outer.lookups = step.lookups
        elif not step.lookups <= outer.lookups:
            outer.lookups = _joined(outer.lookups, step.lookups)
        if step.cycles and self._depth:
            outer.cycles |= step.cycles
        return step.value  # type: ignore[no-any-return]

    def is_pending(self, key: Hashable) -> bool:
        """Whether a result is being worked out, so that asking for it would give None."""
        step = self._open.get(key)
        if step is None or step.finished:
            return False
        self._current.low = min(self._current.low, step.index)
        return True

    def note(self, lookup: Lookup) -> None:
        """Notes that the result that is being worked out rests on a look-up."""
        step = self._current
        if lookup not in step.lookups:
            step.lookups = _joined(step.lookups, frozenset([lookup]))

    def traced(self, work: Callable[[], T]) -> tuple[T, frozenset[Lookup]]:
        """What `work` gives, and all that it looked up."""
        outer, self._current = self._current, _Step(_OUTERMOST)
        try:
            return work(), self._current.lookups
        finally:
            self._current = outer

    def _run(self, results: Results, key: Hashable, work: Callable[..., Any], arguments: tuple[Any, ...]) -> _Step:
        if self._depth >= _DEEPEST:
            raise _TooDeep
        outer, opened = self._current, self._open
        step = self._current = opened[key] = _Step(len(opened))
        self._depth += 1
        try:
            step.value = work(*arguments)
        except BaseException:
            while len(opened) > step.index:
                opened.popitem()
            raise
        finally:
            self._current = outer
            self._depth -= 1
        step.finished = True
        if step.low < step.index:  # It lies on a cycle that is still open, so its result is not kept.
            outer.low = min(outer.low, step.low)
            return step
        if later := len(opened) - step.index - 1:  # It closes a cycle, on which the later open steps lie.
            closed = [opened.popitem() for _ in range(later)]
            step.cycles |= {key, *(closed_key for closed_key, _ in closed)}
        del opened[key]
        results[key] = step
        return step


def _joined(ours: frozenset[Lookup], theirs: frozenset[Lookup]) -> frozenset[Lookup]:
    both = ours | theirs
    return both if len(both) <= _MOST_LOOKUPS else frozenset([EVERYTHING])
