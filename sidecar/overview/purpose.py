"""What a project says that it is: the opening of its README, and the description in its manifest."""

import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sidecar.overview.fact import Fact, files_named, numbered_lines
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import clip

_README_CHARS = 20_000
_PURPOSE_CHARS = 500
_LEAST_WORDS = 4
# A paragraph shorter than this is a slogan, and the next one is shown too.
_ENOUGH_CHARS = 120
_MANIFESTS = r"package\.json|composer\.json|pyproject\.toml|Cargo\.toml|setup\.(?:cfg|py)|pom\.xml"
_DESCRIPTION = re.compile(
    r"""\s{0,4}(?:"?description"?\s*[:=]\s*["']?|<description>)(\w.*?)(?:["'],?|</description>)?\s*"""
)
_INTRODUCTION = re.compile(r"\b(?:about|overview|introduction|description|what is)\b", re.IGNORECASE)
_NOT_THE_PURPOSE = re.compile(
    r"\.\. |:\w+:|\W*(?:!(?:note|warning|important|tip)|note|warning|deprecated)\b", re.IGNORECASE
)


def purpose_of(snapshot: Snapshot) -> list[Fact]:
    readmes = [path for path in files_named(snapshot, r"readme(?:\.(?:md|markdown|rst|txt))?") if "/" not in path]
    facts: list[Fact] = []
    for paragraph in _paragraphs(snapshot, readmes[0]) if readmes else ():
        facts.append(paragraph)
        if len(facts) == 2 or len(paragraph.text) >= _ENOUGH_CHARS:
            break
    described = next(_descriptions(snapshot), None)
    is_news = described and not any(described.text.rstrip(".").lower() in fact.text.lower() for fact in facts)
    return [*facts, described] if described and is_news else facts


def _paragraphs(snapshot: Snapshot, path: str) -> Iterator[Fact]:
    """The prose of the introduction, and later prose that says what something is. Else the title alone."""
    tokens = MarkdownIt("commonmark").parse((snapshot.text_or_none(path) or "")[:_README_CHARS])
    headings: list[Fact] = []
    lists, has_prose = 0, False
    for opening, token in zip([None, *tokens], tokens, strict=False):
        lists += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if lists or not token.map or token.type not in ("inline", "html_block"):
            continue
        text, unlinked = _words(token) if token.type == "inline" else _words_in_html(token.content)
        fact = Fact(clip(text, _PURPOSE_CHARS), path, token.map[0] + 1)
        if opening and opening.type == "heading_open":
            headings.append(fact)
            continue
        is_introduction = len(headings) <= 1 or _INTRODUCTION.search(headings[-1].text)
        is_prose = len(re.findall(r"[^\W\d_]{2,}", unlinked)) >= _LEAST_WORDS and not _NOT_THE_PURPOSE.match(text)
        if is_prose and (is_introduction or (not has_prose and re.search(r"\bis an? ", text))):
            has_prose = True
            yield fact
    if not has_prose:
        yield from [heading for heading in headings if heading.text][:1]


def _words(paragraph: Token) -> tuple[str, str]:
    """A paragraph's text, and the part of it that is not in links."""
    whole, unlinked, in_link = [], [], False
    for piece in paragraph.children or ():
        in_link = {"link_open": True, "link_close": False}.get(piece.type, in_link)
        if piece.type in ("text", "code_inline", "softbreak", "hardbreak"):
            whole.append(piece.content or " " * piece.type.endswith("break"))
            unlinked += [] if in_link else whole[-1:]
    return " ".join("".join(whole).split()), " ".join(unlinked)


def _words_in_html(source: str) -> tuple[str, str]:
    shown = re.sub(r"<!--.*?-->|<(h\d|summary)\b.*?</\1>", " ", source, flags=re.DOTALL)
    unlinked = re.sub(r"<a\b.*?</a>", " ", shown, flags=re.DOTALL)
    return _without_tags(shown), _without_tags(unlinked)


def _without_tags(source: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", source)).split())


def _descriptions(snapshot: Snapshot) -> Iterator[Fact]:
    for path in files_named(snapshot, _MANIFESTS):
        for number, line in numbered_lines(snapshot, path) if "/" not in path else ():
            if found := _DESCRIPTION.fullmatch(line):
                yield Fact(clip(found[1], _PURPOSE_CHARS), path, number)
