"""The last step of a search: weighs the signals, and orders the passages. bench/fit.py fits the weights."""

import heapq
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from sidecar.index.search.history import CommitMessages
from sidecar.index.search.query import Query
from sidecar.index.search.signals import Likeness, MeasuredFile, Signals, measure
from sidecar.index.search.symbols import Hit
from sidecar.index.store.corpus import Corpus

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# What a passage loses for each better one in its file, so that no file fills the page.
_NEXT_IN_FILE = 2.0
_TIER = 100.0  # more than any sum of weighted signals, so that a higher tier always comes first


class Weights(NamedTuple):
    """A signal's weight is what one unit of it adds to the log of the odds that this is the file, or the passage."""

    file: Mapping[str, float]
    passage: Mapping[str, float]


class RankedPassage(NamedTuple):
    score: float
    path: str
    number: int  # its place in the file's outline


WEIGHTS = {name: Weights(**weights) for name, weights in json.loads(WEIGHTS_FILE.read_bytes()).items()}


def search(
    corpus: Corpus, query: Query, limit: int, history: CommitMessages, likeness: Likeness | None = None
) -> list[Hit]:
    files = measure(corpus, query, limit, history, likeness)
    best = order(files, WEIGHTS["meaning" if likeness else "words"], limit)
    outlines = {path: corpus.outline(path) for path in {passage.path for passage in best}}
    return [Hit(passage.path, outlines[passage.path].passage(passage.number), passage.score) for passage in best]


def put_first(wanted: list[Hit], ranked: list[Hit], limit: int) -> list[Hit]:
    """Puts the `wanted` hits before the ranked ones. A hit that is among both comes once."""
    score = _TIER + max((hit.score for hit in ranked), default=0)
    by_lines: dict[tuple[str, int, int], Hit] = {}
    for hit in [*(hit._replace(score=score) for hit in wanted), *ranked]:
        by_lines.setdefault((hit.path, hit.definition.start_line, hit.definition.end_line), hit)
    return list(by_lines.values())[:limit]


def order(files: Mapping[str, MeasuredFile], weights: Weights, limit: int) -> list[RankedPassage]:
    passages = (passage for path, file in files.items() for passage in _score_passages(path, file, weights))
    return heapq.nsmallest(limit, passages, key=lambda passage: (-passage.score, passage.path, passage.number))


def _score_passages(path: str, file: MeasuredFile, weights: Weights) -> Iterator[RankedPassage]:
    """A file's best passage takes the file's score. Each other one loses as much as it falls short of the best."""
    file_score = _weighted_sum(file.signals, weights.file)
    scores = {number: _weighted_sum(signals, weights.passage) for number, signals in file.passages.items()}
    best_score = max(scores.values())
    others = sorted(scores.keys() - file.asked_for, key=lambda number: (-scores[number], number))
    for position, number in enumerate([*file.asked_for, *others]):
        adjustment = _TIER * file.tier if number in file.asked_for else scores[number] - best_score
        yield RankedPassage(file_score + adjustment - _NEXT_IN_FILE * position, path, number)


def _weighted_sum(signals: Signals, weights: Mapping[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weights.items()])
