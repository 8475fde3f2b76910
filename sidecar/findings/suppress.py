"""The `sidecar: ignore` comment, which silences a finding for everyone who has the file."""

import re

from sidecar.report import Finding
from sidecar.workspace.text import text_of_lines

_IGNORE = re.compile(r"\bsidecar:\s*ignore\b", re.IGNORECASE)
# These open a comment in some language. The last few do so only at the start of a line.
_OPENER = r"""\#|//|/\*|\(\*|\{-|<!--|--|;|%|^\s*(?:\*|!|'|"|rem)\s"""
_COMMENT = re.compile(_OPENER, re.IGNORECASE)
_ONLY_COMMENT = re.compile(rf"[\s{{]*(?:{_OPENER})", re.IGNORECASE)


def ignored(finding: Finding, text: str) -> bool:
    """Whether the comment is on the finding's lines in `text`, or alone on the line above them."""
    above = text_of_lines(text, finding.start_line - 1, finding.start_line - 1)
    if _ONLY_COMMENT.match(above) and _says_ignore(above):
        return True
    return any(map(_says_ignore, text_of_lines(text, finding.start_line, finding.end_line).split("\n")))


def _says_ignore(line: str) -> bool:
    found = _IGNORE.search(line)
    return bool(found and _COMMENT.search(line, 0, found.start()))
