"""Whether a finding concerns the code under review, and which piece of it."""

from sidecar.report import Finding, Omission, Reference
from sidecar.review.examining.merging import merge
from sidecar.review.planning.plan import Plan
from sidecar.review.planning.shards import Piece, Shard
from sidecar.review.scoping.excerpts import WORD
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines


class Bounds:
    """The code that a plan reviews. `base` is the version before the change, in which removed lines are sought."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.scope = plan, plan.scope
        self.base = self._before_the_change()
        self._pieces = plan.pieces

    def sort_out(self, findings: list[Finding], shard: Shard) -> tuple[list[tuple[Finding, Piece]], list[Omission]]:
        """Merges the findings that agree, and then gives each its piece, or rejects it. It blocks."""
        owned, outside = [], []
        where = "the code under review" if self.scope.whole else "the change, and nothing ties it to the change"
        for finding in merge(findings):
            if piece := self._piece_of(finding, shard):
                owned.append((finding, piece))
            else:
                outside.append(rejection(finding, f"lies outside {where}"))
        return owned, outside

    def _piece_of(self, finding: Finding, shard: Shard) -> Piece | None:
        """The piece that holds a finding.

        One outside the change belongs to a piece that it cites, or whose changed names its code uses.
        """
        for piece in (*shard, *self._pieces):
            if _holds(piece, finding):
                return piece
        if self.scope.whole or self.scope.new.in_library(finding.path):
            return None
        if any(file.displaced and file.path == finding.path for file in self.scope.files):
            own = [piece for piece in shard if piece.path == finding.path]
            if homes := own or [piece for piece in shard if piece.excerpt.displaced]:
                return homes[0]
        owner = self.plan.job.index.view(self.scope.new).enclosing(finding.path, finding.start_line)
        first, last = (owner.start_line, owner.end_line) if owner else (finding.start_line, finding.end_line)
        lines = split_lines(self.scope.new.read(finding.path))[first - 1 : max(last, finding.end_line)]
        words = set(WORD.findall("\n".join(lines))) - {owner and owner.name}
        cited = (piece for piece in shard if any(_holds(piece, place) for place in finding.related))
        return next(cited, None) or next((piece for piece in shard if words & piece.excerpt.names), None)

    def _before_the_change(self) -> Snapshot | None:
        """The old version, with each renamed file's old text under its new name."""
        scope = self.scope
        renamed = {
            change.path: change.old_text for change in scope.changes if change.old_path not in (None, change.path)
        }
        return scope.old.with_texts(renamed) if scope.old and not scope.whole else None


def _holds(piece: Piece, place: Finding | Reference) -> bool:
    under_review = piece.excerpt.lines.union(piece.excerpt.stand_ins.values())
    return piece.path == place.path and not under_review.isdisjoint(range(place.start_line, place.end_line + 1))


def rejection(finding: Finding, why: str) -> Omission:
    return Omission(path=finding.path, reason=f'"{finding.title}" (line {finding.start_line}) {why}')
