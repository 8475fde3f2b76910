"""A tool's new results as findings, and which of its earlier findings are mended."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from sidecar.errors import StoreError
from sidecar.findings.board import Board
from sidecar.findings.coverage import Covered
from sidecar.grounding.ground import finding_at
from sidecar.report import SEVERITIES, Finding
from sidecar.request import Diagnostic
from sidecar.review.running.new_results import ResultMatcher
from sidecar.review.running.session import RunSession, base_commit
from sidecar.review.running.tool_verdicts import ToolVerdict
from sidecar.runner.checkers.checker import ToolCommand
from sidecar.runner.checkers.codes import is_style
from sidecar.runner.projects import lies_in
from sidecar.workspace.text import Span, clip, counted, span_of_lines, split_lines

MAX_FINDINGS = 200

_MAX_TITLE_CHARS = 160
_MAX_MESSAGE_CHARS = 3_000
_QUOTED = re.compile(r"""(?<!\w)(["'])(?P<inside>[^`]+?)\1(?!\w)""")
_MARKUP = re.compile(r"[*<\\]|\b_|\]\(")
_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")


def findings_of(session: RunSession, diagnostics: Sequence[Diagnostic]) -> tuple[list[Finding], list[str]]:
    """One finding for each line, however many tools speak of it, and a note if there are too many."""
    by_line = defaultdict(list)
    for diagnostic in diagnostics:
        if placed := _in_readable_file(session, diagnostic):
            by_line[placed.path, placed.start_line].append(placed)
        else:
            session.gap(f"{diagnostic.source} newly fails, at no line that can be shown: {_title(diagnostic)}.")
    places = sorted(by_line, key=lambda place: (place[0] not in session.changed, place))
    findings = [_finding(session, by_line[place]) for place in places[:MAX_FINDINGS]]
    left = len(places) - len(findings)
    return findings, [f"The tools report new faults on {counted(left, 'more line')}."] if left else []


class EarlierToolFindings:
    """The tools' findings from earlier reviews.

    Their tools run again even if the change no longer calls for them, since undoing a change mends what it broke.
    """

    def __init__(self, session: RunSession) -> None:
        self._scope = scope = session.scope
        self._findings: dict[str, list[Finding]] = {}
        self.paths: set[str] = set()
        with suppress(StoreError):
            board = Board(session.job.store, scope.new.root)
            for path in board.paths():
                current = board.current(path, scope.new.text_or_none(path) or "")
                self._findings[path] = [finding for finding in current if finding.origin == "tool"]
        if scope.new is session.job.snapshot and not session.job.request.paths:
            self.paths = {path for path, findings in self._findings.items() if findings}

    def coverage(self, verdicts: Sequence[tuple[ToolCommand, ToolVerdict]], found: Sequence[Finding]) -> list[Covered]:
        """What this run replaces. A finding stays while its tool still reports it, or gave no verdict."""
        said = {
            (diagnostic.path, diagnostic.start_line, _title(diagnostic))
            for _, verdict in verdicts
            for diagnostic in verdict.diagnostics
        }
        renewed = {(finding.path, finding.start_line) for finding in found}
        coverage = []
        for path in sorted({*self._findings, *(finding.path for finding in found)}):
            heard = {check.name for check, verdict in verdicts if _vouches_for(check, verdict, path)}
            upheld = frozenset(
                finding.id
                for finding in self._findings.get(path, ())
                if (path, finding.start_line) not in renewed
                and ((path, finding.start_line, finding.title) in said or not _is_from(finding, heard))
            )
            coverage.append(Covered("tool", path, base=base_commit(self._scope), upheld=upheld))
        return coverage


def _vouches_for(check: ToolCommand, verdict: ToolVerdict, path: str) -> bool:
    has_looked = path in check.files if check.files else lies_in(path, check.folder)
    return has_looked and not (verdict.obstacle or verdict.failure or verdict.gave_up)


def _is_from(finding: Finding, tools: set[str]) -> bool:
    return any(finding.message.startswith((f"{tool}: ", f"{tool} (")) for tool in tools)


def _in_readable_file(session: RunSession, diagnostic: Diagnostic) -> Diagnostic | None:
    """A result at a line that can be shown. One that names no line of the workspace moves to the first changed line."""
    new = session.scope.new
    if new.exists(diagnostic.path) and (lines := split_lines(new.text_or_none(diagnostic.path) or "")):
        return diagnostic.but(start_line=min(diagnostic.start_line, len(lines)))
    where = f"\nAt {diagnostic.path}:{diagnostic.start_line}" if diagnostic.path else ""
    matcher = ResultMatcher(session.scope)
    named_first = sorted(session.scope.changes, key=lambda change: change.path not in diagnostic.message)
    for change in named_first:
        lines = split_lines(change.new_text or "")
        if lines and (hunks := matcher.lines_of(change.path).hunks):
            line = min(hunks[0].new.start, len(lines))
            return diagnostic.but(path=change.path, start_line=line, column=0, message=diagnostic.message + where)
    return None


def _finding(session: RunSession, said: list[Diagnostic]) -> Finding:
    said.sort(key=lambda diagnostic: (is_style(diagnostic), SEVERITIES.index(diagnostic.severity)))
    first, new = said[0], session.scope.new
    text = new.read(first.path)
    return finding_at(
        session.job.index.view(new),
        first.path,
        text,
        _span(text, first),
        category="convention" if is_style(first) else "bug",
        severity="warning" if is_style(first) else first.severity,
        title=_title(first),
        message=clip("\n\n".join(dict.fromkeys(map(_paragraph, said))), _MAX_MESSAGE_CHARS),
        origin="tool",
        verified=True,
    )


def _span(text: str, diagnostic: Diagnostic) -> Span:
    """The name at the tool's column, or else the line without its indent."""
    line = span_of_lines(text, diagnostic.start_line, diagnostic.start_line)
    code = text[line.start : line.end]
    # Tools count columns in bytes, in characters or in UTF-16, which agree only in ASCII.
    if diagnostic.column and code.isascii() and (name := _NAME.match(code, diagnostic.column - 1)):
        return Span(line.start + name.start(), line.start + name.end())
    return Span(line.end - len(code.lstrip()), line.end) if code.strip() else line


def _title(diagnostic: Diagnostic) -> str:
    return clip(diagnostic.message.partition("\n")[0].strip(), _MAX_TITLE_CHARS)


def _paragraph(diagnostic: Diagnostic) -> str:
    """One result as Markdown, in which the tool's details, and names that look like markup, are set as code."""
    label = f"{diagnostic.source} ({diagnostic.code})" if diagnostic.code else diagnostic.source
    first, *rest = diagnostic.message.split("\n")
    first = _QUOTED.sub(_as_code, first)
    details = "".join(f"\n    {line}" for line in rest)
    return f"{label}: {first}" + (f"\n{details}" if details else "")


def _as_code(quoted: re.Match[str]) -> str:
    return f"`{quoted['inside']}`" if _MARKUP.search(quoted["inside"]) else quoted[0]
