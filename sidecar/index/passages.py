"""Scores the passages of one file against a query."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from sidecar.index.corpus import Corpus
from sidecar.index.query import Place
from sidecar.index.terms import term_lines

_USUAL_LENGTH = 80


class Passages:
    """They are known by their numbers in the file's outline."""

    def __init__(self, corpus: Corpus, path: str) -> None:
        self._corpus, self._path = corpus, path
        self._text = corpus.terms(path)
        qualified_names, self.kinds = corpus.names(path)
        self._names = [name.rpartition(".")[2] for name in qualified_names]

    def scores(
        self, terms: Mapping[bytes, float], phrases: Mapping[bytes, float], name_weight: float
    ) -> dict[int, float]:
        """BM25 of each passage that has a term, plus the terms in its name and the phrases in its text."""
        scores: dict[int, float] = defaultdict(float)
        names = term_lines(self._names).split(b"\n")
        wanted = terms.__contains__
        for number, line in enumerate(self._text.split(b"\n")):
            words = line.split()
            if found := list(filter(wanted, words)):
                norm = 0.6 + 0.6 * len(words) / _USUAL_LENGTH
                name = names[number].split()
                for term, count in Counter(found).items():
                    scores[number] += terms[term] * (count / (count + norm) + name_weight * (term in name))
        for phrase, weight in phrases.items():
            for number in self._holding(phrase):
                scores[number] += weight
        return scores

    def at(self, place: Place) -> int | None:
        """The passage around a line. A frame may come from another version, so the name beside it counts for more."""
        words = set(re.findall(r"\w+", place.beside))
        extents = [fields[3:5] for fields in self._corpus.outline(self._path).passages]

        def fit(number: int) -> tuple[bool, int, int]:
            first, last = extents[number]
            named = self._names[number] in words and self.kinds[number] in ("function", "method")
            return not named, max(first - place.line, place.line - last, 0), last - first

        return min(range(len(extents)), key=fit, default=None)

    def _holding(self, phrase: bytes) -> Iterable[int]:
        text, number, start = self._text, 0, 0
        while (found := text.find(phrase, start)) >= 0:
            number += text.count(b"\n", start, found)
            yield number
            if (start := text.find(b"\n", found)) < 0:
                return
