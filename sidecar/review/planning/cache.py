"""The finished review of each function, kept until the reviewer, or anything that the reviewer read, changes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sidecar.errors import StoreError
from sidecar.model.messages import ToolCall
from sidecar.report import Finding, Omission, Record
from sidecar.review.planning.shards import CacheSlot, Piece
from sidecar.review.scoping.excerpts import consecutive
from sidecar.store import Table
from sidecar.tools.replay import Look, Replay, digest
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

MAX_RESULTS = 20_000

_OPENING_CHARS = 40


class ShownLines(Record):
    """Consecutive lines of related code that a brief showed. `seen` is their digest, and `opening` starts the first."""

    path: str
    opening: str
    count: int
    seen: str


class CachedReview(Record):
    """What a review found in one unit of code, and all that this rests on.

    It rests on the `looks` of its tools, on the `related` code, and on being told what was `dismissed`. Findings may
    rest on more, so `evidence` has digests of whole files, and `neighbours` one of all related code. A stored review
    with no `looks` cannot be shown to stand, and is never used.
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
    """The cached reviews of one reviewer in one workspace. A store that fails only costs a review.

    `reviewer` is a digest of all that shapes an answer, apart from the code. `changed` are the paths under review, and
    `dismissed` has the path of each dismissal by its id.
    """

    table: Table[CachedReview]
    snapshot: Snapshot
    reviewer: str
    replay: Replay
    changed: Collection[str]
    dismissed: dict[str, str]

    def slot(self, whole: Piece, lines: frozenset[int], *basis: object) -> CacheSlot:
        """The slot for some lines of a piece. `basis` is all that their review rests on."""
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
        """Stores the review of a piece in its slots.

        `read` names the files that the verifiers of these findings looked at, and `calls` are those of the whole shard.
        Any slot of the piece may be the cause of a finding that lies in none, so each of them keeps it.
        """
        cited = {finding.path for finding in findings}
        cited |= {place.path for finding in findings for place in finding.related}
        common = CachedReview(
            rejected=tuple(rejected),
            evidence=tuple((path, self._digest_of(path)) for path in sorted({piece.path, *cited, *read})),
            summaries=tuple(summaries),
            looks=self.replay.looks((call.name, call.arguments) for call in calls),
            related=tuple(filter(self._is_there, _passages(piece))),
            dismissed=tuple(id for id, path in self.dismissed.items() if path == piece.path),
        )

        def lies_in(slot: CacheSlot, finding: Finding) -> bool:
            return finding.path == piece.path and finding.start_line in slot.lines

        homeless = {finding for finding in findings if not any(lies_in(slot, finding) for slot in piece.slots)}
        with suppress(StoreError):
            for slot in piece.slots:
                own = tuple(finding for finding in findings if finding in homeless or lies_in(slot, finding))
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
        texts = {row.line: row.text for row in neighbour.rows if row.mark != "-"}
        for numbers in consecutive(texts):
            lines = [texts[number] for number in numbers]
            opening = lines[0][:_OPENING_CHARS]
            yield ShownLines(path=neighbour.path, opening=opening, count=len(lines), seen=digest(lines))
