"""Measures search as it is installed, through `View.search`. docs/benchmarks.md says where the data comes from.

    python -m bench.ranking --clones DIR [--issues dev.parquet] [--queries DIR] [--cache DIR]

The shipped weights have seen all of this data but the held-out questions. bench.fit gives figures without that.
"""

import argparse
import math
import tempfile
from contextlib import closing
from itertools import groupby
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from bench.search_cases import Case, add_options, case_sets, snapshots
from sidecar.index import Index
from sidecar.index.search import ranking
from sidecar.index.search.query import read_query
from sidecar.index.search.signals import measure

HITS = 15
METRICS = {"Hit@1": 1, "Hit@5": 1, "NDCG@10": 3, "Function@5": 1}  # with the decimals that are printed


def judge(view, case, path, definition):
    """The numbers of the targets that a hit meets, and whether it is the very definition that is wanted."""
    full = path if case.folder == "." else f"{case.folder}/{path}"
    met = {number for number, target in enumerate(case.targets) if meets(full, definition, target)}
    if not case.changed:
        return met, any(isinstance(case.targets[number], dict) for number in met)
    lines = [
        line for home, line in case.changed if home == path and definition.start_line <= line <= definition.end_line
    ]
    # A class does not count for a change in one of its methods.
    return met, any(view.enclosing(path, line) in (definition, None) for line in lines)


def meets(path, definition, target):
    if isinstance(target, str):
        return path == target
    if "name" in target:
        return path == target["path"] and definition.qualified_name == target["name"]
    overlaps = definition.start_line <= target["end_line"] and target["start_line"] <= definition.end_line
    return path == target["path"] and overlaps


class JudgedHit(NamedTuple):
    path: str
    targets: set[int]
    is_wanted_definition: bool


def score(case, hits):
    """Gives the value of each of the `METRICS` for one case."""
    targets = range(len(case.targets))
    places = {next((place for place, hit in enumerate(hits) if target in hit.targets), None) for target in targets}
    places.discard(None)
    # A file that comes twice takes two of the ten places, and counts once.
    gain = sum(1 / math.log2(place + 2) for place in places if place < 10)
    best = sum(1 / math.log2(place + 2) for place in range(min(10, len(case.targets))))
    files = list(dict.fromkeys(hit.path for hit in hits))
    rank = min((files.index(hits[place].path) for place in places), default=math.inf)
    return 100 * (rank < 1), 100 * (rank < 5), gain / best, 100 * any(hit.is_wanted_definition for hit in hits[:5])


class Sample(NamedTuple):
    """A case with the signals of its candidates, and what `judge` says of each by path and number."""

    title: str
    case: Case
    files: dict
    verdicts: dict


def sample(title, view, case, meaning):
    query = read_query(case.query)
    likeness = view._meaning.likeness(view._read, query.text) if meaning else None
    assert likeness or not meaning
    files = view._read(lambda corpus: measure(corpus, query, HITS, view._history, likeness))
    outlines = view._read(lambda corpus: {path: corpus.outline(path) for path in files})
    verdicts = {(p, n): judge(view, case, p, outlines[p].passage(n)) for p in files for n in files[p].passages}
    return Sample(title, case, files, verdicts)


def scored(measured, weights):
    best = ranking.order(measured.files, weights, HITS)
    return score(measured.case, [JudgedHit(hit.path, *measured.verdicts[hit.path, hit.number]) for hit in best])


def views(cases, clones, cache):
    for name, same in groupby(cases, lambda case: case.repository):
        with closing(Index(clones / name, cache)) as index:
            for group, snapshot in snapshots(same, clones):
                view = index.view(snapshot)
                yield from ((view, case) for case in group)


def print_table(title, scores):
    """Prints a row of means for each label of `scores`, which gives the scores of its cases."""
    print(f"\n| {title} | Cases | {' | '.join(METRICS)} |\n|---|---|{'---|' * len(METRICS)}")
    for label, rows in scores.items():
        columns = zip(*rows, strict=True)
        means = (f"{mean(column):.{digits}f}" for column, digits in zip(columns, METRICS.values(), strict=True))
        print(f"| {label} | {len(rows)} | {' | '.join(means)} |", flush=True)


def print_gains(scores, scores_without):
    """Prints what each signal adds: the mean of the paired differences, with half the width of its 95% interval."""
    print(f"\n| Signal | {' | '.join(METRICS)} |\n|---|{'---|' * len(METRICS)}")
    for signal, lessened in scores_without.items():
        cells = []
        for column, digits in enumerate(METRICS.values()):
            differences = [full[column] - less[column] for full, less in zip(scores, lessened, strict=True)]
            margin = 1.96 * stdev(differences) / math.sqrt(len(differences))
            cells.append(f"{mean(differences):+.{digits}f} ± {margin:.{digits}f}")
        print(f"| {signal} | {' | '.join(cells)} |", flush=True)


def searched(view, case):
    hits = view.search(case.query, HITS)
    return score(case, [JudgedHit(hit.path, *judge(view, case, hit.path, hit.definition)) for hit in hits])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache, sets = options.cache or Path(scratch), case_sets(options)
        scores = {
            title: [searched(view, case) for view, case in views(cases, options.clones, cache)]
            for title, cases in sets.items()
        }
        print_table("Set", scores)


if __name__ == "__main__":
    main()
