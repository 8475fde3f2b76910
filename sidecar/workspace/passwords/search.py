"""Finds each name that means a secret by a plain search, and tries the forms on the text around it."""

import re
import string
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.workspace.passwords import forms, values
from sidecar.workspace.passwords.dialects import Dialect, dialect_of, is_translation
from sidecar.workspace.passwords.quoting import with_plain_quotes
from sidecar.workspace.secret_names import STEMS, Secrecy, secrecy_of
from sidecar.workspace.text import Span

_STEMS = [re.compile(stem.encode() + rb"[\w-]{0,60}+") for stem in STEMS]
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_LONGEST_NAME = 80
_LOOK_BACK = 200
_FILLED_LINE = re.compile(r"\S(?:.*\S)?")
# Names such as `key` are everywhere, and their values count only with a digit. This rules most of them out at once.
_DIGIT_NEARBY = re.compile(r"[^\n\d]{0,80}+\d")
# A string runs from three quotes to the next three. A lazy repetition would take four times as long to find them.
_MULTILINE_STRING = re.compile(r'"""(?:[^"]++|"(?!""))*+(?:"""|\Z)' r"|'''(?:[^']++|'(?!''))*+(?:'''|\Z)")
# Each value in the data of a Kubernetes Secret is a secret, whatever its name.
_SECRET_KIND = re.compile(r"(?m)^kind: Secret$")
_SECRET_DATA = re.compile(r"(?m)^(?:data|stringData):\n((?: .*\n?|\n)+)")
_DATA_VALUE = re.compile(r"""(?m)^ +[\w.-]+: +["']?(?P<value>[^\s"'][^\n"']*)""")


class _Name(NamedTuple):
    """A name that may mean a secret. `dialect` is that of its place, and `before` is its line up to it."""

    spelling: str
    start: int
    end: int
    before: str
    secrecy: Secrecy
    dialect: Dialect


def named_literals(text: str, path: str) -> Iterator[Span]:
    """The literals that are secret because of a name. Each lies within one line, and they may overlap."""
    yield from _quoted_or_bare(text, path)
    if (requoted := with_plain_quotes(text, path)) != text:
        yield from _quoted_or_bare(requoted, path)


def _quoted_or_bare(text: str, path: str) -> Iterator[Span]:
    # Unlike `str.lower`, this keeps every offset.
    lowered = text.encode("ascii", errors="replace").lower()
    searched_to = 0
    for name in _names(text, lowered, path):
        if name.end < searched_to:
            continue
        yield from _compared_with(text, name)
        if name.secrecy is Secrecy.MAYBE and not _DIGIT_NEARBY.match(text, name.end):
            continue
        for span in _value_of(text, name):
            searched_to = span.end
            yield span
        if name.dialect is Dialect.CODE and name.secrecy is not Secrecy.MAYBE:
            yield from _branches(text, name)
    if dialect_of(path) is Dialect.SETTINGS and "kind: Secret" in text:
        yield from _kubernetes_data(text)
    yield from _after_phrases(text, lowered)


def _names(text: str, lowered: bytes, path: str) -> Iterator[_Name]:
    """The names that may mean a secret, in order. What a string of several lines holds is read as prose."""
    dialect, is_catalogue = dialect_of(path), is_translation(path)
    has_strings = dialect is Dialect.CODE and ('"""' in text or "'''" in text)
    fences = [offset for found in _MULTILINE_STRING.finditer(text) for offset in found.span()] if has_strings else []
    for end in sorted({found.end() for stem in _STEMS for found in stem.finditer(lowered)}):
        stretch = text[max(0, end - _LONGEST_NAME) : end]
        spelling = stretch[len(stretch.rstrip(_NAME_CHARACTERS)) :]
        if (secrecy := secrecy_of(spelling)) is Secrecy.NONE:
            continue
        start = end - len(spelling)
        _, _, before = text[max(0, start - _LOOK_BACK) : start].rpartition("\n")
        is_in_string = bisect(fences, end) % 2 == 1
        yield _Name(
            spelling,
            start,
            end,
            before,
            secrecy=Secrecy.MAYBE if is_catalogue else secrecy,
            dialect=Dialect.PROSE if is_in_string else dialect,
        )


def _value_of(text: str, name: _Name) -> Iterator[Span]:
    """The literal that a name is given, line by line."""
    for form in forms.forms_at(name.spelling, name.before, name.secrecy, name.dialect):
        if form is forms.VALUE_FIRST:
            found = form.search(text, max(0, name.start - _LOOK_BACK), name.start)
        else:
            found = form.match(text, name.end)
        if not found or values.closes_a_string(found, name.before):
            continue
        if form in (forms.SETTING, forms.JOINED) and values.is_code_or_prose(found, name.dialect):
            continue
        if _is_secret(found, name):
            yield from (Span(*line.span()) for line in _FILLED_LINE.finditer(text, *found.span("value")))
            if name.dialect is Dialect.CODE:
                yield from _further_values(found)
            return


def _further_values(first: re.Match[str]) -> Iterator[Span]:
    """The other items of a list, or the other parts of a string that is written in several."""
    form = forms.CONTINUED_BY.get(first.re)
    found: re.Match[str] | None = first
    while form and found and (found := form.match(first.string, found.end())):
        if values.is_literal(found):
            yield Span(*found.span("value"))


def _compared_with(text: str, name: _Name) -> Iterator[Span]:
    """The literal that stands first in a comparison with the name, as in `"sesame" == password`."""
    has_quotes = '"' in name.before or "'" in name.before or "`" in name.before
    if not has_quotes or not forms.ENDS_AN_OPERAND.match(text, name.end):
        return
    line_start = name.start - len(name.before)
    for comparison in forms.COMPARISON_BEFORE.finditer(name.before):
        found = forms.literal_ending(text, line_start, line_start + comparison.start() + 1)
        is_compared = comparison["operator"] != "," or (found and forms.is_in_comparing_call(text, found.start()))
        if found and is_compared and _is_secret(found, name):
            yield Span(*found.span("value"))


def _branches(text: str, name: _Name) -> Iterator[Span]:
    """The literals among which a conditional expression chooses, as in `password = is_live ? "a" : "b"`."""
    found = forms.CONDITIONAL.match(text, name.end)
    while found and (found := forms.BRANCH.match(text, found.end())):
        if _is_secret(found, name):
            yield Span(*found.span("value"))


def _is_secret(found: re.Match[str], name: _Name) -> bool:
    return values.is_literal(found) and values.fits_name(found["value"], name.spelling, name.secrecy, name.dialect)


def _after_phrases(text: str, lowered: bytes) -> Iterator[Span]:
    for phrase, form in forms.PHRASES.items():
        for place in re.finditer(phrase, lowered):
            found = form.match(text, place.start())
            if found and values.is_literal(found) and not values.SCRIPT_VARIABLE.fullmatch(found["value"]):
                yield Span(*found.span("value"))


def _kubernetes_data(text: str) -> Iterator[Span]:
    start = 0
    for document in text.split("\n---"):
        end = start + len(document)
        for data in _SECRET_DATA.finditer(text, start, end) if _SECRET_KIND.search(document) else ():
            literals = filter(values.is_literal, _DATA_VALUE.finditer(text, *data.span(1)))
            yield from (Span(*found.span("value")) for found in literals)
        start = end + len("\n---")
