"""The code around an excerpt, from the index: what calls it, what it calls, and the tests that mention it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, zip_longest

from sidecar.index import View
from sidecar.index.facts import Definition
from sidecar.review.excerpts import WORD, Excerpt
from sidecar.workspace.diff import Row
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip, split_lines

_MAX_DEFINITIONS = 10
_MAX_NAMES = 200
_MAX_SITES = 200
_MAX_CANDIDATES = 2
_CALLERS_EACH = 3
_TESTS_EACH = 2
_CALLEE_LINES = 20
_LINES_AROUND_USE = 3
_LINE_CHARS = 200
_TELLING_NAME = 8
_NOT_CODE = ("section", "key", "text")
_TEST = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)test_|[._-](?:test|spec)s?\.|Tests?\.\w+$")


@dataclass(frozen=True)
class Neighbour:
    path: str
    about: str
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Surroundings:
    """`callees` holds the path and the whole text of each definition that the excerpt uses, shown or not."""

    shown: tuple[Neighbour, ...]
    callees: tuple[tuple[str, str], ...]


class Neighbourhood:
    def __init__(self, snapshot: Snapshot, view: View) -> None:
        self._view = view
        self._definitions = cache(view.definitions)
        self._uses = cache(view.uses)
        self._lines = cache(lambda path: split_lines(snapshot.text_or_none(path) or ""))
        self._imported = cache(self._words_of_imports)

    def of(self, excerpt: Excerpt, max_chars: int) -> Surroundings:
        callees = list(self._callees(excerpt))
        used = [self._neighbour(path, f"defines {d.name}", _lines_of(d)[:_CALLEE_LINES]) for path, d in callees]
        callers, tests = (
            _in_turn(*(self._users(excerpt, d, tests=wanted) for d in excerpt.definitions[:_MAX_DEFINITIONS]))
            for wanted in (False, True)
        )
        shown = []
        for neighbour in dict.fromkeys(_in_turn(callers, iter(used), tests)):
            size = sum(len(str(row)) + 1 for row in neighbour.rows) + len(neighbour.path + neighbour.about) + 10
            if neighbour.rows and size <= max_chars:
                shown.append(neighbour)
                max_chars -= size
        texts = ((path, "\n".join(self._lines(path)[d.start_line - 1 : d.end_line])) for path, d in callees)
        return Surroundings(tuple(shown), tuple(texts))

    def _callees(self, excerpt: Excerpt) -> Iterator[tuple[str, Definition]]:
        """Those that changed lines use come first."""
        facts = self._view.facts(excerpt.path)
        rows = sorted((row for row in excerpt.rows if row.line in excerpt.lines), key=lambda row: row.mark != "+")
        words = dict.fromkeys(word for row in rows for word in WORD.findall(row.text))
        aliases = {each.alias: each.name for each in facts.imports if each.alias and each.name} if facts else {}
        names = [aliases.get(word, word) for word in words if facts and word in facts.uses]
        for name in names[:_MAX_NAMES]:
            hits = [hit for hit in self._definitions(name) if hit.definition.kind not in _NOT_CODE]
            ranked = [(self._closeness(excerpt.path, hit.path, name), hit) for hit in hits]
            best = max((closeness for closeness, _ in ranked), default=0)
            nearest = [hit for closeness, hit in ranked if closeness == best]
            if best and len(nearest) <= _MAX_CANDIDATES:
                for hit in nearest:
                    if hit.path != excerpt.path or not excerpt.lines.issuperset(_lines_of(hit.definition)):
                        yield hit.path, hit.definition

    def _users(self, excerpt: Excerpt, definition: Definition, *, tests: bool) -> Iterator[Neighbour]:
        if definition.kind in _NOT_CODE:
            return
        name, seen = definition.name, set()
        rivals = {hit.path for hit in self._definitions(name) if hit.definition.kind not in _NOT_CODE} - {excerpt.path}
        for site in islice(self._uses(name), _MAX_SITES):
            facts = self._view.facts(site.path)
            if (
                bool(_TEST.search(site.path)) == tests
                and (site.path, site.enclosing) not in seen
                and not (site.path == excerpt.path and site.line in excerpt.lines)
                and not (facts and any(each.line == site.line for each in facts.imports))
                and self._means(site.path, excerpt.path, name, rivals)
            ):
                seen.add((site.path, site.enclosing))
                lines = {*range(site.line - _LINES_AROUND_USE, site.line + _LINES_AROUND_USE + 1)}
                if site.enclosing:
                    lines = lines.intersection(_lines_of(site.enclosing)) | {site.enclosing.start_line}
                yield self._neighbour(site.path, f"{'tests' if tests else 'uses'} {name}", sorted(lines))
                if len(seen) == (_TESTS_EACH if tests else _CALLERS_EACH):
                    return

    def _means(self, user: str, home: str, name: str, rivals: set[str]) -> bool:
        """A long name that no other file defines needs no import to show whose it is."""
        if closeness := self._closeness(user, home, name):
            return all(closeness >= self._closeness(user, rival, name) for rival in rivals)
        return not rivals and len(name) >= _TELLING_NAME

    def _closeness(self, user: str, home: str, name: str) -> int:
        """How likely it is that a name in one file means the definition in another. 0 is a guess."""
        if user == home:
            return 4
        folder, file = posixpath.split(home)
        stem, suffix = posixpath.splitext(file)
        imported = self._imported(user)
        if stem in imported:
            return 3
        if name in imported or posixpath.basename(folder) in imported:
            return 2 if not _TEST.search(home) else 0
        return int(folder == posixpath.dirname(user) and user.endswith(suffix))

    def _words_of_imports(self, path: str) -> set[str]:
        facts = self._view.facts(path)
        imports = facts.imports if facts else []
        return {word for each in imports for word in re.findall(r"[\w-]+", f"{each.module} {each.name}")}

    def _neighbour(self, path: str, about: str, numbers: Iterable[int]) -> Neighbour:
        lines = self._lines(path)
        rows = (
            Row(number, " ", clip(lines[number - 1], _LINE_CHARS)) for number in numbers if 0 < number <= len(lines)
        )
        return Neighbour(path, about, tuple(rows))


def _lines_of(definition: Definition) -> range:
    return range(definition.start_line, definition.end_line + 1)


def _in_turn(*sources: Iterator[Neighbour]) -> Iterator[Neighbour]:
    return filter(None, chain.from_iterable(zip_longest(*sources)))
