"""The finished review of each function, kept until the function, the code that it uses, or the reviewer changes."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sidecar.errors import StoreError
from sidecar.report import Finding, Omission, Record
from sidecar.review.shards import Piece, Slot
from sidecar.store import Table
from sidecar.workspace.snapshot import Snapshot

MAX_RESULTS = 20_000


class Result(Record):
    """Findings may rest on more than the piece does, so `evidence` and `neighbours` hold digests of that too."""

    findings: tuple[Finding, ...] = ()
    rejected: tuple[Omission, ...] = ()
    evidence: tuple[tuple[str, str], ...] = ()
    neighbours: str = ""
    summaries: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cache:
    """`reviewer` is a digest of all but the code that shapes an answer. A store that fails only costs a review."""

    table: Table[Result]
    snapshot: Snapshot
    reviewer: str

    def slot(self, whole: Piece, lines: frozenset[int], *basis: object) -> Slot:
        """For some lines of a piece. `basis` is all that their review rests on."""
        shown = sorted([row.text for row in neighbour.rows] for neighbour in whole.surroundings.shown)
        return Slot(digest(self.reviewer, whole.path, whole.excerpt.about, whole.rules, basis), lines, digest(shown))

    def get(self, slot: Slot) -> Result | None:
        with suppress(StoreError):
            result = self.table.get(slot.key)
            if result and self._still_stands(result, slot):
                return result
        return None

    def put(
        self,
        piece: Piece,
        findings: Sequence[Finding],
        rejected: Sequence[Omission],
        read: Iterable[str],
        summaries: Sequence[str],
    ) -> None:
        """`read` names the files that the verifiers of these findings looked at.

        Any slot of the piece may be the cause of a finding that lies in none, so each of them keeps it.
        """
        cited = {finding.path for finding in findings} | {place.path for each in findings for place in each.related}
        evidence = tuple((path, self._digest_of(path)) for path in sorted({piece.path, *cited, *read}))
        homes = [[s for s in piece.slots if f.path == piece.path and f.start_line in s.lines] for f in findings]
        with suppress(StoreError):
            for slot in piece.slots:
                own = tuple(each for each, home in zip(findings, homes, strict=True) if not home or slot in home)
                result = Result(findings=own, rejected=tuple(rejected), evidence=evidence, neighbours=slot.neighbours)
                self.table.put(slot.key, result.but(summaries=tuple(summaries)))

    def forget(self, pieces: Iterable[Piece]) -> None:
        with suppress(StoreError):
            for slot in (slot for piece in pieces for slot in piece.slots):
                self.table.delete(slot.key)

    def trim(self) -> None:
        with suppress(StoreError):
            self.table.trim(MAX_RESULTS)

    def _still_stands(self, result: Result, slot: Slot) -> bool:
        unchanged = (self._digest_of(path) == known for path, known in result.evidence)
        return not result.findings or (result.neighbours == slot.neighbours and all(unchanged))

    def _digest_of(self, path: str) -> str:
        return digest(self.snapshot.text_or_none(path))


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
