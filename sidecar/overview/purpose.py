"""What a project says that it is: the opening of its README, and the description in its manifest."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sidecar.overview.sources import Statement, files_named, numbered_lines
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip

_README_CHARS = 20_000
_PURPOSE_CHARS = 500
_LEAST_WORDS = 4  # A paragraph with fewer words outside links is a row of badges or a menu.
# A paragraph shorter than this is a slogan, and the next one is shown too.
_ENOUGH_CHARS = 120
_MANIFESTS = r"package\.json|composer\.json|pyproject\.toml|Cargo\.toml|setup\.(?:cfg|py)|pom\.xml"
_DESCRIPTION = re.compile(
    r"""\s{0,4}(?:"?description"?\s*[:=]\s*["']?|<description>)(?P<text>\w.*?)(?:["'],?|</description>)?\s*"""
)
_INTRODUCTION = re.compile(r"\b(?:about|overview|introduction|description|what is)\b", re.IGNORECASE)
_TAGLINE = re.compile(r"An? |.*\.$")  # A heading below the title that reads as a sentence is not a section's.
_NOT_THE_PURPOSE = re.compile(
    r"\.\. |:\w+:|\W*(?:!(?:note|warning|important|tip)|note|warning|deprecated)\b", re.IGNORECASE
)


class _Words(NamedTuple):
    """A paragraph's text, and the part of it that is not in links."""

    whole: str
    unlinked: str

    @property
    def is_prose(self) -> bool:
        has_enough_words = len(re.findall(r"[^\W\d_]{2,}", self.unlinked)) >= _LEAST_WORDS
        return has_enough_words and not _NOT_THE_PURPOSE.match(self.whole)


def purpose_of(snapshot: Snapshot) -> list[Statement]:
    """The first one or two paragraphs of the README, and the manifest's description if it says anything else."""
    readmes = _in_root(snapshot, r"readme(?:\.(?:md|markdown|rst|txt))?")
    paragraphs: list[Statement] = []
    for paragraph in _paragraphs(snapshot, readmes[0]) if readmes else ():
        paragraphs.append(paragraph)
        if len(paragraphs) == 2 or len(paragraph.text) >= _ENOUGH_CHARS:
            break
    if not (description := next(_descriptions(snapshot), None)):
        return paragraphs
    is_repeated = any(description.text.rstrip(".").lower() in paragraph.text.lower() for paragraph in paragraphs)
    return paragraphs if is_repeated else [*paragraphs, description]


def _in_root(snapshot: Snapshot, name: str) -> list[str]:
    return [path for path in files_named(snapshot, name) if "/" not in path]


def _paragraphs(snapshot: Snapshot, path: str) -> Iterator[Statement]:
    """The prose of the introduction, and later prose that says what something is. With neither, the title stands in."""
    tokens = MarkdownIt("commonmark").parse((snapshot.text_or_none(path) or "")[:_README_CHARS])
    headings: list[Statement] = []
    list_depth, has_prose = 0, False
    for previous, token in zip([None, *tokens], tokens, strict=False):
        list_depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if list_depth or not token.map or token.type not in ("inline", "html_block"):
            continue
        words = _words_in_markdown(token) if token.type == "inline" else _words_in_html(token.content)
        paragraph = Statement(clip(words.whole, _PURPOSE_CHARS), path, token.map[0] + 1)
        is_tagline = len(headings) == 1 and not has_prose and _TAGLINE.match(words.whole)
        if previous and previous.type == "heading_open" and not (is_tagline and words.is_prose):
            headings.append(paragraph)
            continue
        is_introduction = len(headings) <= 1 or _INTRODUCTION.search(headings[-1].text)
        is_first_definition = not has_prose and re.search(r"\bis an? ", words.whole)
        if words.is_prose and (is_introduction or is_first_definition):
            has_prose = True
            yield paragraph
    if not has_prose:
        yield from [heading for heading in headings if heading.text][:1]


def _words_in_markdown(paragraph: Token) -> _Words:
    whole, unlinked, is_in_link = [], [], False
    for piece in paragraph.children or ():
        if piece.type in ("link_open", "link_close"):
            is_in_link = piece.type == "link_open"
        elif piece.type in ("softbreak", "hardbreak"):
            whole.append(" ")
        elif piece.type in ("text", "code_inline"):
            whole.append(piece.content)
            if not is_in_link:
                unlinked.append(piece.content)
    return _Words(" ".join("".join(whole).split()), " ".join(unlinked))


def _words_in_html(source: str) -> _Words:
    shown = re.sub(r"<!--.*?-->|<(h\d|summary)\b.*?</\1>", " ", source, flags=re.DOTALL)
    unlinked = re.sub(r"<a\b.*?</a>", " ", shown, flags=re.DOTALL)
    return _Words(_without_tags(shown), _without_tags(unlinked))


def _without_tags(source: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", source)).split())


def _descriptions(snapshot: Snapshot) -> Iterator[Statement]:
    for path in _in_root(snapshot, _MANIFESTS):
        for number, line in numbered_lines(snapshot.text_or_none(path)):
            if match := _DESCRIPTION.fullmatch(line):
                yield Statement(clip(match["text"], _PURPOSE_CHARS), path, number)
