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
  commits             The messages of the file's commits match.
  functions, size     The file has many functions, and the passage is long. A list of exports or a stub is neither.
  source, not_test    The code is no test, document, example, benchmark, data, or vendored or deprecated code.
  meaning             The passage is near the query in meaning. Only a search with the embedding model has it.
"""

import heapq
import math
from collections.abc import Mapping
from statistics import median
from typing import NamedTuple, Protocol

from sidecar.index.search.candidates import SIDE_SHARE, Candidates
from sidecar.index.search.history import CommitMessages
from sidecar.index.search.passages import FUNCTIONS, Passage, Passages
from sidecar.index.search.query import Query, QuotedPlace
from sidecar.index.search.symbols import LESSER_KINDS
from sidecar.index.store.corpus import Corpus
from sidecar.index.terms import term_lines

FILES_READ = 15
FILES_READ_FOR_REPORT = 25
PASSAGES_READ = 6

_FILES_BY_MEANING = 8
_PLACES_IN_FILE = 3  # A recursive trace passes through one file hundreds of times.
_BEST_PASSAGES = 3  # So many of a file's passages speak for it.
_PHRASES = 30
_SHORT_PASSAGE_BYTES = 50
_UNRELATED = -1.0  # the least likeness

# These say nothing by their size, only by how they compare, so they are scaled to give the best file 1.
_RELATIVE_SIGNALS = ("title", "passages", "coverage", "name")

_NO_TIER, _LESSER_TIER, _TOP_TIER = 0, 1, 2

Signals = dict[str, float]


class Likeness(Protocol):
    """How near in meaning definitions are to the query: 0 for the nearest, down to -1."""

    def best_files(self, count: int) -> list[str]: ...

    def of(self, path: str) -> Mapping[int, float] | None:
        """Gives the likeness of a file's passages by their numbers, or None if the file has no vectors."""


class MeasuredFile(NamedTuple):
    """The signals of a file, and those of its best passages by their numbers. More of a signal is better."""

    signals: Signals
    passages: dict[int, Signals]
    asked_for: list[int]  # the passages that the query points to or names, which come first in the file
    tier: int  # Those of a higher tier come before all others, whatever their signals are.


def measure(
    corpus: Corpus, query: Query, limit: int, history: CommitMessages, likeness: Likeness | None = None
) -> dict[str, MeasuredFile]:
    """Measures enough files and passages to fill `limit` places, and gives them by path."""
    return _Measurer(corpus, query, history, likeness).measure(limit)


class _Measurer:
    def __init__(self, corpus: Corpus, query: Query, history: CommitMessages, likeness: Likeness | None) -> None:
        self._corpus, self._query, self._history, self._likeness = corpus, query, history, likeness
        self._candidates = Candidates(corpus, query)
        worth = self._candidates.worth
        self._worth = {term.encode(): value for term, value in worth.items()}
        phrases = {f" {left} {right} ".encode(): min(worth[left], worth[right]) for left, right in query.pairs}
        self._phrases = {phrase: phrases[phrase] for phrase in heapq.nlargest(_PHRASES, phrases, phrases.__getitem__)}

    def measure(self, limit: int) -> dict[str, MeasuredFile]:
        paths = self._candidates.best(max(limit, FILES_READ if self._query.one_line else FILES_READ_FOR_REPORT))
        if self._likeness:
            paths = list(dict.fromkeys([*paths, *self._likeness.best_files(_FILES_BY_MEANING)]))
        self._corpus.require(paths)
        # With few files, each has to fill more of the page.
        count = max(PASSAGES_READ, limit) if len(paths) < limit else PASSAGES_READ
        files = {}
        for path in paths:
            passages = Passages(self._corpus, path, self._worth)
            if passages.kinds:  # An empty file has none.
                files[path] = self._measure_file(path, passages, count)
        _scale_to_best(files)
        for path, score in self._history.scores(self._query.terms, list(files)).items():
            files[path].signals["commits"] = math.log1p(score)
        if self._likeness:
            _add_meaning(files, self._likeness)
        return files

    def _measure_file(self, path: str, passages: Passages, count: int) -> MeasuredFile:
        asked_for = self._asked_for(path, passages)
        likenesses = (self._likeness and self._likeness.of(path)) or {}
        nearest = heapq.nlargest(PASSAGES_READ, likenesses, key=likenesses.__getitem__)
        # A file that matches by its path alone is shown by its first passage.
        numbers = dict.fromkeys([*asked_for, *passages.best(count), *nearest] or [0])
        measured = {passage.number: self._passage_signals(passage) for passage in passages.read(numbers)}
        signals = self._file_signals(path, passages.kinds, list(measured.values()))
        return MeasuredFile(signals, measured, asked_for, self._tier(path))

    def _asked_for(self, path: str, passages: Passages) -> list[int]:
        """Lists the passages that the query points into, then those that define the name that it asks for."""
        if setting := self._candidates.setting_lines.get(path):
            places = [QuotedPlace(path, setting.line, "")]
        else:
            places = self._candidates.places[path][:_PLACES_IN_FILE]
        pointed_at = [number for place in places if (number := passages.at(place)) is not None]
        kinds = self._candidates.definitions.get(path, {})
        return list(dict.fromkeys([*pointed_at, *sorted(kinds, key=lambda number: kinds[number] in LESSER_KINDS)]))

    def _tier(self, path: str) -> int:
        """A place, a name or a setting that is asked for in one line comes first.

        A definition with no body or in a side file, and a line that only reads a setting, come right after that.
        """
        if self._query.one_line and self._candidates.places[path]:
            return _TOP_TIER
        if setting := self._candidates.setting_lines.get(path):
            return _TOP_TIER if setting.defines else _LESSER_TIER
        if not (kinds := self._candidates.definitions.get(path)):
            return _NO_TIER
        has_no_body = all(kind in LESSER_KINDS for kind in kinds.values())
        return _LESSER_TIER if has_no_body or path in self._candidates.side else _TOP_TIER

    def _passage_signals(self, passage: Passage) -> Signals:
        worth, best_text = self._worth, self._candidates.best_text_score
        owner, _, name = passage.qualified_name.rpartition(".")
        # The last term of a name with several parts is the whole name.
        parts = passage.name_terms[:-1] or passage.name_terms
        matched = [term for term in passage.name_terms if term in worth]
        matched_share = min(1, len(matched) / (len(parts) or 1))
        return {
            "body": sum(passage.scores.values()) / best_text,
            "coverage": sum(worth[term] for term in passage.scores) / best_text,
            "phrase": sum(value for phrase, value in self._phrases.items() if phrase in passage.terms) / best_text,
            "name": sum(worth[term] for term in matched) * matched_share / best_text,
            "owner": sum(worth.get(term, 0) for term in term_lines([owner]).split()) / best_text if owner else 0,
            "named": name in self._query.code_words,
            "size": math.log1p(len(passage.terms) / _SHORT_PASSAGE_BYTES),
            "not_test": not owner.startswith(("tests", "Test")),
        }

    def _file_signals(self, path: str, kinds: list[str], passages: list[Signals]) -> Signals:
        signals = {name: values.get(path, 0) for name, values in self._candidates.signals.items()}
        # Each of the best passages counts half as much as the one before it.
        strengths = heapq.nlargest(_BEST_PASSAGES, (passage["body"] + passage["name"] for passage in passages))
        signals["passages"] = sum(strength / 2**position for position, strength in enumerate(strengths))
        signals |= {name: max(passage[name] for passage in passages) for name in ("coverage", "phrase", "name")}
        is_side = path in self._candidates.side
        if is_side:
            signals = {name: value * SIDE_SHARE for name, value in signals.items()}
        return signals | {"source": not is_side, "functions": math.log1p(sum(map(kinds.count, FUNCTIONS)))}


def _scale_to_best(files: Mapping[str, MeasuredFile]) -> None:
    for name in _RELATIVE_SIGNALS:
        best = max((file.signals[name] for file in files.values()), default=0) or 1
        for file in files.values():
            file.signals[name] /= best


def _add_meaning(files: Mapping[str, MeasuredFile], likeness: Likeness) -> None:
    """A file is as near as the mean of its nearest passages. One with no vectors, like a test, is as near as most."""
    means = {}
    for path, file in files.items():
        likenesses = likeness.of(path)
        if likenesses is not None:
            padded = [*likenesses.values(), *[_UNRELATED] * _BEST_PASSAGES]
            means[path] = sum(heapq.nlargest(_BEST_PASSAGES, padded)) / _BEST_PASSAGES
        for number, signals in file.passages.items():
            signals["meaning"] = (likenesses or {}).get(number, _UNRELATED)
    usual = median(means.values() or [_UNRELATED])
    for path, file in files.items():
        file.signals["meaning"] = means.get(path, usual)
