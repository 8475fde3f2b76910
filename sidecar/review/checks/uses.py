"""The findings for uses that the code graph shows to be broken."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import groupby

from sidecar.agents.grounding import finding_at, reference_at
from sidecar.index import Comparison, Fault, Index, Position, Removed
from sidecar.report import Finding, Fix, Reference
from sidecar.review.checks.wording import Words, words_for
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, span_of_lines


def findings_for(faults: list[Fault], path: str, snapshot: Snapshot, index: Index) -> Iterator[Finding]:
    """One finding a line, since a finding's id rests on its line. It stands at the line's first error."""
    if not faults:
        return
    text, view = snapshot.read(path), index.view(snapshot)

    @cache
    def related(words: Words) -> tuple[Reference, ...]:
        if not (place := words.related):
            return ()
        return (reference_at(place.path, snapshot.read(place.path), place.line, place.line, words.note),)

    for same_line in _by_line(faults, path):
        fault, words = same_line[0]
        yield finding_at(
            view,
            path,
            text,
            _span_of(fault.position, text),
            category="bug",
            severity="warning" if words.doubtful else "error",
            title=words.title,
            message=" ".join(dict.fromkeys(other.message for _, other in same_line)),
            related=related(words),
            fix=_fix([fault for fault, _ in same_line], text),
            origin="check",
            verified=not words.doubtful,
        )


def titles_at(comparison: Comparison, path: str, lines: Collection[int]) -> set[tuple[int, str]]:
    """The line and the title of each fault that stands on one of these lines."""
    return {(fault.position.line, words_for(fault, path).title) for fault in comparison.faults_at(path, lines)}


def _by_line(faults: list[Fault], path: str) -> Iterator[list[tuple[Fault, Words]]]:
    for _, same_line in groupby(sorted(faults, key=lambda fault: fault.position), lambda fault: fault.position.line):
        worded = [(fault, words_for(fault, path)) for fault in same_line]
        yield [pair for pair in worded if not pair[1].doubtful] or worded


def _fix(same_line: list[Fault], text: str) -> Fix | None:
    first = same_line[0]
    if not isinstance(first, Removed) or not first.renaming or first.renaming.followers:
        return None
    return Fix(replacement=first.renaming.replacement)


def _span_of(position: Position, text: str) -> Span:
    """Without the quotes around the name of a module."""
    line = span_of_lines(text, position.line, position.line)
    data = text[line.start : line.end].encode(errors="replace")
    start = line.start + len(data[: position.column].decode(errors="ignore"))
    end = line.start + len(data[: position.column + position.length].decode(errors="ignore"))
    if end - start > 2 and text[start] == text[end - 1] and text[start] in "'\"":
        start, end = start + 1, end - 1
    return Span(start, end) if start < end else line
