"""The `path:line` mentions in a summary: checking them, and finding those that passed."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sidecar.errors import Unreadable
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, split_lines

UNVERIFIED = " (unverified)"

# A path ends in a suffix, or in a name such as Makefile.
_PATH_END = r"(?:\.[A-Za-z]\w{0,15}|[A-Za-z]{0,20}file)"
# Web frameworks name routes `(group)/`, `(..)parent`, `[id]` and `[[...rest]]`. Other brackets are punctuation.
_ROUTE = r"\([\w.-]{1,60}\)(?=/) | \(\.{1,3}\) | (?:\[[\w.=-]{1,60}\] | \[\[[\w.=-]{1,60}\]\])(?=[./-])"
# The first line matches code blocks and web addresses, which have no `path` and are passed over. A path between
# backticks may hold spaces. `rest` is a column and the closing backtick.
_MENTION = re.compile(
    rf"""^[ ]*```(?s:.*?)(?:^[ ]*```|\Z) | \b[a-z]{{2,8}}://\S+
      | (?P<path> (?<=`)[\w./][^`\n:]{{0,300}}{_PATH_END}(?=:\d+(?:[-–]\d+)?`)
                | (?<![\w./@+$-])(?<!\w\[)(?:[\w./@+$-] | {_ROUTE}){{0,300}}{_PATH_END} )
        :(?P<first>\d{{1,9}})(?:[-–](?P<last>\d{{1,9}}))?(?!\w)
        (?P<rest>(?::\d+)?`?)(?P<mark>{re.escape(UNVERIFIED)})?""",
    re.VERBOSE | re.MULTILINE,
)

# A narrowing takes the files that a short name may mean, and keeps those that the model knew of.
Narrowing = Callable[[list[str]], list[str]]


class Citation(NamedTuple):
    """A mention of real lines. `span` is where it stands in the summary."""

    span: Span
    path: str
    start_line: int
    end_line: int


def citations(summary: str) -> Iterator[Citation]:
    """The mentions in a checked summary that name real lines. Faces link these and no others."""
    for found in _MENTION.finditer(summary):
        if found["path"] and not found["mark"]:
            first = int(found["first"])
            yield Citation(Span(found.start(), found.start("rest")), found["path"], first, int(found["last"] or first))


def check_summary(
    summary: str,
    snapshot: Snapshot | None,
    accept: Callable[[str, int, int], bool] = lambda *_: True,
    narrowings: Sequence[Narrowing] = (),
) -> str:
    """Marks each mention that names no real line, or that is not accepted, and gives the others their whole path."""
    narrowings = [lambda paths: named_in([summary], paths), *narrowings]

    def check(mention: re.Match[str]) -> str:
        written = mention.group()
        if not mention["path"] or mention["mark"]:
            return written
        path = snapshot and find_file(snapshot, mention["path"], narrowings)
        if not snapshot or not path:
            return written + UNVERIFIED
        first, last = int(mention["first"]), int(mention["last"] or mention["first"])
        line_count = len(split_lines(snapshot.text_or_none(path) or ""))
        if not (1 <= first <= last <= line_count and accept(path, first, last)):
            return written + UNVERIFIED
        in_full = path + summary[mention.end("path") : mention.end()]
        # A path with a space in it reads as one only between backticks.
        needs_backticks = not mention["rest"].endswith("`") and not _MENTION.fullmatch(in_full)
        return f"`{in_full}`" if needs_backticks else in_full

    return _MENTION.sub(check, summary)


def find_file(snapshot: Snapshot, name: str, narrowings: Sequence[Narrowing] = ()) -> str | None:
    """The file that a model means: the one of that path, or else the only one whose path ends so.

    Where several end so, each narrowing in turn keeps some of them.
    """
    try:
        path = snapshot.resolve(name)
    except Unreadable:
        return None
    if snapshot.text_or_none(path) is not None:
        return path
    candidates = [other for other in snapshot.paths if other.endswith("/" + path)]
    for narrow in narrowings:
        if len(candidates) > 1:
            candidates = narrow(candidates) or candidates
    return candidates[0] if len(candidates) == 1 and not snapshot.exists(path) else None


def named_in(texts: Sequence[str], paths: list[str]) -> list[str]:
    """Those of the paths that one of the texts spells in full."""
    return [path for path in paths if any(_spells(text, path) for text in texts)]


def _spells(text: str, path: str) -> bool:
    return path in text and bool(re.search(rf"(?<![\w/.-])(?:\./)?{re.escape(path)}(?![\w/-])", text))
