"""The graph's answers, as every face shows them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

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
_PLACE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?")
_GIVES_VALUE = re.compile(r"^[^(]*(?<![=!<>])=(?![=>])")
_KINDS = ("implements", "write", "call", "read", "request", "import")  # what a line is listed as, if it has several


class Answers:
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
        """A name, `path:line`, `path:line:column` or a route. Raises `UsageError` if it names nothing."""
        if not symbol.strip() or len(symbol) > MAX_SYMBOL_CHARS:
            raise UsageError(f"A symbol has between 1 and {MAX_SYMBOL_CHARS} characters.", "symbol")
        if place := _PLACE.fullmatch(symbol.strip()):
            return self._placed(place[1], int(place[2]), place[3] and int(place[3]))
        if address := address_in(symbol):
            return self._routes.handlers(address)
        if not (found := self._naming.named(symbol)):
            raise UsageError(f"The project defines nothing named {symbol}. Search finds names like it.", "symbol")
        return sorted(found, key=lambda ref: self._is_aside(ref.path)) if len(found) > 1 else found

    def answer(self, question: Question, targets: Sequence[Ref], limit: int | None, offset: int = 0) -> GraphAnswer:
        links, unfollowed = (
            self._questions.impact(targets) if question == "impact" else (self._links(question, targets), 0)
        )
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
        cited = {link.edge[:2] for link in links}
        reached = self._routes.reaching(self._lines_of(targets)) if question == "impact" else EntryPoints()
        gaps = Gaps() if question == "callees" else self._gaps(targets)
        if gaps.more_mentions:
            notes.append(f"More than {MAX_MENTIONS} lines outside code spell the name. The rest are left out.")
        return GraphAnswer(
            question=question,
            symbols=tuple(map(self.describe, targets)),
            references=tuple(self.cite(rows[offset:][:limit], question == "callees")),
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

    def cite(self, rows: Sequence[tuple[Link, bool]], outgoing: bool = False) -> list[GraphReference]:
        """Each link comes with whether it is the only one on its line."""
        wanted = defaultdict(list)
        for link, _ in rows:
            wanted[link.edge.path].append(link.edge.line)
        excerpts = {path: self._files.source.excerpts(path, lines) for path, lines in wanted.items()}
        label = cache(self._naming.label)
        home = cache(lambda ref: f"{ref.path}:{self._files.symbol(ref).line}")

        def note(edge: Edge, target: Ref, through: Ref | None, depth: int, alone: bool) -> str:
            if outgoing:
                return (
                    f"calls {label(target)} at {home(target)}" if alone else f"calls {self._files.symbol(target).name}"
                )
            step = through or (target if depth > 1 else None)
            words = [
                edge.inside and f"{'' if edge.kind == 'implements' else 'in '}{edge.inside}",
                step and f"through {label(step)}",
            ]
            return ", ".join(filter(None, words))

        return [
            GraphReference(
                path=edge.path,
                start_line=edge.line,
                end_line=edge.line,
                note=note(edge, target, through, depth, alone),
                excerpt=excerpts[edge.path][edge.line],
                certainty="resolved" if edge.sure else "name",
                kind=edge.kind,
                symbol=label(target) if alone else self._files.symbol(target).name,
                definition=home(target) if alone else None,
                within=edge.inside,
                through=through and label(through),
                depth=depth,
                test=edge.in_test,
            )
            for (edge, target, through, depth), alone in rows
        ]

    def _ask(self, question: Question, symbol: str, limit: int | None = None, offset: int = 0) -> GraphAnswer:
        is_name = 0 < len(symbol.strip()) <= MAX_SYMBOL_CHARS and not (_PLACE.fullmatch(symbol) or address_in(symbol))
        try:
            targets = self.find(symbol)
        except UsageError as error:
            targets = []
            if not (wired := self._wiring.about(question, symbol, has_symbol=False) if is_name else None):
                raise UsageError(f"{error}{self._where_unread(symbol)}", "symbol") from error
        else:
            if not (wired := self._wiring.about(question, symbol, has_symbol=True) if is_name else None):
                return self.answer(question, targets, limit, offset)
        of_symbols = self.answer(question, targets, None)
        if not targets and question != "callees":
            families = set(filter(None, map(family_of, self._files.snapshot.paths)))
            gaps = gaps_for([wired.symbols[0].name], families, self._files, self._grep)
            of_symbols = of_symbols.but(mentions=gaps.mentions)
        if question == "impact":
            definitions = [(symbol.path, symbol.start_line) for symbol in (*wired.symbols, *of_symbols.symbols)]
            reached = self._routes.reaching(_lines_by_file(definitions))
            of_symbols = of_symbols.but(entry_points=reached.entry_points)
        whole = joined(wired, of_symbols)
        return whole.but(references=whole.references[offset:][:limit])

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

    def _where_unread(self, symbol: str) -> str:
        """A name that was not found may be defined in a file that could not be read."""
        if len(symbol) > MAX_SYMBOL_CHARS or _PLACE.fullmatch(symbol.strip()) or address_in(symbol):
            return ""
        families = set(filter(None, map(family_of, self._files.snapshot.paths)))
        unread = gaps_for(re.findall(r"\w+", symbol)[-1:], families, self._files, self._grep).unread
        return "".join(f" {file.path} holds it, but {file.reason}." for file in unread[:_UNREAD_NAMED])

    def _is_aside(self, path: str) -> bool:
        """Whether a file is anything but the project's hand-written source."""
        return bool(role_of(path)) or is_generated(path, "") or self._files.looks_generated(path)

    def _placed(self, spelled: str, line: int, column: int | str | None) -> list[Ref]:
        try:
            path = self._files.snapshot.resolve(spelled)
            lines = split_lines(self._files.snapshot.read(path))
        except Unreadable as error:
            raise UsageError(str(error), "symbol") from error
        if not family_of(path) or not self._files[path].readable:
            raise UsageError(f"{path} is not code that Sidecar can read.", "symbol")
        if not 1 <= line <= len(lines):
            raise UsageError(f"{path} has {counted(len(lines), 'line')}.", "symbol")
        if isinstance(column, int):
            found = self._naming.at(path, line, len(lines[line - 1][: max(column - 1, 0)].encode(errors="replace")))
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
        }
        return [link for target in targets for link in ask.get(question, self._questions.implementations)(target)]

    def _by_line(self, links: list[Link], targets: Sequence[Ref], question: Question) -> list[tuple[Link, bool]]:
        """One for each line and symbol, resolved ones first. A guess that fits several symbols is given once."""
        order, aside = {ref: at for at, ref in enumerate(targets)}, cache(self._is_aside)
        if question == "callees":
            links.sort(key=lambda link: not link.edge.sure)
        else:
            links.sort(
                key=lambda link: (
                    not link.edge.sure,
                    link.depth,
                    link.edge.in_test,
                    aside(link.edge.path),
                    order.get(link.target, 0) if link.edge.sure else 0,
                    link.edge[:2],
                    bool(link.through),
                    _KINDS.index(link.edge.kind),
                )
            )
        rows: dict[object, tuple[Link, bool]] = {}
        for link in links:
            edge = link.edge
            if edge.sure:
                rows.setdefault((edge.path, edge.line, link.target), (link, True))
            elif (edge.path, edge.line, link.target) not in rows:
                key = edge.path, edge.line, edge.column if question == "callees" else 0
                first, alone = rows.get(key, (link, True))
                rows[key] = first, alone and first.target == link.target
        return list(rows.values())


def _lines_by_file(places: Sequence[tuple[str, int]]) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    for path, line in places:
        lines.setdefault(path, []).append(line)
    return lines
