"""A syntax error."""

from typing import NamedTuple


class SyntaxFault(NamedTuple):
    """Lines count from 1. An error that is not `certain` may be syntax that is newer than the grammar."""

    line: int
    message: str
    certain: bool = True
