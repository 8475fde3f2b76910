"""The lines of a file that a reviewer is shown: its changes, widened to whole definitions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sidecar.grounding.removals import stand_ins
from sidecar.index import Definition
from sidecar.review.scoping.changes import Change
from sidecar.workspace.diff import Row, rows
from sidecar.workspace.text import clip, split_lines

MAX_LINE_CHARS = 2_000
WORD = re.compile(r"\w{2,}")

CALLABLE = ("function", "method")

_MAX_FUNCTION_LINES = 200
_MAX_OTHER_LINES = 30
_LINES_AROUND = 3
_LINES_AROUND_IN_LONG_DEFINITION = 20
_MAX_DECORATOR_LINES = 20
# This finds the name in a line that is not indented and gives it a value, as in `pub const LIMIT: u8 = 3`.
_ASSIGNED = re.compile(r"(?:\w+ ){0,3}(?P<name>\w+)\s*[:=]")


@dataclass(frozen=True)
class Excerpt:
    """Rows of one file, as a reviewer is shown them.

    `lines` are under review, and the other rows are context. `asked` are the lines that changed or were named, and
    those in `cut` were too long to show whole. `definitions` are those that changed, and `names` all the names whose
    users the change may have broken. `stand_ins` leads from the number of a removed row to the line at which a finding
    about it is shown.

    It is `entire` if every line of the file is under review, and `partial` if the file has other excerpts. A
    `displaced` one only shows what a moved or deleted file is.
    """

    path: str
    about: str
    rows: tuple[Row, ...]
    lines: frozenset[int]
    asked: frozenset[int]
    cut: frozenset[int]
    definitions: tuple[Definition, ...]
    names: frozenset[str]
    entire: bool
    partial: bool
    displaced: bool = False
    stand_ins: Mapping[int, int] = field(default_factory=dict)

    @property
    def touched(self) -> frozenset[int]:
        """The lines that changed or were named, and those that stand in for lines which a definition has lost."""
        within = {line for definition in self.definitions for line in lines_of(definition)}
        return self.asked | (within & self.lines).intersection(self.stand_ins.values())


def excerpts(
    change: Change, definitions: Sequence[Definition], whole: bool, selection: range | None, max_chars: int
) -> list[Excerpt]:
    """The excerpts that together hold all that is to be reviewed in a file. Each fits in `max_chars`."""
    new = split_lines(change.new_text or "")
    old = new if whole else split_lines(change.old_text)
    all_rows = rows(old, new)
    stand_in_for = {hunk.new.start: line for hunk, line in stand_ins(old, new).items()}
    owners = owners_of(definitions, new)
    asked = set(selection or range(1, len(new) + 1)) if whole else {row.line for row in all_rows if row.mark == "+"}
    # An indented line that was removed belonged to the definition above it.
    touched = asked | {row.line - 1 for row in all_rows if row.mark == "-" and row.text[:1].isspace()}
    widened = _widened(touched, owners) | _around(set(stand_in_for), 1) | set(stand_in_for.values())
    reviewed = asked if whole else widened
    visible = context_lines(widened, definitions, new)
    shown = [row for row in all_rows if row.line in visible]
    if not any(row.text.strip() for row in shown):
        return []
    longest = min(MAX_LINE_CHARS, max_chars // 2)
    parts = list(_split(shown, longest, max_chars))
    remaining_words = set() if whole else set(WORD.findall(change.new_text or ""))
    found = []
    for part in parts:
        lines = frozenset(row.line for row in part if row.mark != "-" and row.line in reviewed)
        removals = {row.line: stand_in_for[row.line] for row in part if row.mark == "-"}
        if lines or removals:
            changed = tuple(dict.fromkeys(owner for line in sorted(lines & touched) if (owner := owners[line])))
            found.append(
                Excerpt(
                    path=change.path,
                    about=_about(change, whole, selection) + (", in part" if len(parts) > 1 else ""),
                    rows=tuple(row._replace(text=clip(row.text, longest)) for row in part),
                    lines=lines,
                    asked=lines & asked,
                    cut=frozenset(row.line for row in part if len(row.text) > longest and row.mark != "-") & asked,
                    definitions=changed,
                    names=frozenset() if whole else _names(part, changed, remaining_words),
                    entire=len(lines) == len(new),
                    partial=len(parts) > 1,
                    stand_ins=removals,
                )
            )
    return found


def context_lines(numbers: set[int], definitions: Sequence[Definition], lines: Sequence[str]) -> set[int]:
    """These lines, with those around them and the headings of the definitions that they lie in."""
    holders = (definition for definition in definitions if not numbers.isdisjoint(lines_of(definition)))
    return _around(numbers, _LINES_AROUND - 1) | {heading_line(definition, lines) for definition in holders}


def consecutive(numbers: Iterable[int]) -> list[range]:
    """Line numbers as ranges without gaps, in order."""
    ranges: list[range] = []
    for number in sorted(numbers):
        start = ranges.pop().start if ranges and ranges[-1].stop == number else number
        ranges.append(range(start, number + 1))
    return ranges


def heading_line(definition: Definition, lines: Sequence[str]) -> int:
    """The line that names a definition, which decorators may come before."""
    named = (
        line
        for line in lines_of(definition)[:_MAX_DECORATOR_LINES]
        if definition.name in "".join(lines[line - 1 : line])
    )
    return next(named, definition.start_line)


def _about(change: Change, whole: bool, selection: range | None) -> str:
    if selection:
        return f"review lines {selection[0]}-{selection[-1]} only"
    if whole:
        return "whole file"
    if change.old_path is None:
        return "new file"
    return "changed" if change.old_path == change.path else f"changed, and renamed from {change.old_path!r}"


def owners_of(definitions: Sequence[Definition], lines: Sequence[str]) -> list[Definition | None]:
    """The definition to show for each line: the outermost function that is short enough, or else the innermost.

    A long class owns only its heading, or a blank line between two methods would bring all the others.
    """
    length = len(lines)
    owners: list[Definition | None] = [None] * (length + 2)
    for definition in definitions:
        first, last = min(definition.start_line, length), min(definition.end_line, length)
        outer = owners[first]
        if definition.kind not in CALLABLE and not _is_short(definition):
            first = last = min(heading_line(definition, lines), length)
        if not (outer and outer.kind in CALLABLE and _is_short(outer)):
            owners[first : last + 1] = [definition] * (last + 1 - first)
    return owners


def _widened(touched: set[int], owners: Sequence[Definition | None]) -> set[int]:
    """The touched lines, with the whole of each short definition that holds one, and some lines around the others."""
    lines: set[int] = set()
    for owner in {owners[line] for line in touched}:
        if owner and _is_short(owner):
            lines.update(lines_of(owner))
    rest = touched - lines
    in_long_definitions = {line for line in rest if owners[line]}
    outside_definitions = {
        line for line in _around(rest - in_long_definitions, _LINES_AROUND) if line < len(owners) and not owners[line]
    }
    return lines | outside_definitions | _around(in_long_definitions, _LINES_AROUND_IN_LONG_DEFINITION)


def lines_of(definition: Definition) -> range:
    return range(definition.start_line, definition.end_line + 1)


def _is_short(definition: Definition) -> bool:
    return len(lines_of(definition)) <= (_MAX_FUNCTION_LINES if definition.kind in CALLABLE else _MAX_OTHER_LINES)


def _around(lines: set[int], reach: int) -> set[int]:
    return {near for line in lines for near in range(max(1, line - reach), line + reach + 1)}


def _split(shown: list[Row], longest: int, max_chars: int) -> Iterator[list[Row]]:
    """Cuts rows into parts that fit, at a gap or a blank line if there is one in the second half of a part."""
    start = last_break = size = 0
    sizes = [min(len(row.text), longest) + len("12345+|\n") for row in shown]
    for index, row in enumerate(shown):
        previous = shown[index - 1]
        follows_a_break = row.line > previous.line + 1 or not previous.text.strip()
        if size > max_chars // 2 and follows_a_break:
            last_break = index
        if size + sizes[index] > max_chars and index > start:
            end = last_break if last_break > start else index
            yield shown[start:end]
            start, size = end, sum(sizes[end:index])
        size += sizes[index]
    yield shown[start:]


def _names(part: Sequence[Row], changed: Sequence[Definition], remaining_words: set[str]) -> frozenset[str]:
    """The names that these rows remove, give a value or define."""
    removed = {word for row in part if row.mark == "-" for word in WORD.findall(row.text)} - remaining_words
    assigned = {found["name"] for row in part if row.mark != " " and (found := _ASSIGNED.match(row.text))}
    defined = {name for definition in changed for name in definition.qualified_name.split(".")}
    return frozenset(removed | assigned | defined)
