"""The first step of a search: what the inverted index and the paths say of every file, and which are worth reading."""

import heapq
import math
from collections import defaultdict

from sidecar.index.search.query import Place, Query
from sidecar.index.search.settings import Spelling, is_like_setting, spellings
from sidecar.index.search.symbols import locate
from sidecar.index.store.corpus import Corpus

SIDE_SHARE = 0.4

# These only choose the files that are read. The fitted weights put them in order.
_ROUGH_WEIGHTS = {"file_name": 1, "folder": 1, "tests": 0.3, "mention": 0.9, "frame": 0.9}
_TESTS_FOLLOWED = 15
_FILES_FOR_SETTING = 40
_ROLE_TERMS = {"test": "test", "doc": "doc", "document": "doc", "exampl": "example", "benchmark": "benchmark"}


class Candidates:
    """`signals` holds the value of each by path, `rough` their sum, and `worth` each term's weight times its rarity.

    `side` are the files that rank lower for this query. `places` are the lines that it points to in each file, and
    `exact` the numbers and kinds of the definitions that have the name it asks for. Where there are none, `spelled`
    has the lines that hold a name like a setting's.
    """

    def __init__(self, corpus: Corpus, query: Query) -> None:
        self._corpus, self._query, self._layout = corpus, query, corpus.layout
        self.signals: dict[str, dict[str, float]] = {
            name: defaultdict(float) for name in ("text", "title", *_ROUGH_WEIGHTS)
        }
        self.worth: dict[str, float] = {}
        self.places: dict[str, list[Place]] = defaultdict(list)
        self.exact: dict[str, dict[int, str]] = defaultdict(dict)
        # In a report, "test" is just a word. In one line, it says which files are wanted.
        self.side = self._layout.side
        if query.one_line and (wanted := {_ROLE_TERMS[term] for term in query.terms if term in _ROLE_TERMS}):
            self.side = frozenset(path for path in self.side if self._layout.roles[path] not in wanted)
        self._add_places()
        self.unit = self._add_text()
        self._add_tests()
        self._add_paths()
        for path, number, kind in locate(corpus, query.name):
            self.exact[path][number] = kind
        self.spelled: dict[str, Spelling] = {}
        if is_like_setting(query.name) and not (self.exact or self.signals["mention"]):
            self.spelled = spellings(corpus, query.name, _best(_FILES_FOR_SETTING, self.signals["text"]))
        self.rough = dict(self.signals["text"])
        for name, weight in _ROUGH_WEIGHTS.items():
            for path, value in self.signals[name].items():
                self.rough[path] = self.rough.get(path, 0) + weight * value
        for path in self.side.intersection(self.rough):
            self.rough[path] *= SIDE_SHARE

    def best(self, count: int) -> list[str]:
        """Those that define the name come first."""
        exact = _best(count, {path: self.rough.get(path, 0) - (path in self.side) for path in self.exact})
        spelled = _best(count, {path: self.rough[path] + found.defines for path, found in self.spelled.items()})
        return list(dict.fromkeys([*exact, *spelled, *_best(count, self.rough)]))

    def _add_text(self) -> float:
        """BM25, where the best file has 1. Returns what that was divided by."""
        norms, text, title = self._corpus.relative_lengths, self.signals["text"], self.signals["title"]
        terms = self._query.terms
        # The title's terms come first, so that its score is the sum up to there.
        for part in ([t for t in terms if t in self._query.title], [t for t in terms if t not in self._query.title]):
            title.update(text)
            for term in part:
                groups = list(self._corpus.counts(term))
                self.worth[term] = worth = terms[term] * self._rarity(sum(len(paths) for paths, _ in groups))
                for paths, count in groups:
                    for path in paths:
                        text[path] += worth * count / (count + 0.3 + 0.9 * norms[path])
        side = self.side
        unit = max((score * SIDE_SHARE if path in side else score for path, score in text.items()), default=1)
        self.signals["text"] = {path: score / unit for path, score in text.items()}
        return unit

    def _add_tests(self) -> None:
        text = self.signals["text"]
        for path in _best(_TESTS_FOLLOWED, {path: text[path] for path in self.side.intersection(text)}):
            for subject in (subjects := self._layout.subjects(path)):
                self.signals["tests"][subject] += min(1.5, text[path]) ** 3 / len(subjects)

    def _add_paths(self) -> None:
        for term, weight in self._query.terms.items():
            named, under = self._layout.named(term), self._layout.under(term)
            worth = weight * self._rarity(len(named.keys() | under)) / self.unit
            for path, share in named.items():
                self.signals["file_name"][path] += worth * share
            for path in set(under) - named.keys():
                self.signals["folder"][path] += worth

    def _add_places(self) -> None:
        """A path that fits several files is shared among them. Only the innermost frames count for much."""
        for signal, places, decay in ("mention", self._query.mentions, 0), ("frame", self._query.frames, 2):
            seen: set[str] = set()
            for place in places:
                paths = self._layout.resolve(place.path)
                for path in paths if place.line else ():
                    self.places[path].append(place)
                if paths and paths[0] not in seen:
                    seen.add(paths[0])
                    for path in paths:
                        self.signals[signal][path] += 1 / len(paths) / len(seen) ** decay
                if self._query.one_line:  # who asks for a file in one line wants it, whatever it is
                    self.side = self.side.difference(paths)

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (len(self._corpus.files) - holders + 0.5) / (holders + 0.5))


def _best(count: int, scores: dict[str, float]) -> list[str]:
    """Ties go by path, so that the order in which files were stored changes nothing."""
    least = min(heapq.nlargest(count, scores.values()), default=0)
    return sorted((path for path, score in scores.items() if score >= least), key=lambda p: (-scores[p], p))[:count]
