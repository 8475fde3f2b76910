"""The code around an excerpt, from the index: what calls it, what it calls, and the tests that mention it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby, islice, zip_longest

from sidecar.index import Hit, View
from sidecar.index.facts import Definition
from sidecar.index.mentions import CALLABLE, NOT_CODE, TEST, Mentions, lines_of
from sidecar.review.excerpts import Excerpt, heading_line
from sidecar.workspace.diff import Row
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip

_MAX_DEFINITIONS = 10
_MAX_MENTIONS = 400
_MAX_SITES = 200
_CALLERS_EACH = 3
_TESTS_EACH = 2
_CALLEE_LINES = 20
_TYPE_LINES = 8
_LINES_OF_PROSE = 4
_LINES_AROUND_USE = 3
_LINE_CHARS = 200


@dataclass(frozen=True)
class Neighbour:
    path: str
    about: str
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Surroundings:
    """`callees` holds the path and the text of each definition that the excerpt uses, shown or not."""

    shown: tuple[Neighbour, ...]
    callees: tuple[tuple[str, str], ...]


class Neighbourhood:
    def __init__(self, snapshot: Snapshot, view: View) -> None:
        self._mentions = Mentions(snapshot, view)
        self._uses = cache(view.uses)

    def of(self, excerpt: Excerpt, max_chars: int) -> Surroundings:
        callees = list(dict.fromkeys(self._callees(excerpt)))
        callers, tests = (
            _in_turn(*(self._users(excerpt, d, tests=wanted) for d in excerpt.definitions[:_MAX_DEFINITIONS]))
            for wanted in (False, True)
        )
        shown = []
        for neighbour in dict.fromkeys(_in_turn(callers, map(self._defined, callees), tests)):
            size = sum(len(str(row)) + 1 for row in neighbour.rows) + len(neighbour.path + neighbour.about) + 10
            if neighbour.rows and size <= max_chars:
                shown.append(neighbour)
                max_chars -= size
        return Surroundings(tuple(shown), tuple((hit.path, self._text(hit)) for hit in callees))

    def _callees(self, excerpt: Excerpt) -> Iterator[Hit]:
        """All that the changed lines use, then the functions that the lines around them call."""
        words = self._mentions.words(excerpt.path)
        lines = sorted(excerpt.lines, key=lambda line: (line not in excerpt.asked, line))
        mentions = ((line, word) for line in lines for word in words.get(line, ()))
        for line, word in islice(mentions, _MAX_MENTIONS):
            for hit in self._mentions.meant(excerpt.path, line, word):
                in_view = hit.path == excerpt.path and hit.definition.start_line in excerpt.lines
                if not in_view and (line in excerpt.asked or hit.definition.kind in CALLABLE):
                    yield hit

    def _defined(self, hit: Hit) -> Neighbour:
        """The start of a definition. Long stretches with no code, such as a docstring, keep only their first line."""
        words, numbers = self._mentions.words(hit.path), []
        for is_code, group in groupby(lines_of(hit.definition), lambda line: line in words):
            run = list(group)
            numbers += run if is_code or len(run) < _LINES_OF_PROSE else run[:1]
        kept = numbers[: _CALLEE_LINES if hit.definition.kind in CALLABLE else _TYPE_LINES]
        verb = "defines" if kept == numbers else "the start of"
        return self._neighbour(hit.path, f"{verb} {hit.definition.qualified_name}", kept)

    def _text(self, hit: Hit) -> str:
        """A class's methods are callees in their own right, so an edit to one does not touch all its users."""
        facts, lines = self._mentions.facts(hit.path), self._mentions.lines(hit.path)
        own = set(lines_of(hit.definition))
        for inner in facts.definitions if facts and hit.definition.kind not in CALLABLE else []:
            if inner.kind in CALLABLE and inner.start_line in own and not _constructs(inner, hit.definition):
                own.difference_update(lines_of(inner))
        return "\n".join(lines[line - 1] for line in sorted(own) if line <= len(lines) and lines[line - 1].strip())

    def _users(self, excerpt: Excerpt, definition: Definition, *, tests: bool) -> Iterator[Neighbour]:
        if definition.kind in NOT_CODE:
            return
        seen = set()
        sites = (site for site in self._uses(definition.name) if bool(TEST.search(site.path)) == tests)
        for site in islice(sites, _MAX_SITES):
            if (
                (site.path, site.enclosing) not in seen
                and not (site.path == excerpt.path and site.line in excerpt.lines)
                and self._mentions.refers_to(site.path, site.line, Hit(excerpt.path, definition))
            ):
                seen.add((site.path, site.enclosing))
                lines = {*range(site.line - _LINES_AROUND_USE, site.line + _LINES_AROUND_USE + 1)}
                if site.enclosing:
                    heading = heading_line(site.enclosing, self._mentions.lines(site.path))
                    lines = lines.intersection(lines_of(site.enclosing)) | {heading}
                about = f"{'tests' if tests else 'uses'} {definition.qualified_name}"
                yield self._neighbour(site.path, about, sorted(lines))
                if len(seen) == (_TESTS_EACH if tests else _CALLERS_EACH):
                    return

    def _neighbour(self, path: str, about: str, numbers: Iterable[int]) -> Neighbour:
        lines = self._mentions.lines(path)
        rows = (
            Row(number, " ", clip(lines[number - 1], _LINE_CHARS)) for number in numbers if 0 < number <= len(lines)
        )
        return Neighbour(path, about, tuple(rows))


def _constructs(method: Definition, owner: Definition) -> bool:
    return method.name in (owner.name, "__init__", "constructor", "initialize", "init", "__construct")


def _in_turn(*sources: Iterator[Neighbour]) -> Iterator[Neighbour]:
    return filter(None, chain.from_iterable(zip_longest(*sources)))
