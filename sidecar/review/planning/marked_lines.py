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
        first = run[0]
        wanted_rows = [row for row in run if row.mark != "-" and row.line in wanted]
        follows_wanted_line = first.line - 1 in wanted
        is_short_hunk = first.mark != " " and len(run) <= _MAX_HUNK_ROWS
        if whole_hunks and is_short_hunk:
            if wanted_rows or follows_wanted_line:
                shown += run
            continue
        if first.line in wanted and (wanted_rows or follows_wanted_line):
            shown += [row for row in run if row.mark == "-"][:_MAX_HUNK_ROWS]
        shown += wanted_rows
    return [row._replace(text=clip(row.text, _LINE_CHARS)) for row in shown]


def _runs(all_rows: Sequence[Row]) -> list[list[Row]]:
    """The hunks, and the stretches between them."""
    return [list(run) for _, run in groupby(all_rows, lambda row: row.mark == " ")]


def _rows_of(scope: Scope, path: str) -> list[Row]:
    new = scope.new.text_or_none(path) or ""
    change = next((change for change in scope.changes if change.path == path), None)
    return _diff(change.old_text if change and not scope.whole else new, new)


@lru_cache(16)
def _diff(old: str, new: str) -> list[Row]:
    return rows(split_lines(old), split_lines(new))
