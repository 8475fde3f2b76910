"""What a query asks for: weighted terms, and the places that it points to. Any text is a query."""

import heapq
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from sidecar.index.terms import count_terms, term_lines

MAX_QUERY = 40_000
MAX_TERMS = 200

_TITLE_WEIGHT = 4
_SATURATION = 1.2  # BM25's usual k1: each repeat of a word in the query adds less than the one before
_BESIDE_CHARS = 200
_FILLERS = count_terms(
    "a about also am an and any are as at be been being but by can could did do does doing done for from had has have "
    "he hello here hi how if in into is it its just like may me might must my no not of on only or our please seems "
    "she should so some such than thanks that the their them then there these they think this those to too us use very "
    "was we were what when where which who why will with without work would you your"
)
# A whole query that is one name, perhaps qualified, in backticks or with parentheses.
_NAME = re.compile(r"`?(?P<name>[\w$]+(?:(?:::|->|[.#\\:-])[\w$]+)*[?!]?)(?:\(\))?`?")
# A word that is written as code: after a dot or a backtick, before a bracket, or as several words in one.
_CODE_WORD = re.compile(r"(?<=[`.])[A-Za-z_]\w+|\b\w++(?=[(`])|\b(?=\w{0,80}?(?:[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]))\w+")
# The comments that an issue's template leaves in it.
_TEMPLATE_HINT = re.compile(r"<!--.{0,1000}?-->", re.DOTALL)
# A path, then perhaps a line number as Python, C#, PHP, a link to a forge or nearly everything else writes it.
_PLACE = re.compile(
    r"(?<![\w./\\@+-])(?P<path>[\w./\\@+-]*\w\.[A-Za-z]\w*)"
    r"""(?:(?P<separator>", line |:line |[:(]|#L)(?P<line>\d{1,9}))?"""
)
_METHOD = "(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|ANY|WEBSOCKET)"
_ADDRESS = r"""(?:https?://[^/\s]+)?/(?![/*])[^\s`"']*"""
_ROUTE_ALONE = re.compile(rf"(?:{_METHOD} +)?{_ADDRESS}", re.IGNORECASE)
# Among other words, a path with no method in capitals is more often a file's.
_ROUTE_AMONG_WORDS = re.compile(rf"""\b({_METHOD}) +[`"']?({_ADDRESS})""")
_PYTHON_HEADER = "Traceback (most recent call last):"
_PYTHON_FRAME, _LINK = '", line ', "#L"


class QuotedPlace(NamedTuple):
    """A file that a query names, as the query spells it."""

    path: str
    line: int  # 0 if none is given
    beside: str  # the rest of the query's line, where a stack frame names its function


class Query(NamedTuple):
    text: str
    terms: dict[str, float]  # the weight of each term, heaviest first
    title: set[str]  # the terms of the first line, or of the last line of a bare Python traceback
    pairs: list[tuple[str, str]]  # the terms that follow one another, as those of a quoted message do
    code_words: set[str]
    name: str  # the query, if it is nothing but a name
    route: str  # a path or a URL that may be a route, with its method if that is given
    mentions: list[QuotedPlace]
    frames: list[QuotedPlace]  # a stack trace's, from the innermost outwards
    one_line: bool


def read_query(text: str) -> Query:
    """Reads any text. A very long one loses its middle, since a report's title and its error are at the ends."""
    if len(text) > MAX_QUERY:
        text = f"{text[: MAX_QUERY // 2]}\n{text[-MAX_QUERY // 2 :]}"
    text = _TEMPLATE_HINT.sub(" ", text).strip() or text.strip()
    written = [line for line in text.splitlines() if line.strip() != _PYTHON_HEADER]
    lines = [line.split() for line in term_lines(map(_without_frames, written)).decode().split("\n")]
    counts = Counter(term for line in lines for term in line)
    title = set(lines[-1 if text.startswith(_PYTHON_HEADER) else 0])
    has_only_fillers = counts.keys() <= _FILLERS.keys()
    weights = {
        term: count / (count + _SATURATION) * (_TITLE_WEIGHT if term in title else 1)
        for term, count in counts.items()
        if has_only_fillers or term not in _FILLERS
    }
    terms = {term: weights[term] for term in heapq.nlargest(MAX_TERMS, weights, key=weights.__getitem__)}
    name = _NAME.fullmatch(text)
    mentions, frames = _places(written)
    return Query(
        text=text,
        terms=terms,
        title=title,
        pairs=list(dict.fromkeys(pair for line in lines for pair in pairwise(line) if terms.keys() >= set(pair))),
        code_words=set(_CODE_WORD.findall(text)),
        name=name["name"] if name else "",
        route=_route(text) if len(written) == 1 else "",
        mentions=mentions,
        frames=frames,
        one_line=len(written) == 1,
    )


def _route(line: str) -> str:
    if alone := _ROUTE_ALONE.fullmatch(line.strip("`\"'")):
        return alone[0]
    if not (found := _ROUTE_AMONG_WORDS.search(line)):
        return ""
    method, address = found.groups()
    return f"{method} {address.rstrip('.,:;?!)')}"


def _without_frames(line: str) -> str:
    """Removes a trace's paths, whose words would lift every file that the failure only passed through."""
    return _PLACE.sub(lambda found: " " if found["line"] else found[0], line)


def _places(lines: list[str]) -> tuple[list[QuotedPlace], list[QuotedPlace]]:
    """Gives the files that are mentioned, and the stack frames. Only Python prints the innermost frame last."""
    mentions, inner_first, inner_last = [], [], []
    for line in lines:
        for found in _PLACE.finditer(line):
            path, separator, number = found.groups()
            before, after = line[max(0, found.start() - _BESIDE_CHARS) : found.start()], line[found.end() :]
            place = QuotedPlace(path, int(number or 0), f"{before} {after[:_BESIDE_CHARS]}")
            if separator == _PYTHON_FRAME:
                inner_last.append(place)
            elif separator in (None, _LINK):
                mentions.append(place)
            else:
                inner_first.append(place)
    return mentions, inner_last[::-1] + inner_first
