"""A file's facts as they are stored: in parts, so that a question reads only what it needs. A worker packs them."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal, NamedTuple

from sidecar.index.catalog import language_of
from sidecar.index.facts import CodeWords, Definition, Facts, Import
from sidecar.index.facts.interface import Summary, interface_of, summary_of
from sidecar.index.facts.unit import Unit
from sidecar.index.store.blobs import checksummed, pack, unpack
from sidecar.index.store.digest import is_minified, searched_text
from sidecar.index.terms import term_lines
from sidecar.workspace.text import clip, split_lines

# What a file does with a name: it defines, uses or imports it.
Role = Literal["d", "u", "i"]

_TEXT_PASSAGE_LINES = 40
_OPENING_CHARS = 120
_NO_OWNER = -1
_MODULE_STEP = re.compile(r"[\w-]+")
_COMMENT_OR_DECORATOR = re.compile(r"\s*(?:#|//|/\*|\*|--|@|\[)")


class PackedFacts(NamedTuple):
    """`symbols` are the `symbol_tokens` that find the file. The functions below read the other parts.

    `terms` has a line for each passage, as in `term_lines`. `code` holds the imports and the words of the code.
    """

    summary: Summary
    symbols: str
    names: bytes
    outline: bytes
    terms: bytes
    code: bytes
    interface: bytes
    unit: bytes


class Outline(NamedTuple):
    """A passage is the lines of a definition that lie in no inner one, or a stretch outside every definition.

    They are kept as a column for each field of `Definition`, by name. The first `definitions` are the file's own.
    """

    columns: dict[str, tuple[Any, ...]]
    definitions: int

    def passage(self, number: int) -> Definition:
        return Definition(**{field: column[number] for field, column in self.columns.items()})

    def passages(self) -> list[Definition]:
        return [*map(Definition, *(self.columns.get(field, ()) for field in Definition._fields))]


def parse_and_pack(path: str, text: str, unit_problem: str = "") -> PackedFacts:
    """With a `unit_problem`, the graph's reader is not run. A grammar can crash the process, so call it in a worker."""
    from sidecar.index.facts.parse import parse

    language = language_of(path)
    if not language or is_minified(searched_text(path, text) if language.name == "notebook" else text):
        return _pack_facts(path, text, Facts(problem="is minified" if language else ""))
    try:
        facts = parse(language.name, text, with_unit=not unit_problem)
    except Exception as error:
        return set_aside(path, text, f"could not be parsed ({clip(str(error), 200)})")
    return _pack_facts(path, text, replace(facts, problem=unit_problem or facts.problem))


def set_aside(path: str, text: str, problem: str) -> PackedFacts:
    """Packs a file as plain text, with no parse. `problem` follows the file's name in a sentence."""
    packed = _pack_facts(path, text, Facts(problem=problem))
    return packed._replace(summary=packed.summary._replace(is_set_aside=True))


def symbol_tokens(role: Role, names: Iterable[str]) -> set[str]:
    """The tokens that mark a file as having these names in a role. Letter case and odd characters do not matter."""
    return {f"_{role}{zlib.crc32(name.lstrip('#').lower().encode(errors='replace')):x}" for name in names}


def read_outline(outline: bytes) -> Outline:
    return Outline(**unpack(outline))


def read_names(names: bytes) -> tuple[list[str], list[str]]:
    stored = unpack(names)
    return stored["names"], stored["kinds"]


def read_facts(summary: Summary, outline: Outline, code: bytes, unit: bytes) -> Facts:
    stored = unpack(code)
    definitions = outline.passages()[: outline.definitions]
    imports = [*map(Import._make, stored["imports"])]
    return Facts(definitions, imports, CodeWords(stored["words"]), summary.syntax_errors, unit, summary.problem)


def _pack_facts(path: str, text: str, facts: Facts) -> PackedFacts:
    passages, passage_texts = _passages(split_lines(searched_text(path, text)), facts.definitions)
    unit = Unit(facts.unit)
    interface = interface_of(unit)
    language = language_of(path)
    code_text = text if language and language.code and not facts.problem else ""
    names = {"names": [passage.qualified_name for passage in passages], "kinds": [passage.kind for passage in passages]}
    return PackedFacts(
        summary=summary_of(facts, unit, interface, code_text),
        symbols=f" {' '.join(_symbols(facts))} ",
        names=pack(names),
        outline=pack(Outline(_columns(passages), len(facts.definitions))._asdict()),
        terms=checksummed(term_lines(passage_texts)),
        code=pack({"words": facts.words.code, "imports": [*map(tuple, facts.imports)]}),
        interface=pack(interface),
        unit=facts.unit,
    )


def _symbols(facts: Facts) -> set[str]:
    # `Stack::push() {}` uses the name of the class, which is not among the words of the code.
    owners = [owner for definition in facts.definitions for owner in definition.qualified_name.split(".")[-2:-1]]
    taken = [entry.alias if entry.name == "default" else entry.name for entry in facts.imports]
    # Either of a module's last two steps may name a file, since the last may be an ending or a member.
    steps = [step for entry in facts.imports for step in _MODULE_STEP.findall(entry.module)[-2:]]
    return (
        symbol_tokens("d", {definition.name for definition in facts.definitions})
        | symbol_tokens("u", {*iter(facts.words), *owners, *taken})
        | symbol_tokens("i", {*steps, *taken})
    )


def _passages(lines: list[str], definitions: list[Definition]) -> tuple[list[Definition], list[str]]:
    """The definitions, then the stretches outside them, and the text of each."""
    passages = list(definitions)
    own_lines: list[list[str]] = [[] for _ in definitions]
    end = 0
    for owner, run in groupby(_owners(lines, definitions)):
        start, end = end, end + len(list(run))
        if owner != _NO_OWNER:
            own_lines[owner] += lines[start:end]
            continue
        for first in range(start, end, _TEXT_PASSAGE_LINES):
            if filled := [row for row in range(first, min(first + _TEXT_PASSAGE_LINES, end)) if lines[row].strip()]:
                opening = clip(lines[filled[0]].strip(), _OPENING_CHARS)
                passages.append(Definition("", "", "text", filled[0] + 1, filled[-1] + 1, opening, ""))
                own_lines.append(lines[filled[0] : filled[-1] + 1])
    return passages, ["\n".join(passage) for passage in own_lines]


def _owners(lines: list[str], definitions: list[Definition]) -> list[int]:
    """For each line, the number of the innermost definition that it lies in, or that it is the comment of."""
    owners = [_NO_OWNER] * len(lines)
    outer_first = sorted(range(len(definitions)), key=lambda n: (definitions[n].start_line, -definitions[n].end_line))
    previous_start = 0
    for number in outer_first:
        definition = definitions[number]
        start, end = min(definition.start_line, len(lines)) - 1, min(definition.end_line, len(lines))
        while start > previous_start and owners[start - 1] == owners[start]:
            if not _COMMENT_OR_DECORATOR.match(lines[start - 1]):
                break
            start -= 1
        owners[start:end] = [number] * (end - start)
        previous_start = definition.start_line
    return owners


def _columns(passages: Sequence[Definition]) -> dict[str, tuple[Any, ...]]:
    return dict(zip(Definition._fields, zip(*passages, strict=True), strict=False))
