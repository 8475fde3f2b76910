"""The finished review of each piece, kept until the piece, the code that it uses, or the reviewer changes."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from sidecar.errors import StoreError
from sidecar.report import Finding, Omission, Record
from sidecar.review.shards import Piece
from sidecar.store import Table
from sidecar.workspace.snapshot import Snapshot

MAX_RESULTS = 20_000


class Result(Record):
    """Findings may rest on more than the piece does, so `evidence` and `neighbours` hold digests of that too."""

    findings: tuple[Finding, ...] = ()
    rejected: tuple[Omission, ...] = ()
    evidence: tuple[tuple[str, str], ...] = ()
    neighbours: str = ""


@dataclass(frozen=True)
class Cache:
    """`reviewer` is a digest of all but the code that shapes an answer. A store that fails only costs a review."""

    table: Table[Result]
    snapshot: Snapshot
    reviewer: str

    def get(self, piece: Piece) -> Result | None:
        with suppress(StoreError):
            result = self.table.get(self._key(piece))
            if result and (not result.findings or self._still_stands(result, piece)):
                return result
        return None

    def put(self, piece: Piece, findings: list[Finding], rejected: list[Omission], read: Iterable[str]) -> None:
        """`read` names the files that the verifiers of these findings looked at."""
        cited = {finding.path for finding in findings} | {place.path for each in findings for place in each.related}
        evidence = tuple((path, self._digest_of(path)) for path in sorted({*cited, *read}))
        result = Result(
            findings=tuple(findings), rejected=tuple(rejected), evidence=evidence, neighbours=_neighbours(piece)
        )
        with suppress(StoreError):
            self.table.put(self._key(piece), result)

    def forget(self, pieces: Iterable[Piece]) -> None:
        with suppress(StoreError):
            for piece in pieces:
                self.table.delete(self._key(piece))

    def trim(self) -> None:
        with suppress(StoreError):
            self.table.trim(MAX_RESULTS)

    def _key(self, piece: Piece) -> str:
        excerpt, callees = piece.excerpt, piece.surroundings.callees
        own = (piece.path, self._digest_of(piece.path), excerpt.about, excerpt.rows)
        return digest(self.reviewer, own, sorted(callees), piece.rules)

    def _still_stands(self, result: Result, piece: Piece) -> bool:
        unchanged = (self._digest_of(path) == known for path, known in result.evidence)
        return result.neighbours == _neighbours(piece) and all(unchanged)

    def _digest_of(self, path: str) -> str:
        return digest(self.snapshot.text_or_none(path))


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


def _neighbours(piece: Piece) -> str:
    return digest(sorted([row.text for row in neighbour.rows] for neighbour in piece.surroundings.shown))
