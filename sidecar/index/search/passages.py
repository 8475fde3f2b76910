"""Scores the passages of one file by a query's terms."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import compress, repeat
from typing import NamedTuple

from sidecar.index.search.query import QuotedPlace
from sidecar.index.store.corpus import Corpus
from sidecar.index.terms import term_lines

FUNCTIONS = ("function", "method")

_USUAL_BYTES = 500  # the length of a usual passage's terms, against which BM25 measures a passage
_FEW_TERMS = 8
_SHORTLIST_FACTOR = 4  # So many times more passages than are wanted have their names read.


class Passage(NamedTuple):
    number: int  # its place in the file's outline
    qualified_name: str
    kind: str
    terms: bytes  # all of its own, as `term_lines` writes them
    name_terms: list[bytes]
    scores: dict[bytes, float]  # BM25, for each term of the query that it holds


class Passages:
    """The passages of one file, known by their numbers. `worth` gives the query's terms with their weights."""

    def __init__(self, corpus: Corpus, path: str, worth: Mapping[bytes, float]) -> None:
        self._corpus, self._path, self._worth = corpus, path, worth
        self._names, self.kinds = corpus.names(path)
        self._lines = lines = corpus.terms(path).split(b"\n")
        self._scores = _count_few(lines, worth) if len(worth) <= _FEW_TERMS else _count_many(lines, worth)
        for number, scores in self._scores.items():
            # BM25 with k1 = 1.2 and b = 0.5.
            length_penalty = 0.6 + 0.6 * len(lines[number]) / _USUAL_BYTES
            for term, count in scores.items():
                scores[term] = worth[term] * count / (count + length_penalty)

    def best(self, count: int) -> list[int]:
        """Gives the numbers of the passages that match best, by BM25 and by the terms in their names."""
        scores = {number: sum(by_term.values()) for number, by_term in self._scores.items()}
        likely = heapq.nlargest(_SHORTLIST_FACTOR * count, scores, key=scores.__getitem__)
        for number, name in zip(likely, self._name_terms(likely), strict=False):
            scores[number] += sum(self._worth.get(term, 0) for term in name)
        return heapq.nlargest(count, likely, key=scores.__getitem__)

    def read(self, numbers: Collection[int]) -> list[Passage]:
        passages = []
        for number, name_terms in zip(numbers, self._name_terms(numbers), strict=False):
            name, kind, terms = self._names[number], self.kinds[number], self._lines[number]
            passages.append(Passage(number, name, kind, terms, name_terms, self._scores.get(number, {})))
        return passages

    def at(self, place: QuotedPlace) -> int | None:
        """Finds the passage around a line. A frame may be of another version, so the function that it names wins."""
        words, passages = set(re.findall(r"\w+", place.beside)), self._corpus.outline(self._path).passages()

        def misfit(number: int) -> tuple[int, ...]:
            passage = passages[number]
            is_named = passage.name in words and passage.kind in FUNCTIONS
            distance = max(passage.start_line - place.line, place.line - passage.end_line, 0)
            return not is_named, distance, passage.end_line - passage.start_line

        return min(range(len(passages)), key=misfit, default=None)

    def _name_terms(self, numbers: Iterable[int]) -> list[list[bytes]]:
        names = term_lines([self._names[number].rpartition(".")[2] for number in numbers])
        return [name.split() for name in names.split(b"\n")]


def _count_few(lines: list[bytes], terms: Collection[bytes]) -> dict[int, dict[bytes, float]]:
    """Counts terms with one scan for each, which for a short query is three times as quick as splitting the lines.

    A term that follows itself, as in `self.name = name`, counts once.
    """
    counts: dict[int, dict[bytes, float]] = defaultdict(dict)
    for term in terms:
        found = list(map(bytes.count, lines, repeat(b" %s " % term)))
        for number in compress(range(len(lines)), found):
            counts[number][term] = found[number]
    return counts


def _count_many(lines: list[bytes], terms: Collection[bytes]) -> dict[int, dict[bytes, float]]:
    found = (list(filter(terms.__contains__, line.split())) for line in lines)
    return {number: dict(Counter(words)) for number, words in enumerate(found) if words}
