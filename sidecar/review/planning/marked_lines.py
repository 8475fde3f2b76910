"""Lines of any file as a brief shows them: if the change touches them, with its marks and the lines that it removed."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from sidecar.review.scoping.scope import Scope
from sidecar.workspace.diff import Row, rows
from sidecar.workspace.text import clip, split_lines

_LINE_CHARS = 200
_MAX_HUNK_ROWS = 40


def marked(scope: Scope, path: str, numbers: Iterable[int], *, whole_hunks: bool = False) -> list[Row]:
    """These lines, and those that were removed from among them. With `whole_hunks`, a short hunk is never cut."""
    wanted = set(numbers)
    shown: list[Row] = []
    for run in _runs(_rows_of(scope, path)):
        removed = [row for row in run if row.mark == "-"]
        standing = [row for row in run if row.mark != "-" and row.line in wanted]
        is_touched = bool(standing) or {run[0].line - 1, run[0].line} <= wanted
        if whole_hunks and run[0].mark != " " and len(run) <= _MAX_HUNK_ROWS:
            shown += run if is_touched or run[0].line - 1 in wanted else []
        elif is_touched:
            shown += (removed[:_MAX_HUNK_ROWS] if run[0].line in wanted else []) + standing
    return [row._replace(text=clip(row.text, _LINE_CHARS)) for row in shown]


def _runs(every: Sequence[Row]) -> list[list[Row]]:
    """The hunks, and the stretches between them."""
    return [list(run) for _, run in groupby(every, lambda row: row.mark == " ")]


def _rows_of(scope: Scope, path: str) -> list[Row]:
    new = scope.new.text_or_none(path) or ""
    change = next((change for change in scope.changes if change.path == path), None)
    return _diff(change.old_text if change and not scope.whole else new, new)


@lru_cache(16)
def _diff(old: str, new: str) -> list[Row]:
    return rows(split_lines(old), split_lines(new))
