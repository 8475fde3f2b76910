"""Fits the weights of search, and scores each repository with weights that were fitted without it.

    python -m bench.fit --clones DIR --issues dev.parquet --queries DIR [--meaning] [--ablate] [--write]

Files are fitted among the candidates of one query, and passages among those of a right file. Both fits maximise the
softmax probability of the right ones, with no weight below zero. The held-out questions enter no fit.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy
from scipy.optimize import minimize

from bench.ranking import print_gains, print_table, sample, scored, views
from bench.search_cases import UNFITTED, add_options, case_sets
from sidecar.index.meaning import model, vectors
from sidecar.index.search import ranking

PENALTY = 0.2  # on the squares of the weights
# A commit's message is written after the fact, and is less like a query than the rest.
SHARES = {"Bug reports": 1, "Short queries": 1, "Commit messages": 0.5, "Questions": 1}


def collect(options, cache):
    """The samples for each set of weights."""
    samples = defaultdict(list)
    if options.meaning:
        model.install(model.folder_in(cache))
        remember_vectors({})
    for title, cases in case_sets(options).items():
        for view, case in views(cases, options.clones, cache):
            samples["words"].append(sample(title, view, case, False))
            if options.meaning:
                view.embed()
                samples["meaning"].append(sample(title, view, case, True))
    return samples


def remember_vectors(known):
    """Most definitions are the same in each version of a file."""
    encode = vectors.Embeddings._encode

    def remembering(meaning, texts):
        new = [text for text in texts if text not in known]
        known.update(zip(new, encode(meaning, new), strict=True))
        return [known[text] for text in texts]

    vectors.Embeddings._encode = remembering


class Choices:
    """Groups of options, each with its signals and with whether it is right."""

    def __init__(self, groups):
        """A group is its repository, its share in the fit, and its pairs of signals and rightness."""
        groups = [group for group in groups if any(right for _, right in group[2])]
        self.names = list(groups[0][2][0][0])
        self.repositories = numpy.array([repository for repository, _, _ in groups])
        self.shares = numpy.array([share for _, share, _ in groups])
        options = [option for _, _, options in groups for option in options]
        self.signals = numpy.array([[signals[name] for name in self.names] for signals, _ in options], float)
        self.right = numpy.array([right for _, right in options], float)
        self.group = numpy.repeat(range(len(groups)), [len(options) for _, _, options in groups])

    def fit(self, unseen=None, off=()):
        shares = self.shares * (self.repositories != unseen)

        def loss(weights):
            odds = numpy.exp((self.signals @ weights).clip(-300, 300))
            every, right = numpy.bincount(self.group, odds), numpy.bincount(self.group, odds * self.right)
            slopes = shares[self.group] * odds * (1 / every[self.group] - self.right / right[self.group])
            value = shares @ numpy.log(every / right) + PENALTY * weights @ weights / 2
            return value, slopes @ self.signals + PENALTY * weights

        bounds = [(0, 0 if name in off else None) for name in self.names]
        found = minimize(loss, numpy.zeros(len(self.names)), jac=True, bounds=bounds).x
        return {name: round(float(weight), 2) for name, weight in zip(self.names, found, strict=True)}


def choices(samples):
    files, passages = [], []
    for title, case, measured, verdicts in samples:
        if title == UNFITTED:
            continue
        options = [(file, [verdicts[path, number] for number in file.passages]) for path, file in measured.items()]
        # What a query names comes first whatever the weights are.
        if not any(file.tier for file in measured.values()):
            files.append((case.repository, SHARES[title], [(f.signals, any(met for met, _ in v)) for f, v in options]))
        inner = [
            list(zip(f.passages.values(), [very for _, very in v], strict=True)) for f, v in options if not f.asked_for
        ]
        inner = [group for group in inner if any(very for _, very in group)]
        passages += [(case.repository, SHARES[title] / len(inner), group) for group in inner]
    return Choices(files), Choices(passages)


def cross_validate(samples, fits, off=()):
    """The scores by set and repository."""
    weights, scores = {}, defaultdict(lambda: defaultdict(list))
    for measured in samples:
        if (name := measured.case.repository) not in weights:
            weights[name] = ranking.Weights(*(level.fit(name, off) for level in fits))
        scores[measured.title][name].append(scored(measured, weights[name]))
    return scores


def by_set(scores):
    return {title: [score for part in parts.values() for score in part] for title, parts in scores.items()}


def pooled(scores):
    """Lists the scores of all cases that may guide the choice of the signals."""
    return [score for title, rows in by_set(scores).items() if title != UNFITTED for score in rows]


def report(samples, options):
    fitted = {}
    for kind, measured in samples.items():
        fits = choices(measured)
        scores = cross_validate(measured, fits)
        print_table(f"By {kind}", by_set(scores) | scores.get("Bug reports", {}))
        fitted[kind] = ranking.Weights(*(level.fit() for level in fits))._asdict()
        if options.ablate:
            signals = dict.fromkeys(name for level in fits for name in level.names)
            without = {name: pooled(cross_validate(measured, fits, [name])) for name in signals}
            print_gains(pooled(scores), without)
    print(f"\n{json.dumps(fitted)}")
    if options.write:
        kept = json.loads(ranking.WEIGHTS_FILE.read_text())
        ranking.WEIGHTS_FILE.write_text(json.dumps(kept | fitted, indent=2) + "\n")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser)
    parser.add_argument("--meaning", action="store_true", help="download the model, and fit the weights for it too")
    parser.add_argument("--ablate", action="store_true", help="also print what is lost by fitting without each signal")
    parser.add_argument("--write", action="store_true", help="save the weights that all repositories give")
    return parser.parse_args()


def main():
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        report(collect(options, options.cache or Path(scratch)), options)


if __name__ == "__main__":
    main()
