"""The search for the entry points that can run some lines. It goes from each symbol to those that use it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from sidecar.index.facts.unit import FILE
from sidecar.index.graph.links import Edge
from sidecar.index.graph.routes.table import EntryTable
from sidecar.index.graph.routes.values import Entry
from sidecar.index.graph.values import Ref

REACH_SYMBOLS = 200


class Users(NamedTuple):
    """How the search finds the uses of a symbol, and those of whatever else some lines of a file define."""

    of_symbol: Callable[[Ref], Iterable[Edge]]
    of_lines: Callable[[str, list[int]], Iterable[Edge]]


class _Stretch(NamedTuple):
    """Lines of a file that an entry point runs."""

    lines: range
    entry: Entry


class EntrySearch:
    """One search, breadth first. It follows the uses that are marked as sure."""

    def __init__(self, table: EntryTable, users: Users) -> None:
        self._table = table
        self._users = users
        self._found: dict[Entry, None] = {}
        self._seen: set[Ref] = set()
        self._pending: deque[Ref] = deque()
        self._stretches_in = cache(self._find_stretches)

    @property
    def is_cut(self) -> bool:
        """Whether the search ended at its limit, with symbols left to follow."""
        return bool(self._pending)

    def run(self, lines: Mapping[str, Iterable[int]]) -> list[Entry]:
        """The entry points that can run these lines of each file, nearest first."""
        numbers_by_file = {path: list(numbers) for path, numbers in lines.items()}
        for path, numbers in numbers_by_file.items():
            if numbers and self._table.in_language_of(path):
                self._queue(self._table.project.naming.around(path, self._enter(path, numbers)))
        for path, numbers in numbers_by_file.items():
            self._follow(self._users.of_lines(path, numbers))
        for _ in range(REACH_SYMBOLS):
            if not self._pending:
                break
            ref = self._pending.popleft()
            self._follow(use for use in self._users.of_symbol(ref) if not self._declares_handler(use, ref))
        return list(self._found)

    def _follow(self, uses: Iterable[Edge]) -> None:
        for use in uses:
            runs_it = use.sure and use.kind != "import" and not use.in_test
            if runs_it and self._table.in_language_of(use.path) and self._enter(use.path, [use.line]):
                self._queue([Ref(use.path, use.within)])

    def _declares_handler(self, use: Edge, ref: Ref) -> bool:
        """Whether a use only makes the symbol a handler. Other routes of that statement do not run it."""
        entries = (stretch.entry for stretch in self._stretches_in(use.path) if stretch.entry in self._found)
        return any(entry.handler == ref and entry.file == use.path and use.line in entry.lines for entry in entries)

    def _queue(self, refs: Iterable[Ref]) -> None:
        unseen = [ref for ref in refs if ref not in self._seen and ref.number != FILE]
        self._seen.update(unseen)
        self._pending.extend(unseen)

    def _enter(self, path: str, numbers: Iterable[int]) -> set[int]:
        """Notes the entry points that run these lines, and returns the lines to go on from.

        The search ends at a line that declares an entry point, because the code around a declaration sets the
        application up, and is not run by a request.
        """
        lines = set(numbers)
        entries = [stretch.entry for stretch in self._stretches_in(path) if not lines.isdisjoint(stretch.lines)]
        self._found.update(dict.fromkeys(entries))
        return lines.difference(*(entry.lines for entry in entries if entry.file == path))

    def _find_stretches(self, path: str) -> list[_Stretch]:
        """An entry point runs its declaration, its handler, and the lines of its view that are in no other handler."""
        entries = self._table.in_language_of(path)
        stretches = [_Stretch(entry.lines, entry) for entry in entries if entry.file == path]
        handlers_by_view: dict[Ref | None, list[range]] = defaultdict(list)
        for entry in entries:
            if entry.handler and entry.handler.path == path:
                stretches.append(_Stretch(self._lines_of(entry.handler), entry))
                if entry.handler != entry.view:
                    handlers_by_view[entry.view].append(self._lines_of(entry.handler))
        for entry in entries:
            if entry.view and entry.view.path == path:
                shared = _without(self._lines_of(entry.view), handlers_by_view[entry.view])
                stretches += [_Stretch(lines, entry) for lines in shared]
        return stretches

    def _lines_of(self, ref: Ref) -> range:
        symbol = self._table.project.symbol(ref)
        return range(symbol.start_line, symbol.end_line + 1)


def _without(whole: range, parts: Iterable[range]) -> list[range]:
    """What is left of a range before, between and after some parts of it."""
    in_order = sorted(parts, key=lambda part: part.start)
    starts = [whole.start, *(part.stop for part in in_order)]
    stops = [*(part.start for part in in_order), whole.stop]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True)]
