"""An excerpt cut into what is cached apart: each function, and all that lies outside them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sidecar.index import FUNCTIONS, Definition
from sidecar.review.scoping.excerpts import Excerpt, context_lines, lines_of, owners_of
from sidecar.tools.replay import digest
from sidecar.workspace.diff import Row


@dataclass(frozen=True)
class CacheUnit:
    """The rows of one function, or those outside all functions.

    `text` is all of its file that its review rests on. It has no line numbers, so it outlives an edit elsewhere.
    """

    rows: frozenset[Row]
    text: tuple[object, ...]


class FileUnits:
    """Cuts the excerpts of one file into units, by its definitions."""

    def __init__(self, definitions: Sequence[Definition], lines: Sequence[str]) -> None:
        self._definitions, self._lines = definitions, lines
        owners = owners_of(definitions, lines)
        self._owners = [owner if owner and owner.kind in FUNCTIONS else None for owner in owners]
        # Imports, constants and fields can change what any function means.
        self._outside_functions = digest(
            [line for number, line in enumerate(lines, 1) if line.strip() and not self._owners[number]]
        )

    def units(self, excerpt: Excerpt) -> list[CacheUnit]:
        groups = defaultdict[Definition | None, list[Row]](list)
        for row in excerpt.rows:
            if row.mark == "-":
                groups[self._owners[excerpt.stand_ins[row.line]]].append(row)
            elif row.line in excerpt.lines:
                groups[self._owners[row.line]].append(row)
        return [CacheUnit(frozenset(rows), self._text(owner, rows)) for owner, rows in groups.items()]

    def narrowed(self, excerpt: Excerpt, units: Sequence[CacheUnit]) -> Excerpt:
        """The excerpt with only these of its units under review."""
        own = {row for unit in units for row in unit.rows}
        lines = frozenset(row.line for row in own if row.mark != "-")
        if lines == excerpt.lines and all(row in own for row in excerpt.rows if row.mark == "-"):
            return excerpt
        visible = context_lines({row.line for row in own}, self._definitions, self._lines)
        return replace(
            excerpt,
            about=f"{excerpt.about}; the rest of it was reviewed before",
            rows=tuple(row for row in excerpt.rows if row in own or (row.mark != "-" and row.line in visible)),
            lines=lines,
            asked=excerpt.asked & lines,
            cut=excerpt.cut & lines,
            definitions=tuple(
                definition for definition in excerpt.definitions if not lines.isdisjoint(lines_of(definition))
            ),
            entire=False,
            partial=True,
        )

    def _text(self, owner: Definition | None, rows: list[Row]) -> tuple[object, ...]:
        body = owner and (owner.qualified_name, digest(self._lines[owner.start_line - 1 : owner.end_line]))
        return self._outside_functions, body, tuple((row.mark, row.text) for row in rows if row.text.strip())
