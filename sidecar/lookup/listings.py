"""The graph's lists in Markdown: the uses, callers, callees, implementations, assignments or tests of some symbols."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index import Graph, Ref
from sidecar.lookup.answer import IndexAnswer, bullets, excerpt, location, paragraphs
from sidecar.markdown import code
from sidecar.report import GraphAnswer, GraphReference, Question


class _Kind(NamedTuple):
    """What is asked of the graph, and what one row and several rows are called."""

    question: Question
    singular: str
    plural: str


_KINDS = {
    "references": _Kind("references", "use", "uses"),
    "callers": _Kind("callers", "call site", "call sites"),
    "callees": _Kind("callees", "outgoing call", "outgoing calls"),
    "implementations": _Kind("implementations", "implementation", "implementations"),
    "writes": _Kind("references", "assignment", "assignments"),
    "tests": _Kind("impact", "use by a test", "uses by tests"),
    "impact": _Kind("impact", "affected line", "affected lines"),
}
_SYMBOLS_NAMED = 5
_ROWS_UNGROUPED = 5
_TESTS_NOT_SEEN = "That is not certain: a test that builds its path, or calls it by reflection, is not seen."
_ONLY_SPELLED = "That is not certain: the name is spelt in places that the graph does not follow."


def listing(graph: Graph, kind: str, targets: list[Ref], max_rows: int) -> IndexAnswer:
    """Answers one kind of reading for these symbols. The references hold the rows that the text cuts."""
    answer = graph.writes(targets) if kind == "writes" else graph.answer(_KINDS[kind].question, targets, None)
    rows = [row for row in answer.references if row.test or kind != "tests"]
    groups = answer.but(references=_most_telling(rows, max_rows)).groups(code)
    if all(row.test for row in rows if row.certainty != "name"):
        # Where only tests are resolved, the source's uses by name are what was asked for.
        rows.sort(key=lambda row: row.test)
        of_source = [(heading, group) for heading, group in groups if not all(row.test for row in group)]
        groups = of_source + [titled for titled in groups if titled not in of_source]
    texts = [_headline(kind, answer, rows)]
    for position, (heading, group) in enumerate(groups):
        texts += [heading or ("Resolved:" if position else ""), *_by_file(answer, group)]
    if len(rows) > max_rows:
        texts.append(f"{len(rows) - max_rows:,} more are not listed here. The report's references hold them all.")
    text = paragraphs(*texts, *_beside_the_rows(answer), *answer.notes)
    return IndexAnswer(text, tuple(row.plain() for row in rows), is_complete=True)


def _headline(kind: str, answer: GraphAnswer, rows: list[GraphReference]) -> str:
    """Counts the rows. Those that only share the name are counted apart, since they may refer to something else."""
    names = list(dict.fromkeys(f"{code(symbol.name)} ({location(symbol)})" for symbol in answer.symbols))
    if len(names) > _SYMBOLS_NAMED:
        names[_SYMBOLS_NAMED:] = [f"{len(names) - _SYMBOLS_NAMED} more of that name"]
    guesses = sum(row.certainty == "name" for row in rows)
    resolved = len(rows) - guesses
    noun = _KINDS[kind].plural if resolved > 1 else _KINDS[kind].singular
    found = f"Found {f'{resolved:,}' if resolved else 'no'} {noun} for {', '.join(names)}"
    if guesses:
        return f"{found} for certain, and {guesses:,} {'line' if guesses == 1 else 'lines'} by name only."
    if not rows and kind == "tests":
        return f"{found}. {_TESTS_NOT_SEEN}"
    if not rows and (answer.mentions or answer.unread):
        return f"{found}. {_ONLY_SPELLED}"
    return f"{found}."


def _most_telling(rows: list[GraphReference], max_rows: int) -> list[GraphReference]:
    """The rows to show. A fifth of the room is kept for the source's uses by name, which tests would crowd out."""
    guesses = [row for row in rows[max_rows:] if row.certainty == "name" and not row.test][: max_rows // 5]
    shown = rows[:max_rows]
    while guesses and len(shown) + len(guesses) > max_rows:
        (shown if shown[-1].test else guesses).pop()
    return shown + guesses


def _by_file(answer: GraphAnswer, rows: list[GraphReference]) -> Iterator[str]:
    """The rows under a heading for each file. A short list has no headings."""
    if len(rows) <= _ROWS_UNGROUPED or answer.question == "callees":
        yield bullets(_row(answer, row) for row in rows)
        return
    rows_by_file = defaultdict(list)
    for row in rows:
        rows_by_file[row.path].append(_row(answer, row))
    for path, in_file in rows_by_file.items():
        yield from (f"**{code(path)}**", bullets(in_file))


def _row(answer: GraphAnswer, row: GraphReference) -> str:
    if answer.question == "callees":
        defined = f", defined at `{row.definition}`" if row.definition else ""
        return f"{code(row.symbol)} at {location(row)}{defined}"
    if row.kind == "implements" and answer.question == "implementations":
        return f"{code(row.within)} at {location(row)}" if row.within else location(row)
    inside = f" in {code(row.within)}" if row.within else ""
    step = row.through or (row.symbol if row.depth > 1 else "")
    through = f", through {code(step)}" if step else ""
    return f"{location(row)}{inside}{through}: {excerpt(row)}"


def _beside_the_rows(answer: GraphAnswer) -> Iterator[str]:
    """The entry points, the mentions outside code and the unread files, each list after its heading."""
    if answer.entry_points:
        heading, entry_points = answer.entry_points_shown()
        yield from (heading, bullets(f"{code(entry.title)} at {location(entry.place)}" for entry in entry_points))
    if answer.mentions:
        heading, mentions = answer.mentions_shown()
        yield from (heading, bullets(f"{location(line)}: {excerpt(line)}" for line in mentions))
    if answer.unread:
        heading, unread = answer.unread_shown()
        yield from (heading, bullets(f"{code(file.path)}: {code(file.reason)}" for file in unread))
