"""The last step of a search: weighs the signals, and orders the passages. bench/fit.py fits the weights."""

import heapq
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from sidecar.index.search.history import History
from sidecar.index.search.query import Query
from sidecar.index.search.signals import Likeness, Measured, Signals, measure
from sidecar.index.search.symbols import Hit
from sidecar.index.store.corpus import Corpus

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# What a passage loses for each better one in its file, so that no file fills the page.
_NEXT_IN_FILE = 2.0
_TIER = 100.0


class Weights(NamedTuple):
    """A signal's weight is what one unit of it adds to the log of the odds that this is the file, or the passage."""

    file: Mapping[str, float]
    passage: Mapping[str, float]


class Placed(NamedTuple):
    score: float
    path: str
    number: int


WEIGHTS = {name: Weights(**weights) for name, weights in json.loads(WEIGHTS_FILE.read_bytes()).items()}


def search(corpus: Corpus, query: Query, limit: int, history: History, likeness: Likeness | None = None) -> list[Hit]:
    files = measure(corpus, query, limit, history, likeness)
    best = order(files, WEIGHTS["meaning" if likeness else "words"], limit)
    outlines = {path: corpus.outline(path) for path in {one.path for one in best}}
    return [Hit(one.path, outlines[one.path].passage(one.number), one.score) for one in best]


def put_first(wanted: list[Hit], ranked: list[Hit], limit: int) -> list[Hit]:
    """Lines that come twice keep their first place."""
    score = _TIER + max((hit.score for hit in ranked), default=0)
    by_lines: dict[tuple[str, int, int], Hit] = {}
    for hit in [*(hit._replace(score=score) for hit in wanted), *ranked]:
        by_lines.setdefault((hit.path, hit.definition.start_line, hit.definition.end_line), hit)
    return list(by_lines.values())[:limit]


def order(files: Mapping[str, Measured], weights: Weights, limit: int) -> list[Placed]:
    placed = (one for path, file in files.items() for one in _place(path, file, weights))
    return heapq.nsmallest(limit, placed, key=lambda one: (-one.score, one.path, one.number))


def _place(path: str, file: Measured, weights: Weights) -> Iterator[Placed]:
    """The best passage takes the file's score, and each other one less by what it lacks."""
    score = _weighed(file.signals, weights.file)
    inner = {number: _weighed(signals, weights.passage) for number, signals in file.passages.items()}
    top = max(inner.values())
    rest = sorted(inner.keys() - file.first, key=lambda number: (-inner[number], number))
    for place, number in enumerate([*file.first, *rest]):
        lead = _TIER * file.tier if number in file.first else inner[number] - top
        yield Placed(score + lead - _NEXT_IN_FILE * place, path, number)


def _weighed(signals: Signals, weights: Mapping[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
