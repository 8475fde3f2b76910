"""Ranks files for a query, then the definitions inside the best of them."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from sidecar.index.corpus import Corpus
from sidecar.index.facts import Definition
from sidecar.index.terms import count_terms

_ASIDE = re.compile(r"(?:^|[/_.])(?:tests?|specs?|docs?|examples?)[/_.]")


class Hit(NamedTuple):
    path: str
    definition: Definition
    score: float = 0.0


def is_aside(path: str) -> bool:
    return bool(_ASIDE.search(path))


def search(corpus: Corpus, query: str, limit: int) -> list[Hit]:
    terms = [term for term, _ in count_terms(query).most_common(200)]
    average = sum(file.length for file in corpus.files.values()) / (len(corpus.files) or 1) or 1
    scores: dict[str, float] = defaultdict(float)
    rarity = {}
    for term in terms:
        groups = list(corpus.counts(term))
        rarity[term] = math.log(1 + len(corpus.files) / (1 + sum(len(paths) for paths, _ in groups)))
        for paths, count in groups:
            for path in paths:
                norm = 0.3 + 0.9 * corpus.files[path].length / average
                scores[path] += rarity[term] * count / (count + norm) / (1 + is_aside(path))
    hits = []
    for path in sorted(scores, key=lambda path: (-scores[path], path))[:limit]:
        passages = corpus.outline(path).passages
        inner: dict[int, float] = defaultdict(float)
        for number, line in enumerate(corpus.terms(path).split(b"\n")):
            for term in terms:
                if count := line.count(f" {term} ".encode()):
                    inner[number] += rarity[term] * (count / (count + 1) + (term in count_terms(passages[number][0])))
        for place, number in enumerate(sorted(inner, key=lambda number: -inner[number])[:3]):
            score = scores[path] * inner[number] / max(inner.values()) * 0.6**place
            hits.append(Hit(path, Definition._make(passages[number]), score))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
