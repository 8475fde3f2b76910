"""The graph's answers, as every face shows them."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from sidecar.errors import Unreadable, UsageError
from sidecar.index.catalog import family_of, is_resolved
from sidecar.index.facts.unit import FUNCTIONS
from sidecar.index.graph.files import Files
from sidecar.index.graph.gaps import MAX_MENTIONS, Gaps, gaps_for
from sidecar.index.graph.links import Edge
from sidecar.index.graph.naming import Naming
from sidecar.index.graph.questions import IMPACT_DEPTH, IMPACT_SYMBOLS, Link, Questions
from sidecar.index.graph.routes.addresses import address_in
from sidecar.index.graph.routes.answers import Routes
from sidecar.index.graph.values import Ref
from sidecar.index.graph.wiring.answers import Wiring, joined
from sidecar.index.layout import role_of
from sidecar.index.search.grep import Grep
from sidecar.report import EntryPoints, GraphAnswer, GraphReference, GraphSymbol, Question
from sidecar.workspace.generated import is_generated
from sidecar.workspace.text import counted, split_lines

MAX_SYMBOL_CHARS = 500

_ANSWERS_KEPT = 4
_UNREAD_NAMED = 3
_PLACE = re.compile(r"(?P<path>.+?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?")
_GIVES_VALUE = re.compile(r"^[^(]*(?<![=!<>])=(?![=>])")
# A line with several kinds of use is listed as the first of these.
_KINDS = ("implements", "write", "call", "read", "request", "import")


class AnswerRow(NamedTuple):
    """One line of an answer. It `has_one_target` unless it is a guess that fits several symbols."""

    link: Link
    has_one_target: bool = True


class GraphAnswers:
    def __init__(
        self, files: Files, naming: Naming, questions: Questions, routes: Routes, wiring: Wiring, grep: Grep
    ) -> None:
        self._wiring = wiring
        self._routes = routes
        self._grep = grep
        self._files = files
        self._naming = naming
        self._questions = questions
        self.ask = lru_cache(_ANSWERS_KEPT)(self._ask)

    def find(self, symbol: str) -> list[Ref]:
        """The symbols for a name, `path:line`, `path:line:column` or a route. Raises `UsageError` if there are none."""
        if not symbol.strip() or len(symbol) > MAX_SYMBOL_CHARS:
            raise UsageError(f"A symbol has between 1 and {MAX_SYMBOL_CHARS} characters.", "symbol")
        if place := _PLACE.fullmatch(symbol.strip()):
            column = int(place["column"]) if place["column"] else None
            return self._placed(place["path"], int(place["line"]), column)
        if address := address_in(symbol):
            return self._routes.handlers(address)
        if not (found := self._naming.named(symbol)):
            raise UsageError(f"The graph has no definition of {symbol}. Search finds names like it.", "symbol")
        return sorted(found, key=lambda ref: self._is_aside(ref.path)) if len(found) > 1 else found

    def answer(self, question: Question, targets: Sequence[Ref], limit: int | None, offset: int = 0) -> GraphAnswer:
        """Answers a question about some symbols, with `limit` references from `offset` on."""
        if question == "impact":
            links, unfollowed = self._questions.impact(targets)
        else:
            links, unfollowed = self._links(question, targets), 0
        notes = [
            f"In {family}, names are matched but not resolved."
            for family in dict.fromkeys(family_of(ref.path) for ref in targets if not is_resolved(ref.path))
        ]
        if unfollowed:
            notes.append(
                f"The uses of {counted(unfollowed, 'more symbol')} were not followed. Impact goes {IMPACT_DEPTH} steps"
                f" deep, through {IMPACT_SYMBOLS} symbols at most. Ask for the impact of one of the last."
            )
        links += self._wired(question, targets, links)
        rows = self._by_line(links, targets, question)
        cited = {link.edge.place for link in links}
        reached = self._routes.reaching(self._lines_of(targets)) if question == "impact" else EntryPoints()
        gaps = Gaps() if question == "callees" else self._gaps(targets)
        if gaps.more_mentions:
            notes.append(f"More than {MAX_MENTIONS} lines outside code spell the name. The rest are left out.")
        return GraphAnswer(
            question=question,
            symbols=tuple(map(self.describe, targets)),
            references=tuple(self.cite(rows[offset:][:limit], outgoing=question == "callees")),
            total=len(rows),
            notes=(*notes, *reached.notes),
            entry_points=reached.entry_points,
            unread=gaps.unread,
            mentions=tuple(line for line in gaps.mentions if (line.path, line.start_line) not in cited),
        )

    def writes(self, targets: Sequence[Ref]) -> GraphAnswer:
        """Assignments and initialisers, with the definition itself if it gives a value."""
        uses = [*self._links("references", targets), *self._wiring.links(targets)]
        links = [link for link in uses if link.edge.kind == "write"]
        for ref in targets:
            if _GIVES_VALUE.search(self.describe(ref).excerpt):
                links.append(Link(self._questions.place(ref, "write"), ref))
        rows = self._by_line(links, targets, "references")
        return self.answer("references", targets, 0).but(references=tuple(self.cite(rows)), total=len(rows))

    def describe(self, ref: Ref) -> GraphSymbol:
        symbol = self._files.symbol(ref)
        code = self._files.source.excerpts(ref.path, [symbol.line])[symbol.line]
        name = self._naming.label(ref)
        place = {"path": ref.path, "start_line": symbol.line, "end_line": symbol.line}
        return GraphSymbol(**place, excerpt=code, name=name, kind=symbol.kind, note=f"{symbol.kind} {name}")

    def cite(self, rows: Sequence[AnswerRow], *, outgoing: bool = False) -> list[GraphReference]:
        """The rows as references, with their code. The note of an `outgoing` one says what it calls."""
        lines = _lines_by_file([row.link.edge.place for row in rows])
        excerpts = {path: self._files.source.excerpts(path, lines[path]) for path in lines}
        label = cache(self._naming.label)
        home = cache(lambda ref: f"{ref.path}:{self._files.symbol(ref).line}")

        def reference(link: Link, has_one_target: bool) -> GraphReference:
            edge = link.edge
            symbol = label(link.target) if has_one_target else self._files.symbol(link.target).name
            definition = home(link.target) if has_one_target else None
            if outgoing:
                note = f"calls {symbol} at {definition}" if definition else f"calls {symbol}"
            else:
                step = link.through or (link.target if link.depth > 1 else None)
                note = _note_on(edge, through=label(step) if step else "")
            return GraphReference(
                path=edge.path,
                start_line=edge.line,
                end_line=edge.line,
                note=note,
                excerpt=excerpts[edge.path][edge.line],
                certainty="resolved" if edge.sure else "name",
                kind=edge.kind,
                symbol=symbol,
                definition=definition,
                within=edge.inside,
                through=label(link.through) if link.through else None,
                depth=link.depth,
                test=edge.in_test,
            )

        return [reference(*row) for row in rows]

    def _ask(self, question: Question, symbol: str, limit: int | None = None, offset: int = 0) -> GraphAnswer:
        """Answers for the symbols of a name, and for what a framework gives that name, such as a setting."""
        try:
            targets = self.find(symbol)
        except UsageError as error:
            targets = []
            if not (wired := self._about_wired(question, symbol, has_symbol=False)):
                raise UsageError(f"{error}{self._where_unread(symbol)}", "symbol") from error
        else:
            if not (wired := self._about_wired(question, symbol, has_symbol=True)):
                return self.answer(question, targets, limit, offset)
        of_symbols = self.answer(question, targets, None)
        if not targets and question != "callees":
            of_symbols = of_symbols.but(mentions=self._gaps_in_any_language([wired.symbols[0].name]).mentions)
        if question == "impact":
            definitions = [(symbol.path, symbol.start_line) for symbol in (*wired.symbols, *of_symbols.symbols)]
            reached = self._routes.reaching(_lines_by_file(definitions))
            of_symbols = of_symbols.but(entry_points=reached.entry_points)
        whole = joined(wired, of_symbols)
        return whole.but(references=whole.references[offset:][:limit])

    def _about_wired(self, question: Question, symbol: str, *, has_symbol: bool) -> GraphAnswer | None:
        return self._wiring.about(question, symbol, has_symbol=has_symbol) if _is_name(symbol) else None

    def _wired(self, question: Question, targets: Sequence[Ref], links: Sequence[Link]) -> list[Link]:
        """The uses in templates and queries. An impact also has those of each symbol that it reaches."""
        if question in ("callees", "implementations"):
            return []
        depths = dict.fromkeys(targets, 1)
        for link in links if question == "impact" else ():
            if link.edge.sure and not link.edge.in_test and link.depth < IMPACT_DEPTH:
                depths.setdefault(Ref(link.edge.path, link.edge.within), link.depth + 1)
        found = [link._replace(depth=depths[link.target]) for link in self._wiring.links(depths)]
        if question == "callers":  # Most templates call a method without parentheses.
            return [link for link in found if self._files.symbol(link.target).kind in (*FUNCTIONS, "property")]
        return [link for link in found if link.edge.sure or link.depth == 1]

    def _lines_of(self, targets: Sequence[Ref]) -> dict[str, list[int]]:
        return _lines_by_file([(ref.path, self._files.symbol(ref).line) for ref in targets])

    def _gaps(self, targets: Sequence[Ref]) -> Gaps:
        names = {self._files.symbol(ref).name for ref in targets}
        return gaps_for(names, {family_of(ref.path) for ref in targets}, self._files, self._grep)

    def _gaps_in_any_language(self, names: Sequence[str]) -> Gaps:
        families = set(filter(None, map(family_of, self._files.snapshot.paths)))
        return gaps_for(names, families, self._files, self._grep)

    def _where_unread(self, symbol: str) -> str:
        """Sentences on the files that could not be read, in which a name that was not found may be defined."""
        if not _is_name(symbol):
            return ""
        unread = self._gaps_in_any_language(re.findall(r"\w+", symbol)[-1:]).unread
        return "".join(f" {file.path} holds it, but {file.reason}." for file in unread[:_UNREAD_NAMED])

    def _is_aside(self, path: str) -> bool:
        """Whether a file is anything but the project's hand-written source."""
        return bool(role_of(path)) or is_generated(path, "") or self._files.looks_generated(path)

    def _placed(self, spelled: str, line: int, column: int | None) -> list[Ref]:
        """The definition on a line, or that of the name at a column of it."""
        try:
            path = self._files.snapshot.resolve(spelled)
            lines = split_lines(self._files.snapshot.read(path))
        except Unreadable as error:
            raise UsageError(str(error), "symbol") from error
        if not family_of(path) or not self._files[path].readable:
            raise UsageError(f"{path} is not code that Sidecar can read.", "symbol")
        if not 1 <= line <= len(lines):
            raise UsageError(f"{path} has {counted(len(lines), 'line')}.", "symbol")
        if column is not None:
            before = lines[line - 1][: max(column - 1, 0)]
            found = self._naming.at(path, line, len(before.encode(errors="replace")))
            missing = f"Put the cursor on a name that the project defines. There is none at {path}:{line}:{column}."
        else:
            found, missing = self._naming.on_line(path, line), f"Nothing is defined at {path}:{line}."
        if not found:
            raise UsageError(missing, "symbol")
        return found

    def _links(self, question: Question, targets: Sequence[Ref]) -> list[Link]:
        ask = {
            "references": self._questions.uses,
            "callers": self._questions.callers,
            "callees": self._questions.callees,
            "implementations": self._questions.implementations,
        }[question]
        return [link for target in targets for link in ask(target)]

    def _by_line(self, links: list[Link], targets: Sequence[Ref], question: Question) -> list[AnswerRow]:
        """One row for each line and symbol, resolved ones first. A guess that fits several symbols is given once."""
        order, is_aside = {ref: at for at, ref in enumerate(targets)}, cache(self._is_aside)

        def rank(link: Link) -> tuple[object, ...]:
            edge = link.edge
            if question == "callees":  # They stay in the order of their lines.
                return (not edge.sure,)
            group = not edge.sure, link.depth, edge.in_test, is_aside(edge.path)
            target = order.get(link.target, 0) if edge.sure else 0
            return *group, target, edge.path, edge.line, bool(link.through), _KINDS.index(edge.kind)

        rows: dict[object, AnswerRow] = {}
        for link in sorted(links, key=rank):
            edge = link.edge
            if edge.sure:
                rows.setdefault((edge.path, edge.line, link.target), AnswerRow(link))
            elif (edge.path, edge.line, link.target) not in rows:
                key = edge.path, edge.line, edge.column if question == "callees" else 0
                first = rows.get(key, AnswerRow(link))
                rows[key] = AnswerRow(first.link, first.has_one_target and first.link.target == link.target)
        return list(rows.values())


def _is_name(symbol: str) -> bool:
    """Whether a symbol is given by a name, rather than by a place or a route."""
    if not symbol.strip() or len(symbol) > MAX_SYMBOL_CHARS:
        return False
    return not _PLACE.fullmatch(symbol.strip()) and not address_in(symbol)


def _note_on(edge: Edge, through: str) -> str:
    """Says where a use lies, and which other symbol leads from it to the one that was asked about."""
    words = []
    if edge.inside:
        words.append(edge.inside if edge.kind == "implements" else f"in {edge.inside}")
    if through:
        words.append(f"through {through}")
    return ", ".join(words)


def _lines_by_file(places: Sequence[tuple[str, int]]) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    for path, line in places:
        lines.setdefault(path, []).append(line)
    return lines
