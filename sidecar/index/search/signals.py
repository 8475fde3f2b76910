"""The second step of a search: reads the best files, and measures each signal.

A passage is a definition with the comment above it and without its inner definitions, or a run of lines outside every
definition. A file's score is the weighted sum of its signals. The weights are in weights.json, and bench.fit fits them.

  text, body          BM25 of the query's words, in the file and in the passage.
  title               The same for a report's first line. In a bare Python traceback that is the last line.
  passages            How well the file's three best passages match.
  coverage, phrase    How many of the words meet in one passage, and whether they follow one another as in the query.
  name, owner         The words are the definition's name, or its class's.
  named               The query writes the name as code, as in `parse_args`, `.send` or `run()`.
  file_name, folder   The words are in the path. An index.ts or __init__.py takes its folder's name.
  mention, frame      The query names the file, or a stack trace passes through it.
  tests               A test that is named after the file matches. Tests speak the user's language.
  central             How many source files import the file.
  called              The best passages use this function.
  entry_point         This function uses the best passages.
  commits             The messages of the file's commits match.
  changed_together    Commits changed the file together with one of the best files.
  functions, function, size
                      The code has behaviour. Tables of data and lists of exports hold many words, and little of that.
  source, not_test    The code is no test, document, example, benchmark, data, or vendored or deprecated code.

Imports and calls are taken by name from the index, so that a search never waits for the graph.
"""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from statistics import median
from typing import NamedTuple, Protocol

from sidecar.index.search.candidates import SIDE_SHARE, Candidates
from sidecar.index.search.history import History
from sidecar.index.search.passages import FUNCTIONS, Passage, Passages
from sidecar.index.search.query import Place, Query
from sidecar.index.search.symbols import LESSER_KINDS
from sidecar.index.store.corpus import Corpus
from sidecar.index.terms import term_lines

FILES_READ = 15
FILES_READ_FOR_REPORT = 25
PASSAGES_READ = 6

_FILES_BY_MEANING = 8
_LEADING_PASSAGES = 10
_LEADING_FILES = 3
_PHRASES = 30
_FAR = -1.0

Signals = dict[str, float]


class Likeness(Protocol):
    """How near in meaning definitions are to the query: 0 for the nearest, down to -1."""

    def best_files(self, count: int) -> list[str]: ...

    def of(self, path: str) -> Mapping[int, float] | None:
        """By the number of the passage. None if that is not known for this file."""


class Measured(NamedTuple):
    """A file's signals, and those of its best passages. More of a signal is better.

    `first` are the passages that the query points to or names, which need no weighing. `tier` lifts them: it is 2 for a
    place or a name that is asked for in one line, and 1 if the name's definition is a lesser one or in a side file.
    A line that sets a setting has 2, and one that only spells it has 1.
    """

    signals: Signals
    passages: dict[int, Signals]
    first: list[int]
    tier: int


def measure(
    corpus: Corpus, query: Query, limit: int, history: History, likeness: Likeness | None = None
) -> dict[str, Measured]:
    """By path, for enough files and passages to fill `limit` places."""
    return _Measuring(corpus, query, history, likeness).run(limit)


class _Measuring:
    def __init__(self, corpus: Corpus, query: Query, history: History, likeness: Likeness | None) -> None:
        self._corpus, self._query, self._history, self._likeness = corpus, query, history, likeness
        self._found = Candidates(corpus, query)
        self._worth = {term.encode(): worth for term, worth in self._found.worth.items()}
        phrases = {f" {a} {b} ".encode(): min(self._found.worth[a], self._found.worth[b]) for a, b in query.pairs}
        self._phrases = heapq.nlargest(_PHRASES, phrases.items(), key=lambda pair: pair[1])

    def run(self, limit: int) -> dict[str, Measured]:
        paths = self._found.best(max(limit, FILES_READ if self._query.one_line else FILES_READ_FOR_REPORT))
        paths += self._likeness.best_files(_FILES_BY_MEANING) if self._likeness else []
        self._corpus.require(paths)
        files = {path: Passages(self._corpus, path, self._worth) for path in dict.fromkeys(paths)}
        # With few files, each has to fill more of the page.
        count = max(PASSAGES_READ, limit if len(files) < limit else 0)
        first = {path: self._pointed_at(path, files[path]) for path in files}
        read = {path: self._read(path, files[path], first[path], count) for path in files if files[path].kinds}
        passages = {path: {one.number: self._of_passage(one) for one in read[path]} for path in read}
        self._add_calls([one for ones in read.values() for one in ones], passages)
        signals = {path: self._of_file(path, files[path], passages[path]) for path in read}
        self._relate_files(signals)
        if self._likeness:
            self._add_meaning(self._likeness, signals, passages)
        return {path: Measured(signals[path], passages[path], first[path], self._tier(path)) for path in read}

    def _pointed_at(self, path: str, file: Passages) -> list[int]:
        spelling = self._found.spelled.get(path)
        places = [Place(path, spelling.line, "")] if spelling else self._found.places[path][:3]
        pointed = [number for place in places if (number := file.at(place)) is not None]
        exact = self._found.exact.get(path, {})
        return list(dict.fromkeys([*pointed, *sorted(exact, key=lambda number: exact[number] in LESSER_KINDS)]))

    def _read(self, path: str, file: Passages, first: list[int], count: int) -> list[Passage]:
        near = (self._likeness and self._likeness.of(path)) or {}
        numbers = [*first, *file.best(count), *heapq.nlargest(PASSAGES_READ, near, key=near.__getitem__)]
        # A file that matches by its path alone is shown by its opening.
        return file.read(dict.fromkeys(numbers or [0]))

    def _tier(self, path: str) -> int:
        if self._query.one_line and self._found.places[path]:
            return 2
        if spelling := self._found.spelled.get(path):
            return 2 if spelling.defines else 1
        if not (exact := self._found.exact.get(path)):
            return 0
        return 1 if path in self._found.side or set(exact.values()) <= set(LESSER_KINDS) else 2

    def _of_passage(self, one: Passage) -> Signals:
        worth, unit, scores = self._worth, self._found.unit, one.scores
        owner, _, name = one.qualified_name.rpartition(".")
        # The last term of a name with several parts is the whole.
        parts = one.name_terms[:-1] or one.name_terms
        named = [term for term in one.name_terms if term in worth]
        return {
            "body": sum(scores.values()) / unit,
            "coverage": sum(worth[term] for term in scores) / unit,
            "phrase": sum(value for phrase, value in self._phrases if phrase in one.terms) / unit,
            "name": sum(worth[term] for term in named) * min(1, len(named) / (len(parts) or 1)) / unit,
            "owner": sum(worth.get(term, 0) for term in term_lines([owner]).split()) / unit if owner else 0,
            "named": name in self._query.code_words,
            "function": (one.kind in FUNCTIONS) - (one.kind in LESSER_KINDS),
            "size": math.log1p(len(one.terms) / 50),
            "not_test": not owner.startswith(("tests", "Test")),
        }

    def _add_calls(self, read: list[Passage], signals: dict[str, dict[int, Signals]]) -> None:
        """Who uses whom among the passages, by name. A name that many have, or that is a plain word, says less."""

        def strength(one: Passage) -> float:
            found = signals[one.path][one.number]
            return (found["body"] + found["name"]) * self._found.rough.get(one.path, 0)

        functions = [one for one in read if one.kind in FUNCTIONS and one.name_terms]
        namesakes = Counter(one.name_terms[-1] for one in functions)
        sure = {one.name_terms[-1]: 1 if len(one.name_terms) > 1 else 0.3 for one in functions}
        leads = heapq.nlargest(_LEADING_PASSAGES, read, key=strength)
        top = max(map(strength, leads), default=0) or 1
        used: Counter[bytes] = Counter()
        leading: dict[bytes, float] = {}
        for lead in leads:
            own, share = lead.name_terms[-1:], strength(lead) / top
            used.update(dict.fromkeys(sure.keys() & set(lead.terms.split()).difference(own), share))
            for name in sure.keys() & own:
                leading.setdefault(b" %s " % name, share * sure[name] / namesakes[name])
        for one in read:
            name = one.name_terms[-1] if one.kind in FUNCTIONS and one.name_terms else b""
            found = signals[one.path][one.number]
            found["called"] = math.log1p(used[name] * sure[name] / namesakes[name]) if name else 0
            calls = (share for other, share in leading.items() if other in one.terms and other[1:-1] != name)
            found["entry_point"] = math.log1p(sum(calls)) if name else 0

    def _of_file(self, path: str, file: Passages, passages: dict[int, Signals]) -> Signals:
        found = passages.values()
        strengths = heapq.nlargest(3, (one["body"] + one["name"] for one in found))
        signals = {name: values.get(path, 0) for name, values in self._found.signals.items()}
        signals["passages"] = sum(strength / 2**place for place, strength in enumerate(strengths))
        signals |= {name: max(one[name] for one in found) for name in ("coverage", "phrase", "name", "called")}
        if side := path in self._found.side:
            signals = {name: value * SIDE_SHARE for name, value in signals.items()}
        return signals | {
            "source": not side,
            "functions": math.log1p(sum(map(file.kinds.count, FUNCTIONS))),
            "central": math.log1p(self._corpus.importers(path)),
        }

    def _relate_files(self, signals: dict[str, Signals]) -> None:
        """Scales what is only a ranking to the best file, and adds what the history says."""
        for name in ("title", "passages", "coverage", "name"):
            top = max((one[name] for one in signals.values()), default=0) or 1
            for one in signals.values():
                one[name] /= top
        rough = {path: self._found.rough.get(path, 0) for path in signals}
        leads, top = heapq.nlargest(_LEADING_FILES, rough, key=rough.__getitem__), max(rough.values(), default=0) or 1
        companions = [((rough[lead] / top) ** 3, self._history.companions(lead)) for lead in leads]
        alike = self._history.alike(self._query.terms, list(signals))
        for path, one in signals.items():
            one["commits"] = math.log1p(alike[path])
            one["changed_together"] = sum(weight * shares.get(path, 0) for weight, shares in companions)

    def _add_meaning(
        self, likeness: Likeness, signals: dict[str, Signals], passages: dict[str, dict[int, Signals]]
    ) -> None:
        """A file that has no vectors, such as a test or an unsaved buffer, is taken to be as near as most."""
        known = {}
        for path, ones in passages.items():
            if (near := likeness.of(path)) is not None:
                known[path] = sum(heapq.nlargest(3, [*near.values(), *[_FAR] * 3])) / 3
            for number, one in ones.items():
                one["meaning"] = near.get(number, _FAR) if near else _FAR
        for path, one in signals.items():
            one["meaning"] = known.get(path, median(known.values() or [_FAR]))
