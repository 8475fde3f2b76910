"""Results that a tool prints one to a line, as in `path:line: message`."""

import re

from sidecar.report import Severity
from sidecar.request import Diagnostic
from sidecar.workspace.text import split_lines

USUAL_LINE = re.compile(
    r"(?P<path>(?:[A-Za-z]:)?[^\s:][^:]*):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?:?\s+"
    r"(?:(?i:(?P<level>error|warning|note|info)):\s*)?(?P<message>\S.*)"
)

_SEVERITIES: dict[str, Severity] = {"warning": "warning", "note": "info", "info": "info"}


def read_lines(text: str, pattern: re.Pattern[str], continuation: re.Pattern[str] | None = None) -> list[Diagnostic]:
    """Reads a result from each line that fits `pattern`.

    The pattern has the groups `path`, `line` and `message`, and perhaps `column`, `level` and `code`.
    A line that follows a result and fits `continuation` adds its one group to the message.
    """
    diagnostics: list[Diagnostic] = []
    for line in map(str.rstrip, split_lines(text)):
        if found := pattern.fullmatch(line):
            fields = {name: value for name, value in found.groupdict().items() if value}
            severity = _SEVERITIES.get(fields.get("level", "").lower(), "error")
            place = fields["path"], int(fields["line"]), int(fields.get("column", 0))
            diagnostics.append(diagnostic_at(*place, fields["message"], fields.get("code", ""), severity))
        elif diagnostics and continuation and (more := continuation.fullmatch(line)):
            (detail,) = more.groups()
            diagnostics[-1] = diagnostics[-1].but(message=f"{diagnostics[-1].message}\n{' '.join(detail.split())}")
    return diagnostics


def diagnostic_at(
    path: str, line: int, column: int, message: str, code: str | None, severity: Severity = "error"
) -> Diagnostic:
    line = max(line, 1)
    return Diagnostic(
        path=path, start_line=line, end_line=line, column=column, message=message, code=code or "", severity=severity
    )
