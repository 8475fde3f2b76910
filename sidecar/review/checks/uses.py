"""The findings for uses that the code graph shows to be broken."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby

from sidecar.grounding.ground import finding_at, reference_at
from sidecar.index import BytePosition, Comparison, Declaration, Fault, Index, Removed
from sidecar.report import Finding, Fix, OtherUse, Reference
from sidecar.review.checks.wording import Words, words_for
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, span_of_lines


def findings_for(faults: list[Fault], path: str, snapshot: Snapshot, index: Index) -> Iterator[Finding]:
    """One finding a line, since a finding's id rests on its line. It stands at the line's first error."""
    if not faults:
        return
    text = snapshot.read(path)
    view = index.view(snapshot)

    @cache
    def related(place: Declaration, note: str) -> Reference:
        return reference_at(place.path, snapshot.read(place.path), place.line, place.line, note)

    for same_line in _by_line(faults, path):
        fault, words = same_line[0]
        span, fix = _with_fix([fault for fault, _ in same_line], text) or (_span_of(fault.position, text), None)
        yield finding_at(
            view,
            path,
            text,
            span,
            category="bug",
            severity="warning" if words.doubtful else "error",
            title=words.title,
            message=" ".join(dict.fromkeys(other.message for _, other in same_line)),
            related=(related(words.related, words.note),) if words.related else (),
            fix=fix,
            origin="check",
            verified=not words.doubtful,
        )


def still_broken(comparison: Comparison, path: str, earlier: Sequence[Finding]) -> list[Finding]:
    """Those earlier findings of a file for which the comparison has a fault with the same line and title."""

    def confirmed(faults: Iterable[Fault]) -> list[Finding]:
        titles = {(fault.position.line, words_for(fault, path).title) for fault in faults}
        return [finding for finding in earlier if (finding.start_line, finding.title) in titles]

    def is_mended(finding: Finding) -> bool:
        """Whether it was about a plain name, which is now defined. Other titles start with a noun, as for a setting."""
        name = re.split(r"[^\w$]", finding.quote)[0]
        place = finding.start_line, len(finding.before.encode(errors="replace"))
        return finding.title.startswith(f"`{name}`") and comparison.resolves(path, name, *place)

    in_code = confirmed(comparison.faults_at(path, {finding.start_line for finding in earlier}))
    # The frameworks' rules are slow, so they are asked only about the findings that the code leaves open.
    settled = {finding.id for finding in in_code}
    open_lines = {finding.start_line for finding in earlier if finding.id not in settled and not is_mended(finding)}
    return in_code + (confirmed(comparison.dangling_at(path, open_lines)) if open_lines else [])


def _by_line(faults: list[Fault], path: str) -> Iterator[list[tuple[Fault, Words]]]:
    for _, same_line in groupby(sorted(faults, key=lambda fault: fault.position), lambda fault: fault.position.line):
        worded = [(fault, words_for(fault, path)) for fault in same_line]
        # A line's warnings count only if it has no error.
        yield [(fault, words) for fault, words in worded if not words.doubtful] or worded


def _with_fix(same_line: list[Fault], text: str) -> tuple[Span, Fix] | None:
    """The stretch of a line from its first renamed name to its last, and what mends it.

    A line that would keep another fault has no fix, since its one finding would then count as fixed.
    """
    renamed: dict[BytePosition, str] = {}
    for fault in same_line:
        if isinstance(fault, Removed) and fault.renaming:
            renamed |= dict.fromkeys([fault.position, *fault.renaming.followers], fault.renaming.replacement)
    if same_line[0].position not in renamed or not _is_mended(same_line, renamed):
        return None
    line = same_line[0].position.line
    here = [(_span_of(position, text), name) for position, name in sorted(renamed.items()) if position.line == line]
    elsewhere = (_other_use(position, name, text) for position, name in renamed.items() if position.line != line)
    start = end = here[0][0].start
    replacement = ""
    for span, name in here:
        replacement += text[end : span.start] + name
        end = span.end
    return Span(start, end), Fix(replacement=replacement, other_uses=tuple(dict.fromkeys(elsewhere)) or None)


def _is_mended(same_line: list[Fault], renamed: Collection[BytePosition]) -> bool:
    """Whether renaming leaves no fault on the line. The members of a renamed type come back with it."""
    restored = {fault.name for fault in same_line if fault.position in renamed}
    for fault in same_line:
        if fault.position not in renamed and not (isinstance(fault, Removed) and fault.owner in restored):
            return False
        restored.add(fault.name)
    return True


def _other_use(position: BytePosition, replacement: str, text: str) -> OtherUse:
    span, line = _span_of(position, text), span_of_lines(text, position.line, position.line)
    before, quote, after = text[line.start : span.start], text[span.start : span.end], text[span.end : line.end]
    return OtherUse(before=before, quote=quote, after=after, replacement=replacement)


def _span_of(position: BytePosition, text: str) -> Span:
    """The span of a use in its file's text, without the quotes around the name of a module."""
    line = span_of_lines(text, position.line, position.line)
    data = text[line.start : line.end].encode(errors="replace")
    start = line.start + len(data[: position.column].decode(errors="ignore"))
    end = line.start + len(data[: position.column + position.length].decode(errors="ignore"))
    if end - start > 2 and text[start] == text[end - 1] and text[start] in "'\"":
        start, end = start + 1, end - 1
    return Span(start, end) if start < end else line
