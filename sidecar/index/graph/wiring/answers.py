"""The uses that frameworks add to a symbol's, and the answers about what has no symbol, such as a variable."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sidecar.index.facts.unit import FILE, FUNCTIONS
from sidecar.index.graph.links import Edge
from sidecar.index.graph.naming import Naming
from sidecar.index.graph.questions import Link
from sidecar.index.graph.resolver import Resolver
from sidecar.index.graph.values import Ref
from sidecar.index.graph.wiring.finder import Finder, families_of
from sidecar.index.graph.wiring.meanings import Fit, Meaning, Meanings, defined_by
from sidecar.index.graph.wiring.rules import DEFINE, USES, Kind, Sighting
from sidecar.index.graph.wiring.text import type_name, words_of
from sidecar.index.layout import role_of
from sidecar.index.search.grep import Grep
from sidecar.report import GraphAnswer, GraphReference, GraphSymbol, Question
from sidecar.workspace.text import clip

_LINE_CHARS = 400
_CONSTANT = re.compile(r"[A-Z][A-Z0-9_]+")
_ACCESS = re.compile(r"^(?:\$|(?:(?:process|import\.meta)\.env|settings|config|env)\.(?=[A-Z]))")
_SECRETS_UNREAD = "Secret files, such as .env, are never read. One of them may set it too."


class SymbolUse(NamedTuple):
    """A use in a template or a query, its meaning, and one symbol that it may mean."""

    use: Sighting
    meaning: Meaning
    target: Ref


class _Named(NamedTuple):
    symbol: GraphSymbol
    references: list[GraphReference]


class Wiring:
    def __init__(self, resolver: Resolver, naming: Naming, grep: Grep) -> None:
        self._files = resolver.files
        self._naming = naming
        self.finder = Finder(resolver.files, grep)
        self.meanings = Meanings(resolver, naming, self.finder)

    def links(self, targets: Iterable[Ref]) -> list[Link]:
        """The uses of these symbols in templates and queries."""
        uses = self.uses_of_symbols(targets)
        return [Link(self.edge_of(use, meaning.fit is Fit.CERTAIN), ref) for use, meaning, ref in uses]

    def uses_of_symbols(self, targets: Iterable[Ref]) -> Iterator[SymbolUse]:
        """The uses in templates and queries that may mean one of these symbols."""
        wanted, names = set(targets), defaultdict[tuple[Kind, str], set[str]](set)
        for ref in wanted:
            for kind in self.kinds_of_use(ref):
                names[kind, self._files[ref.path].family].add(self._files.symbol(ref).name)
        for (kind, family), spelled in names.items():
            for use in self.finder.named(kind, family, spelled):
                meaning = self.meanings.of(use)
                refs = dict.fromkeys(found.ref for found in meaning.definitions if found.ref and found.ref in wanted)
                yield from (SymbolUse(use, meaning, ref) for ref in refs)

    def kinds_of_use(self, ref: Ref) -> Iterator[Kind]:
        """The kinds of use that may mean a symbol. Props are not among them, since the graph itself links those."""
        symbol = self._files.symbol(ref)
        if not symbol.name:
            return
        yield Kind.LOCAL
        if symbol.parent != FILE:
            yield Kind.MEMBER
        if symbol.kind in FUNCTIONS:
            yield Kind.FUNCTION
        elif any(field.line == symbol.line for field in self.finder.defined_in(ref.path, Kind.FIELD)):
            yield Kind.QUERY

    def about(self, question: Question, spelling: str, *, has_symbol: bool) -> GraphAnswer | None:
        """Answers about a variable, a setting, a template, a route's name, a column or a prop, if one is so named.

        Beside a symbol of the name, only what is cheap to find is sought.
        """
        name = _ACCESS.sub("", spelling.strip().strip("`"))
        kinds = [Kind.SETTING, Kind.VARIABLE] if _CONSTANT.fullmatch(name) or not has_symbol else []
        kinds += [Kind.COLUMN] if has_symbol else [Kind.TEMPLATE, Kind.ROUTE, Kind.COLUMN, Kind.PROP]
        named = [found for kind in kinds for family in families_of(kind) if (found := self._named(kind, family, name))]
        if not named:
            return None
        symbols = [found.symbol for found in named]
        rows = [row for found in named for row in found.references]
        if question in ("callees", "implementations"):
            rows = []
        elif question != "references":
            rows = [row for row in rows if row.kind != "write"]
        rows.sort(key=lambda row: (row.certainty == "name", row.test))
        is_variable = any(symbol.kind == Kind.VARIABLE.value for symbol in symbols)
        snapshot = self._files.snapshot
        notes = (_SECRETS_UNREAD,) if is_variable and any(map(snapshot.policy.is_secret, snapshot.tree.entries)) else ()
        return GraphAnswer(
            question=question, symbols=tuple(symbols), references=tuple(rows), total=len(rows), notes=notes
        )

    def settings_with(self, words: Sequence[str]) -> list[str]:
        """The settings and variables whose names hold all these words, shortest first."""
        pattern = [re.escape(max(words, key=len))]
        names = {
            sighting.name
            for kind in (Kind.SETTING, Kind.VARIABLE)
            for family in families_of(kind)
            for defining in (False, True)
            for sighting in self.finder.holding(kind, family, pattern, defining=defining)
        }
        return sorted((name for name in names if set(words) <= set(words_of(name))), key=lambda name: (len(name), name))

    def _named(self, kind: Kind, family: str, name: str) -> _Named | None:
        """What has this name in one kind and family, with one reference for each line that uses or sets it."""
        definitions = self._definitions(kind, family, name)
        names = {definition.name for definition in definitions} or {name}
        if kind in (Kind.SETTING, Kind.VARIABLE):
            places = [(sighting, True) for sighting in (*definitions, *self.finder.named(kind, family, names))]
        else:
            uses = [use for used in USES[kind] if definitions for use in self.finder.named(used, family, names)]
            meanings = [(use, self.meanings.of(use)) for use in uses if not self.meanings.is_settled(use)]
            places = [
                (use, meaning.fit is Fit.CERTAIN)
                for use, meaning in meanings
                if any(found.sighting in definitions for found in meaning.definitions)
            ]
        homes = definitions or [use for use, _ in places]
        if not homes:
            return None
        home = min(homes, key=lambda sighting: role_of(sighting.path) == "test")
        label = defined_by(home).label
        symbol = GraphSymbol(**self._place(home), name=label, kind=kind.value, note=f"{kind.value} {label}")
        rows = {(use.path, use.line): self._reference(use, sure, symbol) for use, sure in reversed(places)}
        return _Named(symbol, list(reversed(rows.values())))

    def _definitions(self, kind: Kind, family: str, name: str) -> list[Sighting]:
        """The definitions of a name. A template may be given by its path, and a column or a prop with its owner."""
        if kind is Kind.TEMPLATE:
            templates = self.finder.holding(kind, family, [], defining=True)
            return [template for template in templates if name in (template.name, template.path)]
        if kind in (Kind.SETTING, Kind.VARIABLE):
            return self.finder.definitions(kind, family, name)
        if kind is Kind.ROUTE:
            namespace, _, last = name.rpartition(":")
            routes = self.finder.definitions(kind, family, last) if last else []
            return [route for route in routes if namespace in ("", route.owner)]
        *owner, last = re.split(r"[.#]|::", name)
        found = self.finder.definitions(kind, family, last) if last.isidentifier() else []
        labels = {f"{spelled}.{last}" for step in owner[-1:] for spelled in (step, type_name(step))}
        return [definition for definition in found if not owner or defined_by(definition).label in labels]

    def edge_of(self, use: Sighting, is_sure: bool) -> Edge:
        """A use as the graph gives its own."""
        file, text = self._files[use.path], self.finder.text(use.path)
        around = self._naming.around(use.path, [use.line]) if file.family else []
        length = len(text.whole[use.start : use.end].encode(errors="replace"))
        kind = "write" if use.access == DEFINE else use.access
        surroundings = file.surroundings(around[0].number if around else FILE)
        return Edge(use.path, use.line, text.column_at(use.start), length, kind, is_sure, *surroundings)

    def _reference(self, use: Sighting, sure: bool, symbol: GraphSymbol) -> GraphReference:
        edge = self.edge_of(use, sure)
        inside = "" if edge.inside == use.name else edge.inside
        is_setting = use.kind in (Kind.SETTING, Kind.VARIABLE)
        verb = "sets" if edge.kind == "write" else "reads"
        action = f"{verb} the {symbol.kind}" if is_setting else ""
        return GraphReference(
            **self._place(use),
            note=", ".join(filter(None, [action, inside and f"in {inside}"])),
            certainty="resolved" if sure else "name",
            kind=edge.kind,
            symbol=symbol.name,
            definition=f"{symbol.path}:{symbol.start_line}",
            within=inside,
            test=edge.in_test,
        )

    def _place(self, sighting: Sighting) -> dict[str, Any]:
        line = self.finder.text(sighting.path).whole.split("\n", sighting.line)[sighting.line - 1]
        return {
            "path": sighting.path,
            "start_line": sighting.line,
            "end_line": sighting.line,
            "excerpt": clip(line, _LINE_CHARS),
        }


def joined(first: GraphAnswer, second: GraphAnswer) -> GraphAnswer:
    """Both answers as one, with each line once, and without the mentions that are now references."""
    rows = {(row.path, row.start_line) for row in first.references}
    references = [*first.references, *(row for row in second.references if (row.path, row.start_line) not in rows)]
    homes = {(symbol.path, symbol.start_line) for symbol in first.symbols}
    return second.but(
        symbols=(
            *first.symbols,
            *(symbol for symbol in second.symbols if (symbol.path, symbol.start_line) not in homes),
        ),
        references=tuple(sorted(references, key=lambda row: row.certainty == "name")),
        total=len(references),
        notes=first.notes + second.notes,
        mentions=tuple(line for line in second.mentions if (line.path, line.start_line) not in rows | homes),
    )
