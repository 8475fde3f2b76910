"""Questions on the graph, about a symbol or about the uncommitted change. All of it blocks."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from sidecar.errors import UsageError
from sidecar.report import QUESTIONS, EntryPoint, GraphAnswer, Question, Reference
from sidecar.review.scoping.changes import Change, compare
from sidecar.review.scoping.scope import MAX_FILES, touched_on_disk
from sidecar.tools.tool import ToolContext
from sidecar.workspace.diff import LineMap, hunks
from sidecar.workspace.git import Repository
from sidecar.workspace.text import split_lines

Line = TypeVar("Line", bound=Reference)


def ask(context: ToolContext, question: Question, symbol: str | None, limit: int | None) -> GraphAnswer:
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
    """What the change removed has its users in the last commit's graph."""
    new = context.snapshot
    with Repository(new.root) as repository:
        old, paths = touched_on_disk(new, repository, repository.find("HEAD"))
        if len(paths) > MAX_FILES:
            raise UsageError(f"More than {MAX_FILES:,} files have changed. Name a symbol.", "symbol")
        changes = compare(old, new, paths).changes
        if not changes:
            return GraphAnswer(question="impact", symbols=(), references=(), total=0, notes=("Nothing has changed.",))
        with context.view.graph(context.stopped) as now, context.index.view(old).graph(context.stopped) as before:
            changed, removed, lines = [], [], {}
            for change in changes:
                found = hunks(split_lines(change.old_text), split_lines(change.new_text or ""))
                lines[change.path] = [line for hunk in found for line in hunk.new]
                changed += now.around(change.path, lines[change.path])
                for ref in before.around(change.old_path or "", (line for hunk in found for line in hunk.old)):
                    if kept := now.counterparts(change.path, before, ref):
                        changed += kept if set(kept).isdisjoint(changed) else []
                    else:
                        removed.append(ref)
            present, gone = now.answer("impact", changed, None), before.answer("impact", removed, None)
            # A handler that is written in place is no symbol, so the lines themselves are asked about too.
            reached = (*now.entry_points_reaching(lines).entry_points, *present.entry_points, *gone.entry_points)
    nearest: dict[str, EntryPoint] = {}
    for entry in reached:
        nearest.setdefault(entry.title, entry)
    references = {(one.path, one.start_line, one.symbol): one for one in _moved(gone.references, changes)}
    references |= {(one.path, one.start_line, one.symbol): one for one in present.references}
    return present.but(
        symbols=(*present.symbols, *(symbol.but(note=f"removed {symbol.note}") for symbol in gone.symbols)),
        references=tuple(sorted(references.values(), key=lambda one: (one.certainty == "name", one.depth, one.test))),
        total=len(references),
        notes=tuple(dict.fromkeys(present.notes + gone.notes)),
        entry_points=tuple(nearest.values()),
        unread=tuple(dict.fromkeys(present.unread + gone.unread)),
        mentions=tuple(dict.fromkeys((*_moved(gone.mentions, changes), *present.mentions))),
    )


def _moved(references: Iterable[Line], changes: list[Change]) -> Iterator[Line]:
    """Those whose lines the change kept, where they now are."""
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
