"""What a query asks for: weighted terms, and the places that it points to. Any text is a query."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from sidecar.index.terms import count_terms, term_lines

MAX_QUERY = 40_000
MAX_TERMS = 200

_TITLE_WEIGHT = 4
_FILLERS = count_terms(
    "a about also am an and any are as at be been being but by can could did do does doing done for from had has have "
    "he hello here hi how if in into is it its just like may me might must my no not of on only or our please seems "
    "she should so some such than thanks that the their them then there these they think this those to too us use very "
    "was we were what when where which who why will with without work would you your"
)
_NAME = re.compile(r"`?([\w$]+(?:(?:::|->|[.#\\:-])[\w$]+)*[?!]?)(?:\(\))?`?")
# What only code is written like: after a dot or a backtick, before a bracket, or as several words in one.
_CODE_WORD = re.compile(r"(?<=[`.])[A-Za-z_]\w+|\b\w++(?=[(`])|\b(?=\w{0,80}?(?:[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]))\w+")
_TEMPLATE_HINT = re.compile(r"<!--.{0,1000}?-->", re.DOTALL)
# A path, then a line as Python, C#, PHP, a link to a forge or nearly everything else writes it.
_PLACE = re.compile(r"""(?<![\w./\\@+-])([\w./\\@+-]*\w\.[A-Za-z]\w*)(?:(", line |:line |[:(]|#L)(\d{1,9}))?""")
_METHOD = "(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|ANY|WEBSOCKET)"
_ADDRESS = r"""(?:https?://[^/\s]+)?/(?![/*])[^\s`"']*"""
_ROUTE_ALONE = re.compile(rf"(?:{_METHOD} +)?{_ADDRESS}", re.IGNORECASE)
# Among other words, a path with no method in capitals is more often a file's.
_ROUTE_AMONG_WORDS = re.compile(rf"""\b({_METHOD}) +[`"']?({_ADDRESS})""")
_PYTHON_HEADER = "Traceback (most recent call last):"
_PYTHON_FRAME, _LINK = '", line ', "#L"


class Place(NamedTuple):
    """`line` is 0 if none is given. `beside` is the rest of the query's line, where a frame names its function."""

    path: str
    line: int
    beside: str


class Query(NamedTuple):
    """`name` is set if the query is nothing but one. `frames` run from the innermost outwards.

    `pairs` are the terms that follow one another, as those of a quoted message do. `route` is what one line says that
    may be a route: a path or a URL, with the method before it if that is given.
    """

    text: str
    terms: dict[str, float]
    title: set[str]
    pairs: list[tuple[str, str]]
    code_words: set[str]
    name: str
    route: str
    mentions: list[Place]
    frames: list[Place]
    one_line: bool


def read_query(text: str) -> Query:
    """Of a longer text than `MAX_QUERY`, the two ends are read: a report's title is at one, its error at the other."""
    if len(text) > MAX_QUERY:
        text = f"{text[: MAX_QUERY // 2]}\n{text[-MAX_QUERY // 2 :]}"
    text = _TEMPLATE_HINT.sub(" ", text).strip() or text.strip()
    written = [line for line in text.splitlines() if line.strip() != _PYTHON_HEADER]
    lines = [line.split() for line in term_lines(map(_without_frames, written)).decode().split("\n")]
    counts = Counter(term for line in lines for term in line)
    title = set(lines[-1 if text.startswith(_PYTHON_HEADER) else 0])
    weights = {
        term: count / (count + 1.2) * (_TITLE_WEIGHT if term in title else 1)
        for term, count in counts.items()
        if term not in _FILLERS or counts.keys() <= _FILLERS.keys()
    }
    terms = dict(sorted(weights.items(), key=lambda pair: -pair[1])[:MAX_TERMS])
    name = _NAME.fullmatch(text)
    mentions, frames = _places(written)
    return Query(
        text=text,
        terms=terms,
        title=title,
        pairs=list(dict.fromkeys(pair for line in lines for pair in pairwise(line) if terms.keys() >= set(pair))),
        code_words=set(_CODE_WORD.findall(text)),
        name=name[1] if name else "",
        route=_route(text) if len(written) == 1 else "",
        mentions=mentions,
        frames=frames,
        one_line=len(written) == 1,
    )


def _route(line: str) -> str:
    if alone := _ROUTE_ALONE.fullmatch(line.strip("`\"'")):
        return alone[0]
    found = _ROUTE_AMONG_WORDS.search(line)
    return f"{found[1]} {found[2].rstrip('.,:;?!)')}" if found else ""


def _without_frames(line: str) -> str:
    """The words in a trace's paths would lift every file that the failure only passed through."""
    return _PLACE.sub(lambda found: " " if found[3] else found[0], line)


def _places(lines: list[str]) -> tuple[list[Place], list[Place]]:
    mentions, inner_first, inner_last = [], [], []
    for line in lines:
        for found in _PLACE.finditer(line):
            path, separator, number = found.groups()
            beside = f"{line[max(0, found.start() - 200) : found.start()]} {line[found.end() : found.end() + 200]}"
            place = Place(path, int(number or 0), beside)
            if separator == _PYTHON_FRAME:
                inner_last.append(place)
            elif separator in (None, _LINK):
                mentions.append(place)
            else:
                inner_first.append(place)
    return mentions, inner_last[::-1] + inner_first
