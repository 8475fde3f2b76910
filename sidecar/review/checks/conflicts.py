"""Markers that a merge left in a file."""

import re
from collections import Counter
from collections.abc import Iterator

from sidecar.index import Index, language_of
from sidecar.workspace.text import Span

_MARKER = re.compile(r"^(?:<{7}|>{7}) [^<>\n].*", re.MULTILINE)
_FENCE = re.compile(r"^ *(?:```|~~~)", re.MULTILINE)


def conflicts(path: str, text: str, old_text: str, index: Index) -> Iterator[Span]:
    """The line that opens each conflict, or the line that closes it if that alone was left.

    Markers that were there before are examples if they are in a fenced block, or in code that parses.
    """
    markers = list(_MARKER.finditer(text))
    if not markers:
        return
    added = Counter(marker[0] for marker in markers) - Counter(_MARKER.findall(old_text))
    language = language_of(path)
    errors = index.syntax_errors(path, text) if language and language.code else None
    opened = False
    for marker in markers:
        opens = marker[0].startswith("<")
        quoted = len(_FENCE.findall(text, 0, marker.start())) % 2 == 1 if errors is None else not errors
        if (opens or not opened) and (marker[0] in added or not quoted):
            yield Span(*marker.span())
        opened = opens
