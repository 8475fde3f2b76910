"""Questions on the graph, about a symbol or about the uncommitted change. All of it blocks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from sidecar.errors import UsageError
from sidecar.index import Graph, Ref
from sidecar.report import QUESTIONS, EntryPoint, GraphAnswer, GraphReference, Question, Reference
from sidecar.review.scoping.changes import Change, compare
from sidecar.review.scoping.scope import MAX_FILES, touched_on_disk
from sidecar.tools.tool import ToolContext
from sidecar.workspace.diff import LineMap, hunks
from sidecar.workspace.git import Repository
from sidecar.workspace.text import split_lines

Line = TypeVar("Line", bound=Reference)


class _Touched(NamedTuple):
    """What a change touches. The `removed` symbols are the old graph's, and `lines` are the new ones of each file."""

    changed: list[Ref]
    removed: list[Ref]
    lines: dict[str, list[int]]


def ask(context: ToolContext, question: Question, symbol: str | None, limit: int | None) -> GraphAnswer:
    """Answers a question about a symbol. An impact with no symbol is that of the uncommitted change."""
    if question not in QUESTIONS:
        raise UsageError(f"The question is one of {', '.join(QUESTIONS)}.", "question")
    if limit is not None and limit < 1:
        raise UsageError("The limit is 1 or more.", "limit")
    if symbol is None and question == "impact":
        answer = _impact_of_change(context)
        return answer.but(references=answer.references[:limit])
    with context.view.graph(context.stopped) as graph:
        return graph.ask(question, symbol or "", limit)


def _impact_of_change(context: ToolContext) -> GraphAnswer:
    """The impact of all that differs from the last commit. What was removed has its users in that commit's graph."""
    new = context.snapshot
    with Repository(new.root) as repository:
        old, paths = touched_on_disk(new, repository, repository.find("HEAD"))
        if len(paths) > MAX_FILES:
            raise UsageError(f"More than {MAX_FILES:,} files have changed. Name a symbol.", "symbol")
        changes = compare(old, new, paths).changes
        if not changes:
            return GraphAnswer(question="impact", symbols=(), references=(), total=0, notes=("Nothing has changed.",))
        with context.view.graph(context.stopped) as now, context.index.view(old).graph(context.stopped) as before:
            changed, removed, lines = _touched(changes, before, now)
            present, gone = now.answer("impact", changed, None), before.answer("impact", removed, None)
            # A handler that is written in place is no symbol, so the lines themselves are asked about too.
            reached = (*now.entry_points_reaching(lines).entry_points, *present.entry_points, *gone.entry_points)
    nearest: dict[str, EntryPoint] = {}
    for entry in reached:
        nearest.setdefault(entry.title, entry)
    uses = (*_moved(gone.references, changes), *present.references)
    references = {(use.path, use.start_line, use.symbol): use for use in uses}
    return present.but(
        symbols=(*present.symbols, *(symbol.but(note=f"removed {symbol.note}") for symbol in gone.symbols)),
        references=tuple(sorted(references.values(), key=_surest_and_nearest)),
        total=len(references),
        notes=tuple(dict.fromkeys(present.notes + gone.notes)),
        entry_points=tuple(nearest.values()),
        unread=tuple(dict.fromkeys(present.unread + gone.unread)),
        mentions=tuple(dict.fromkeys((*_moved(gone.mentions, changes), *present.mentions))),
    )


def _touched(changes: list[Change], before: Graph, now: Graph) -> _Touched:
    touched = _Touched([], [], {})
    for change in changes:
        differences = hunks(split_lines(change.old_text), split_lines(change.new_text or ""))
        new_lines = touched.lines[change.path] = [line for hunk in differences for line in hunk.new]
        touched.changed.extend(now.around(change.path, new_lines))
        for ref in before.around(change.old_path or "", (line for hunk in differences for line in hunk.old)):
            if not (kept := now.counterparts(change.path, before, ref)):
                touched.removed.append(ref)
            elif set(kept).isdisjoint(touched.changed):
                touched.changed.extend(kept)
    return touched


def _surest_and_nearest(use: GraphReference) -> tuple[object, ...]:
    return use.certainty == "name", use.depth, use.test


def _moved(references: Iterable[Line], changes: list[Change]) -> Iterator[Line]:
    """Yields the references whose lines the change kept, where they now are."""
    files = {
        change.old_path: (change.path, LineMap(split_lines(change.old_text), split_lines(change.new_text or "")))
        for change in changes
    }
    for reference in references:
        if reference.path not in files:
            yield reference
            continue
        path, lines = files[reference.path]
        if line := lines.kept(reference.start_line):
            yield reference.but(path=path, start_line=line, end_line=line)
