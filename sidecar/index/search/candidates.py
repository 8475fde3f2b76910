"""The first step of a search: what the inverted index and the paths say of every file, and which are worth reading."""

import heapq
import math
from collections import defaultdict

from sidecar.index.search.query import Query, QuotedPlace
from sidecar.index.search.settings import SettingLine, is_like_setting, setting_lines
from sidecar.index.search.symbols import locate
from sidecar.index.store.corpus import Corpus

SIDE_SHARE = 0.4  # A match in a side file, such as a test or a document, counts this much of one in source.

# These only choose the files that are read. The fitted weights put them in order.
_ROUGH_WEIGHTS = {"file_name": 1, "folder": 1, "tests": 0.3, "mention": 0.9, "frame": 0.9}
_TESTS_FOLLOWED = 15
_STRONGEST_TEST = 1.5  # A test may match far better than the best source file, whose score is 1.
_FILES_FOR_SETTING = 40
# The stems by which a query asks for the side files of a role.
_ROLE_TERMS = {"test": "test", "doc": "doc", "document": "doc", "exampl": "example", "benchmark": "benchmark"}


class Candidates:
    """The files that match a query, with the signals that need none of them to be read."""

    def __init__(self, corpus: Corpus, query: Query) -> None:
        self._corpus, self._query, self._layout = corpus, query, corpus.layout
        # The values of each signal, by path.
        self.signals: dict[str, dict[str, float]] = {
            name: defaultdict(float) for name in ("text", "title", *_ROUGH_WEIGHTS)
        }
        # Each term's weight in the query, times its rarity in the workspace.
        self.worth: dict[str, float] = {}
        # The lines that the query points to in each file.
        self.places: dict[str, list[QuotedPlace]] = defaultdict(list)
        # The files that rank lower for this query.
        self.side = self._unwanted_side_files()
        self._add_places()
        self.best_text_score = self._add_text()
        self._add_tests()
        self._add_paths()
        # If the query is a name: the kinds of the passages that define it, by path and number.
        self.definitions: dict[str, dict[int, str]] = defaultdict(dict)
        for passage in locate(corpus, query.name):
            self.definitions[passage.path][passage.number] = passage.kind
        # If it is like a setting, and is neither defined nor a file's name: the line that holds it in each file.
        self.setting_lines: dict[str, SettingLine] = {}
        if is_like_setting(query.name) and not (self.definitions or self.signals["mention"]):
            self.setting_lines = setting_lines(corpus, query.name, _best(_FILES_FOR_SETTING, self.signals["text"]))

    def best(self, count: int) -> list[str]:
        """Lists the files to read: `count` by a rough score, after those that define the name or hold the setting."""
        rough = self._rough_scores()
        defining = _best(count, {path: rough.get(path, 0) - (path in self.side) for path in self.definitions})
        setting = _best(count, {path: rough[path] + line.defines for path, line in self.setting_lines.items()})
        return list(dict.fromkeys([*defining, *setting, *_best(count, rough)]))

    def _rough_scores(self) -> dict[str, float]:
        scores = dict(self.signals["text"])
        for name, weight in _ROUGH_WEIGHTS.items():
            for path, value in self.signals[name].items():
                scores[path] = scores.get(path, 0) + weight * value
        for path in self.side.intersection(scores):
            scores[path] *= SIDE_SHARE
        return scores

    def _unwanted_side_files(self) -> frozenset[str]:
        """In a report, "test" is just a word. In a query of one line, it says which files are wanted."""
        wanted_roles = {_ROLE_TERMS[term] for term in self._query.terms if term in _ROLE_TERMS}
        if not (self._query.one_line and wanted_roles):
            return self._layout.side
        return frozenset(path for path in self._layout.side if self._layout.roles[path] not in wanted_roles)

    def _add_text(self) -> float:
        """Scores each file by BM25, scaled so that the best file has 1. Returns the best score before that."""
        terms, title = self._query.terms, self._query.title
        scores: dict[str, float] = defaultdict(float)
        self._add_bm25(scores, [term for term in terms if term in title])
        self.signals["title"] = dict(scores)
        self._add_bm25(scores, [term for term in terms if term not in title])
        side = self.side
        best = max((score * SIDE_SHARE if path in side else score for path, score in scores.items()), default=1)
        self.signals["text"] = {path: score / best for path, score in scores.items()}
        return best

    def _add_bm25(self, scores: dict[str, float], terms: list[str]) -> None:
        lengths = self._corpus.relative_lengths
        for term in terms:
            groups = list(self._corpus.counts(term))
            holders = sum(len(paths) for paths, _ in groups)
            self.worth[term] = worth = self._query.terms[term] * self._rarity(holders)
            for paths, count in groups:
                for path in paths:
                    # These are BM25's usual constants, k1 = 1.2 and b = 0.75, multiplied out.
                    scores[path] += worth * count / (count + 0.3 + 0.9 * lengths[path])

    def _add_tests(self) -> None:
        """A test that matches lifts the files that it is named after. The cube lets only a strong match count."""
        text = self.signals["text"]
        for test in _best(_TESTS_FOLLOWED, {path: text[path] for path in self.side.intersection(text)}):
            subjects = self._layout.subjects(test)
            for subject in subjects:
                self.signals["tests"][subject] += min(_STRONGEST_TEST, text[test]) ** 3 / len(subjects)

    def _add_paths(self) -> None:
        for term, weight in self._query.terms.items():
            named, under = self._layout.named(term), self._layout.under(term)
            worth = weight * self._rarity(len(named.keys() | under)) / self.best_text_score
            for path, share in named.items():
                self.signals["file_name"][path] += worth * share
            for path in set(under) - named.keys():
                self.signals["folder"][path] += worth

    def _add_places(self) -> None:
        """A path that fits several files is shared among them. The nth file of a stack trace counts 1 / n²."""
        for signal, places, decay in ("mention", self._query.mentions, 0), ("frame", self._query.frames, 2):
            seen: set[str] = set()
            for place in places:
                paths = self._layout.resolve(place.path)
                if place.line:
                    for path in paths:
                        self.places[path].append(place)
                if paths and paths[0] not in seen:
                    seen.add(paths[0])
                    for path in paths:
                        self.signals[signal][path] += 1 / len(paths) / len(seen) ** decay
                if self._query.one_line:  # Whoever asks for a file in one line wants it, whatever its role is.
                    self.side = self.side.difference(paths)

    def _rarity(self, holders: int) -> float:
        """Gives BM25's inverse document frequency, for a term that so many files hold."""
        return math.log(1 + (len(self._corpus.files) - holders + 0.5) / (holders + 0.5))


def _best(count: int, scores: dict[str, float]) -> list[str]:
    """Lists the paths with the best scores. Ties go by path, so the order in which files were stored has no effect."""
    least = min(heapq.nlargest(count, scores.values()), default=0)
    contenders = [path for path, score in scores.items() if score >= least]
    return sorted(contenders, key=lambda path: (-scores[path], path))[:count]
