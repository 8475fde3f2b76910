"""Which code runs a definition by way of a template or a query, for the search for entry points.

A template is not run by itself, so a use in one stands for the lines of code that render it.
"""

from collections.abc import Iterable, Iterator

from sidecar.index.facts.unit import FILE, FUNCTIONS
from sidecar.index.graph.files import Files
from sidecar.index.graph.links import Edge
from sidecar.index.graph.values import Ref
from sidecar.index.graph.wiring.answers import Wiring
from sidecar.index.graph.wiring.meanings import Fit, Meaning
from sidecar.index.graph.wiring.rules import USES, Kind, Sighting
from sidecar.index.graph.wiring.text import words_of

# These definitions have uses that the graph does not link to any symbol.
_DEFINED_BY_RULES = (Kind.COLUMN, Kind.FIELD, Kind.SETTING)


class WiredReach:
    """Every edge that it gives is one to follow, and is marked as sure."""

    def __init__(self, files: Files, wiring: Wiring) -> None:
        self._files = files
        self._wiring = wiring
        self._finder = wiring.finder

    def to_symbol(self, ref: Ref) -> list[Edge]:
        """The lines of code that run a symbol through a template or a query."""
        uses = self._wiring.uses_of_symbols([ref])
        return self._lines_running(use for use, meaning, _ in uses if _is_worth_following(use, meaning))

    def to_lines(self, path: str, lines: Iterable[int]) -> list[Edge]:
        """The lines of code that render this file, or use a column, a field or a setting that these lines define."""
        wanted = set(lines)
        if not wanted:
            return []
        definitions = (definition for kind in _DEFINED_BY_RULES for definition in self._finder.defined_in(path, kind))
        uses = [use for definition in definitions if definition.line in wanted for use in self._reads_of(definition)]
        return self._lines_running([*uses, *self._renderings_of(path)])

    def _reads_of(self, definition: Sighting) -> Iterator[Sighting]:
        meanings = self._wiring.meanings
        for kind in USES[definition.kind]:
            for use in self._finder.named(kind, definition.family, {definition.name}):
                meaning = meanings.of(use)
                is_meant = any(meant.sighting == definition for meant in meaning.definitions)
                if is_meant and _is_worth_following(use, meaning) and not meanings.is_settled(use):
                    yield use

    def _renderings_of(self, path: str) -> list[Sighting]:
        """The places that name a file as a template: code that renders it, and templates that include or extend it."""
        templates = self._finder.defined_in(path, Kind.TEMPLATE)
        return [
            use for template in templates for use in self._finder.named(Kind.TEMPLATE, template.family, {template.name})
        ]

    def _lines_running(self, uses: Iterable[Sighting]) -> list[Edge]:
        edges, pending, seen_templates = [], list(uses), set[str]()
        for use in pending:
            if not self._finder.defined_in(use.path, Kind.TEMPLATE):
                edge = self._wiring.edge_of(use, is_sure=True)
                edges.append(edge._replace(within=self._user_of(edge)))
            elif use.path not in seen_templates:
                seen_templates.add(use.path)
                pending += self._renderings_of(use.path)
        return edges

    def _user_of(self, edge: Edge) -> int:
        """A declaration in a class, such as a form's list of fields, takes effect wherever that class is used."""
        if edge.within == FILE:
            return FILE
        unit = self._files[edge.path].unit
        around = [number for number in unit.around(edge.within) if number != FILE]
        if any(unit.symbols[number].kind in FUNCTIONS for number in around):
            return edge.within
        return next((number for number in reversed(around) if unit.symbols[number].kind == "class"), edge.within)


def _is_worth_following(use: Sighting, meaning: Meaning) -> bool:
    """Whether the receiver points at the definition, or else the name is too particular to be another's."""
    if meaning.fit >= Fit.LIKELY:
        return True
    return len(meaning.definitions) == 1 and (meaning.fit is Fit.AKIN or len(words_of(use.name)) > 1)
