"""The finished review of each function, kept until the reviewer, or anything that the reviewer read, changes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from sidecar.errors import StoreError
from sidecar.model.messages import ToolCall
from sidecar.report import Finding, Omission, Record
from sidecar.review.planning.shards import CacheSlot, Piece
from sidecar.store import Table
from sidecar.tools.replay import Look, Replay, digest
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

MAX_RESULTS = 20_000


class ShownLines(Record):
    """Consecutive lines of related code that a brief showed. `seen` is their digest, and `opening` starts the first."""

    path: str
    opening: str
    count: int
    seen: str


class CachedReview(Record):
    """A result rests on the `looks` of its tools, on the `related` code, and on being told what was `dismissed`.

    Findings may rest on more, so `evidence` has digests of whole files, and `neighbours` one of all related code.
    Release 0.1.0 recorded no `looks`, so nothing says that one of its results still stands.
    """

    findings: tuple[Finding, ...] = ()
    rejected: tuple[Omission, ...] = ()
    evidence: tuple[tuple[str, str], ...] = ()
    neighbours: str = ""
    summaries: tuple[str, ...] = ()
    looks: tuple[Look, ...] | None = None
    related: tuple[ShownLines, ...] = ()
    dismissed: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReviewCache:
    """`reviewer` is a digest of all but the code that shapes an answer. A store that fails only costs a review.

    `changed` are the paths under review, and `dismissed` has the path of each dismissal by its id.
    """

    table: Table[CachedReview]
    snapshot: Snapshot
    reviewer: str
    replay: Replay
    changed: Collection[str]
    dismissed: dict[str, str]

    def slot(self, whole: Piece, lines: frozenset[int], *basis: object) -> CacheSlot:
        """For some lines of a piece. `basis` is all that their review rests on."""
        shown = sorted([row.text for row in neighbour.rows] for neighbour in whole.surroundings.shown)
        return CacheSlot(
            digest(self.reviewer, whole.path, whole.excerpt.about, whole.rules, basis), lines, digest(shown)
        )

    def get(self, slot: CacheSlot) -> CachedReview | None:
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
        calls: Iterable[ToolCall],
    ) -> None:
        """`read` names the files that the verifiers of these findings looked at. `calls` are those of the whole shard.

        Any slot of the piece may be the cause of a finding that lies in none, so each of them keeps it.
        """
        cited = {finding.path for finding in findings} | {place.path for each in findings for place in each.related}
        common = CachedReview(
            rejected=tuple(rejected),
            evidence=tuple((path, self._digest_of(path)) for path in sorted({piece.path, *cited, *read})),
            summaries=tuple(summaries),
            looks=self.replay.looks((call.name, call.arguments) for call in calls),
            related=tuple(filter(self._is_there, _passages(piece))),
            dismissed=tuple(id for id, path in self.dismissed.items() if path == piece.path),
        )
        homes = [[s for s in piece.slots if f.path == piece.path and f.start_line in s.lines] for f in findings]
        with suppress(StoreError):
            for slot in piece.slots:
                own = tuple(each for each, home in zip(findings, homes, strict=True) if not home or slot in home)
                self.table.put(slot.key, common.but(findings=own, neighbours=slot.neighbours))

    def forget(self, pieces: Iterable[Piece]) -> None:
        with suppress(StoreError):
            for slot in (slot for piece in pieces for slot in piece.slots):
                self.table.delete(slot.key)

    def trim(self) -> None:
        with suppress(StoreError):
            self.table.trim(MAX_RESULTS)

    def _still_stands(self, result: CachedReview, slot: CacheSlot) -> bool:
        if result.looks is None or not all(id in self.dismissed for id in result.dismissed):
            return False
        unchanged = (self._digest_of(path) == known for path, known in result.evidence)
        if result.findings and not (result.neighbours == slot.neighbours and all(unchanged)):
            return False
        # An edit to related code that is itself under review is judged there, beside the code that it uses.
        if not all(passage.path in self.changed or self._is_there(passage) for passage in result.related):
            return False
        return self.replay.shows_the_same(result.looks)

    def _is_there(self, passage: ShownLines) -> bool:
        lines = split_lines(self.snapshot.text_or_none(passage.path) or "")
        starts = (at for at, line in enumerate(lines) if line.startswith(passage.opening))
        return any(digest(lines[at : at + passage.count]) == passage.seen for at in starts)

    def _digest_of(self, path: str) -> str:
        return digest(self.snapshot.text_or_none(path))


def _passages(piece: Piece) -> Iterator[ShownLines]:
    for neighbour in piece.surroundings.shown:
        rows = enumerate(row for row in neighbour.rows if row.mark != "-")
        for _, run in groupby(rows, lambda numbered: numbered[1].line - numbered[0]):
            lines = [row.text for _, row in run]
            yield ShownLines(path=neighbour.path, opening=lines[0][:40], count=len(lines), seen=digest(lines))
