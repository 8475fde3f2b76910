"""All that the index keeps of one file's content. A worker makes it."""

import hashlib
import marshal
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from sidecar.errors import Unreadable
from sidecar.index.catalog import LANGUAGES, language_of
from sidecar.index.facts import Definition, Facts, Import, Uses
from sidecar.index.facts.interface import StoredUnit, stored_unit
from sidecar.index.facts.notebook import Notebook
from sidecar.index.facts.unit import EMPTY
from sidecar.index.terms import runs_of, spelled, vocabulary
from sidecar.workspace.passwords import dialect_of, is_translation
from sidecar.workspace.policy import Policy
from sidecar.workspace.text import clip, split_lines

if TYPE_CHECKING:
    from sidecar.index.facts.parse import Parsed

NO_FACTS = Facts([], Uses(), [], 0)

_TEXT_LINES = 40
_LONGEST_DATA = 500_000
_MINIFIED = "is minified"
_STEP = re.compile(r"[\w-]+")
_PREAMBLE = re.compile(r"\s*(?:#|//|/\*|\*|--|@|\[)")


class Digest(NamedTuple):
    """`tokens` find the file, and the packed parts are each read only by the questions that need them.

    A token is `term_count`: how often the term is in the text. See also `symbol_tokens`.
    `text` is decoded and masked, so that grep has neither to do again.
    `unit` is what the graph reads. It takes longer to make than all the rest, so a long build may leave it for later.
    """

    key: bytes
    length: int
    definitions: int
    problem: str
    tokens: str
    outline: bytes
    links: bytes
    names: bytes
    words: bytes
    terms: bytes
    text: bytes
    unit: StoredUnit | None


# SQLite reads a row from its start, so small ones come first.
PARTS = ("names", "words", "outline", "terms", "links")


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


def content_key(path: str, content: bytes | str) -> bytes:
    """Files of one content share a digest if they are parsed and masked alike."""
    language = language_of(path)
    kind = language and language.name, dialect_of(path).name, is_translation(path)
    data = content if isinstance(content, bytes) else content.encode(errors="replace")
    return hashlib.sha256(f"{kind}\0".encode() + data).digest()[:16]


def digest_file(
    path: str, content: bytes | str, policy: Policy, language: str | None, with_unit: bool = False, problem: str = ""
) -> Digest | None:
    """None for what the policy refuses. With a `problem`, the file is not parsed."""
    try:
        text = policy.admit(path, content)
    except Unreadable:
        return None
    facts, said, parsed = NO_FACTS, text, None
    if language == "notebook":
        with suppress(ValueError):
            said = Notebook(text).text
    if language and not problem and not is_minified(said):
        parsed = _parsed(language, text)
        try:
            facts = parsed.facts
        except Exception as error:
            problem = f"could not be parsed ({clip(str(error), 200)})"
    unit = None
    if with_unit and language and LANGUAGES[language].code:
        unit = _unit(parsed, text) if parsed and not problem else unread_unit(problem or _MINIFIED)
    if not facts.definitions:
        said = said[:_LONGEST_DATA]
    passages, texts = _passages(split_lines(said), list(facts.definitions))
    runs = runs_of(texts)
    terms = spelled(runs)
    counts = Counter(terms.split())
    tokens = [b" ".join(map(b"%s_%d".__mod__, counts.items())).decode()]
    tokens += symbol_tokens("d", [definition.name for definition in facts.definitions])
    owners = {name for found in facts.definitions for name in found.qualified_name.split(".")[-2:-1]}  # `A::f() {}`
    tokens += symbol_tokens("u", [*iter(facts.uses), *owners, *(found.name for found in facts.imports)])
    tokens += symbol_tokens("i", [word for found in facts.imports for word in _imported_words(found)])
    # Passages cover every line that is not blank, so their distinct runs hold all the words.
    words = b" ".join(set(runs)).decode(errors="replace") if len(said) == len(text) and language != "notebook" else text
    qualified_names = [passage.qualified_name for passage in passages]
    return Digest(
        key=content_key(path, content),
        length=counts.total(),
        definitions=len(facts.definitions),
        problem=problem,
        tokens=f" {' '.join(tokens)} ",
        outline=_pack({"columns": _columns(Definition, passages), "definitions": len(facts.definitions)}),
        links=_pack({"uses": facts.uses.code, "imports": _columns(Import, facts.imports), "errors": facts.errors}),
        names=_pack({"names": qualified_names, "kinds": [passage.kind for passage in passages]}),
        words=_checksummed(vocabulary(words)),
        terms=_checksummed(terms),
        text=_checksummed(text.encode(errors="replace")),
        unit=unit,
    )


def unit_of(language: str, text: str) -> StoredUnit:
    """For a digest that was made without its unit."""
    return unread_unit(_MINIFIED) if is_minified(text) else _unit(_parsed(language, text), text)


def unread_unit(problem: str) -> StoredUnit:
    """It is empty. `problem` follows the file's name in a sentence."""
    return stored_unit(EMPTY, "", problem)


def symbol_tokens(role: str, names: list[str]) -> set[str]:
    """Marks the files that define ("d"), use ("u") or import ("i") a name, in any letter case, whatever it holds."""
    return {f"_{role}{zlib.crc32(name.lstrip('#').lower().encode(errors='replace')):x}" for name in names}


def read_outline(outline: bytes) -> Outline:
    return Outline(**_unpack(outline))


def read_facts(outline: bytes, links: bytes) -> Facts:
    shape, stored = read_outline(outline), _unpack(links)
    imports = [*map(Import, *(stored["imports"].get(field, ()) for field in Import._fields))]
    return Facts(shape.passages()[: shape.definitions], Uses(stored["uses"]), imports, stored["errors"])


def read_names(names: bytes) -> tuple[list[str], list[str]]:
    stored = _unpack(names)
    return stored["names"], stored["kinds"]


def read_checksummed(part: bytes) -> bytes:
    return zlib.decompress(part)


def _parsed(language: str, text: str) -> "Parsed":
    from sidecar.index.facts.parse import Parsed

    return Parsed(language, text)


def _unit(parsed: "Parsed", text: str) -> StoredUnit:
    try:
        return stored_unit(parsed.unit(), text)
    except RecursionError:
        return unread_unit("is nested too deeply")
    except Exception as error:  # The reader met a tree that it did not expect.
        return unread_unit(f"could not be read ({clip(repr(error), 200)})")


def _passages(lines: list[str], definitions: list[Definition]) -> tuple[list[Definition], list[str]]:
    owners = [-1] * len(lines)
    outer_first = sorted(enumerate(definitions), key=lambda pair: (pair[1].start_line, -pair[1].end_line))
    taken = 0
    for number, definition in outer_first:
        start, end = min(definition.start_line, len(lines)) - 1, min(definition.end_line, len(lines))
        # The comment above a definition is about it.
        while start > taken and owners[start - 1] == owners[start] and _PREAMBLE.match(lines[start - 1]):
            start -= 1
        owners[start:end] = [number] * (end - start)
        taken = definition.start_line
    passages = list(definitions)
    own: list[list[str]] = [[] for _ in definitions]
    end = 0
    for owner, run in groupby(owners):
        start, end = end, end + len(list(run))
        if owner >= 0:
            own[owner] += lines[start:end]
            continue
        for first in range(start, end, _TEXT_LINES):
            if filled := [at for at in range(first, min(first + _TEXT_LINES, end)) if lines[at].strip()]:
                opening = clip(lines[filled[0]].strip(), 120)
                passages.append(Definition("", "", "text", filled[0] + 1, filled[-1] + 1, opening, ""))
                own.append(lines[filled[0] : filled[-1] + 1])
    return passages, ["\n".join(part) for part in own]


def _columns(kind: type[Definition | Import], rows: Sequence[tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
    return dict(zip(kind._fields, zip(*rows, strict=True), strict=False))


def _imported_words(found: Import) -> list[str]:
    """Those that may name a file. The last step of a module may be an ending, or a member."""
    return [*_STEP.findall(found.module)[-2:], found.name]


def is_minified(text: str) -> bool:
    return len(text) > 50_000 and len(text) > 1000 * text.count("\n")


def _checksummed(data: bytes) -> bytes:
    """Not compressed: unpacking would be a fifth of each search."""
    return zlib.compress(data, 0)


def _pack(value: Any) -> bytes:
    # zlib's checksum keeps damaged bytes from reaching marshal.
    return zlib.compress(marshal.dumps(value), 1)


def _unpack(data: bytes) -> Any:
    return marshal.loads(zlib.decompress(data))
