"""The comment above a definition, which in most languages is where its contract is written."""

import re
from collections.abc import Sequence

_COMMENT = re.compile(r"\s*(?://|/\*|\*(?:\s|/|$)|#(?:\s|$)|--\s)")
# Decorators and attributes, which some grammars count as part of the definition and some do not.
_ATTRIBUTE = re.compile(r"\s*(?:@\w|#\[|\[[A-Z])")


def comment_above(lines: Sequence[str], line: int) -> range:
    """The numbers of the lines from the comment's first to the one before `line`. It is empty if there is none."""
    first = line
    for number in range(min(line - 1, len(lines)), 0, -1):
        if _COMMENT.match(lines[number - 1]):
            first = number
        elif not _ATTRIBUTE.match(lines[number - 1]):
            break
    return range(first, line)
