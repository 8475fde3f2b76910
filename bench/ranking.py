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
from statistics import mean
from typing import NamedTuple

from bench.search_cases import Case, add_options, case_sets, snapshots
from sidecar.index import Index
from sidecar.index.search import ranking
from sidecar.index.search.query import read_query
from sidecar.index.search.signals import measure

HITS = 15
METRICS = ("Hit@1", "Hit@5", "NDCG@10", "Function@5")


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


def score(case, hits):
    """A hit is its path, and then what `judge` says of it."""
    places = {next((n for n, hit in enumerate(hits) if target in hit[1]), None) for target in range(len(case.targets))}
    places.discard(None)
    # A file that comes twice takes two of the ten places, and counts once.
    gain = sum(1 / math.log2(place + 2) for place in places if place < 10)
    best = sum(1 / math.log2(place + 2) for place in range(min(10, len(case.targets))))
    files = list(dict.fromkeys(hit[0] for hit in hits))
    rank = min((files.index(hits[place][0]) for place in places), default=math.inf)
    return 100 * (rank < 1), 100 * (rank < 5), gain / best, 100 * any(hit[2] for hit in hits[:5])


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
    return score(measured.case, [(hit.path, *measured.verdicts[hit.path, hit.number]) for hit in best])


def views(cases, clones, cache):
    for name, same in groupby(cases, lambda case: case.repository):
        with closing(Index(clones / name, cache)) as index:
            for group, snapshot in snapshots(same, clones):
                view = index.view(snapshot)
                yield from ((view, case) for case in group)


def print_table(title, scores):
    """`scores` has a list of them for each row."""
    print(f"\n| {title} | Cases | {' | '.join(METRICS)} |\n|---|---|{'---|' * len(METRICS)}")
    for label, ones in scores.items():
        means = (f"{mean(one[n] for one in ones):.{3 if name == 'NDCG@10' else 1}f}" for n, name in enumerate(METRICS))
        print(f"| {label} | {len(ones)} | {' | '.join(means)} |", flush=True)


def searched(view, case):
    hits = view.search(case.query, HITS)
    return score(case, [(hit.path, *judge(view, case, hit.path, hit.definition)) for hit in hits])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache, sets = options.cache or Path(scratch), case_sets(options)
        print_table(
            "Set", {title: [searched(*one) for one in views(sets[title], options.clones, cache)] for title in sets}
        )


if __name__ == "__main__":
    main()
