"""The `sidecar: ignore` comment, which silences a finding for everyone who has the file."""

import re

from sidecar.report import Finding

_IGNORE = re.compile(r"\bsidecar:\s*ignore\b", re.IGNORECASE)
_OPENER = r"""\#|//|/\*|\(\*|\{-|<!--|--|;|%|^\s*(?:\*|!|'|"|rem)\s"""
_COMMENT = re.compile(_OPENER, re.IGNORECASE)
_ONLY_COMMENT = re.compile(rf"[\s{{]*(?:{_OPENER})", re.IGNORECASE)


def ignored(finding: Finding, text: str) -> bool:
    """Whether the comment is on the finding's lines in `text`, or alone on the line above them."""
    lines = text.split("\n", finding.end_line)[: finding.end_line]
    above, own = lines[: finding.start_line - 1][-1:], lines[finding.start_line - 1 :]
    return any(map(_says_ignore, [*filter(_ONLY_COMMENT.match, above), *own]))


def _says_ignore(line: str) -> bool:
    found = _IGNORE.search(line)
    return bool(found and _COMMENT.search(line, 0, found.start()))
