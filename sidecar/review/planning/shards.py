"""A review cut into shards of related code, each small enough for one reviewer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sidecar.model.messages import CHARS_A_TOKEN
from sidecar.review.planning.neighbours import Surroundings
from sidecar.review.planning.rules import RulesFile
from sidecar.review.scoping.excerpts import Excerpt

_MIN_SHARD_TOKENS = 500
_MAX_SHARD_TOKENS = 20_000
_MAX_SHARD_PIECES = 10
_MAX_NEIGHBOUR_CHARS = 4_000


@dataclass(frozen=True)
class CharacterBudget:
    """The characters that a shard may fill, and how one piece divides them."""

    shard: int

    @classmethod
    def within(cls, context_tokens: int) -> "CharacterBudget":
        """The budget for a model's context, three quarters of which stay free for the prompt, tools and answer."""
        return cls(max(_MIN_SHARD_TOKENS, min(context_tokens // 4, _MAX_SHARD_TOKENS)) * CHARS_A_TOKEN)

    @property
    def excerpt(self) -> int:
        return self.shard // 2

    @property
    def rules(self) -> int:
        return self.shard // 4

    @property
    def claims(self) -> int:
        return self.shard // 15

    @property
    def files(self) -> int:
        return self.shard // 15

    @property
    def diagnostics(self) -> int:
        return self.shard // 15

    @property
    def neighbours(self) -> int:
        return min(self.shard // 4, _MAX_NEIGHBOUR_CHARS)


@dataclass(frozen=True)
class CacheSlot:
    """Where the cache keeps the result for some lines. `neighbours` is a digest of the code shown around them."""

    key: str
    lines: frozenset[int]
    neighbours: str


@dataclass(frozen=True, eq=False)
class Piece:
    """What is reviewed and skipped as one: a file, or a part of one, with its context."""

    excerpt: Excerpt
    surroundings: Surroundings
    rules: tuple[RulesFile, ...]
    slots: tuple[CacheSlot, ...] = ()

    @property
    def path(self) -> str:
        return self.excerpt.path

    @cached_property
    def size(self) -> int:
        rows = [*self.excerpt.rows, *(row for neighbour in self.surroundings.shown for row in neighbour.rows)]
        return sum(len(str(row)) + 1 for row in rows)


Shard = Sequence[Piece]


def pack(pieces: Sequence[Piece], budget: CharacterBudget) -> list[Shard]:
    """Packs pieces into shards. Files that use each other share one where they fit, and else those side by side."""
    shards: list[Shard] = []
    for group in _related(pieces):
        if shards and _fits([*shards[-1], *group], budget):
            shards[-1] = [*shards[-1], *group]
            continue
        shards.append(group[:1])
        for piece in group[1:]:
            if _fits([*shards[-1], piece], budget):
                shards[-1] = [*shards[-1], piece]
            else:
                shards.append([piece])
    return shards


def _fits(shard: Shard, budget: CharacterBudget) -> bool:
    rules = {rule for piece in shard for rule in piece.rules}
    size = sum(piece.size for piece in shard) + sum(len(rule.text) for rule in rules)
    return len(shard) <= _MAX_SHARD_PIECES and size <= budget.shard


def _related(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """The pieces in groups, each of files that lead to one another through their related code."""
    by_path, links = defaultdict(list), defaultdict(set)
    for piece in pieces:
        by_path[piece.path].append(piece)
        shown = {neighbour.path for neighbour in piece.surroundings.shown}
        for other in shown.union(path for path, _ in piece.surroundings.callees):
            links[piece.path].add(other)
            links[other].add(piece.path)
    groups = []
    for first in sorted(by_path):
        group, pending = [], [first]
        while pending:
            if (path := pending.pop()) in by_path:
                group += by_path.pop(path)
                pending += sorted(links[path], reverse=True)
        if group:
            groups.append(group)
    return groups
