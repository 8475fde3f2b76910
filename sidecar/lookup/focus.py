"""Which symbols a phrase means. "This" and "it" mean the selection, the cursor, or the conversation's last subject."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sidecar.errors import Unreadable, UsageError
from sidecar.index import Graph, Ref
from sidecar.lookup.phrasing import MAX_CHARS, address_within, spellings
from sidecar.report import Report, Subject

_THING = r"(?:code|function|method|class|type|struct|interface|field|variable|constant|symbol|name|line|one)s?"
_POINTING = rf"(?:this|these)(?: {_THING})?(?: here)?|here|the selection|the selected {_THING}"
_RECALLING = rf"it|its|them|(?:that|those)(?: {_THING})?"
_PRONOUN = re.compile(rf"{_POINTING}|{_RECALLING}", re.IGNORECASE)
# In running prose "that" mostly opens a clause, "this" before another noun is about that noun, and the "it" of
# "is it possible to" stands for nothing.
_EMPTY_IT = r" (?:possible|necessary|\w+ (?:to|that|if)\b)"
_AFTER_LONE_PRONOUN = r" (?:do|does|work|mean|for|safe|used)\b| *[?.!]*$"
_PRONOUN_IN_PROSE = re.compile(
    rf"\b(?:it(?!{_EMPTY_IT}|')|its|the selection|(?:this|that)(?: {_THING}|(?={_AFTER_LONE_PRONOUN})))\b",
    re.IGNORECASE,
)
_MAX_SELECTED_LINES = 1_000


class Focus(NamedTuple):
    """What the user has in view, and the earlier answers, oldest first. `columns` are those of `lines`, from 1."""

    path: str | None = None
    lines: tuple[int, int] | None = None
    columns: tuple[int, int] | None = None
    answers: Sequence[Report] = ()


def is_pronoun(phrase: str) -> bool:
    return bool(_PRONOUN.fullmatch(phrase.strip()))


def pronoun_in(question: str) -> str | None:
    """The first pronoun that may stand for a symbol."""
    match = _PRONOUN_IN_PROSE.search(question[:MAX_CHARS])
    return match[0] if match else None


def meant_by(phrase: str, focus: Focus, graph: Graph) -> list[Ref]:
    """The symbols that a phrase names. "This" points at the screen first, and "it" back at the conversation."""
    if address := address_within(phrase):
        return first_defined([str(address)], graph)
    if not is_pronoun(phrase):
        return first_defined(spellings(phrase), graph)
    if re.fullmatch(_POINTING, phrase.strip(), re.IGNORECASE):
        return _in_view(focus, graph) or _last_discussed(focus.answers, graph)
    return _last_discussed(focus.answers, graph) or _in_view(focus, graph)


def first_defined(names: Sequence[str], graph: Graph) -> list[Ref]:
    """The symbols of the first name that the project defines."""
    for name in names:
        with suppress(UsageError):
            return graph.find(name)
    return []


def subject_of(refs: Sequence[Ref], graph: Graph) -> Subject | None:
    """What "it" means in the next question. After a name with several definitions, it means them all."""
    if len(refs) > 1:
        return Subject(name=graph.symbol(refs[0]).name)
    return Subject(name=graph.label(refs[0]), path=refs[0].path) if refs else None


def _in_view(focus: Focus, graph: Graph) -> list[Ref]:
    """The name that is pointed at, or the first definition that is selected, or else the one around the cursor."""
    if not (focus.path and focus.lines):
        return []
    try:
        path = graph.snapshot.resolve(focus.path)
    except Unreadable:
        return []
    first, last = focus.lines
    if focus.columns and first == last and (pointed_at := _pointed_at(f"{path}:{first}", focus.columns, graph)):
        return pointed_at
    around = graph.around(path, range(first, min(last, first + _MAX_SELECTED_LINES) + 1))
    selected = [ref for ref in around if first <= graph.symbol(ref).line <= last]
    return (selected or around)[:1]


def _pointed_at(line: str, columns: tuple[int, int], graph: Graph) -> list[Ref]:
    """The symbol that is selected in a line: the last name of `cart.add`, or the first of `add(item)`."""
    start, end = columns
    return first_defined([f"{line}:{end}", f"{line}:{start}"], graph)


def _last_discussed(answers: Sequence[Report], graph: Graph) -> list[Ref]:
    for answer in reversed(answers):
        if subject := answer.subject:
            refs = graph.named(subject.name)
            return [ref for ref in refs if ref.path == subject.path] or refs
        for place in answer.references[:1] or answer.findings[:1]:
            if graph.snapshot.exists(place.path) and (refs := graph.around(place.path, [place.start_line])):
                return refs
    return []
