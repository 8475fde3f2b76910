"""Definitions, the words of code, and imports from what a query captured.

The queries in index/languages/queries/ use these captures:

  @definition        The whole of a definition.
  one of KINDS       The definition's name, which also gives its kind. A @function in a type becomes a method. A
                     @variable becomes a constant if it is in capitals, and else a field if it is in a type. A @member
                     is a field that a constructor's parameter declares.
  @owner             A type that qualifies the name, such as a receiver.
  @scope             The name of a block that qualifies what it holds but defines nothing, such as `impl`.
  @doc, @decorator   A docstring, and an annotation, which is in the definition's lines but not in its signature.
  @import            An import, with its parts @import.module, @import.name and @import.alias. Only a
                     language that has no reader needs these.
  @comment, @text    Code that holds no uses. @named is a @text that holds uses all the same.
"""

import re
import string
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from sidecar.index.facts import CodeWords, Definition, Import
from sidecar.index.facts.captured import MAX_SIGNATURE, ByteRange, CapturedText

# Where patterns give one name several kinds, the first of these wins.
KINDS = (
    "module",
    "enum",
    "interface",
    "trait",
    "struct",
    "class",
    "type",
    "macro",
    "property",
    "method",
    "function",
    "declaration",
    "constant",
    "member",
    "field",
    "variable",
)

_TYPES = {"enum", "interface", "trait", "struct", "class", "type", "scope"}
_HOLDERS = {"", "module", *_TYPES}
# Anywhere but in a holder these are local, and left out.
_VALUES = {"declaration", "constant", "field", "variable", "property"}
_SEPARATOR = re.compile(r"(?:^|(?<=[\w>]))(?:::|[:\\])(?=[\w~])")
_WIDE_SPACE = re.compile(r"[^\S \n]")
_GENERICS = re.compile(r"(?<!operator)<[^=]*>")


class _Scope(NamedTuple):
    end: int
    prefix: str
    kind: str


def definitions_in(source: CapturedText) -> list[Definition]:
    definitions = []
    scopes = [_Scope(len(source.data), "", "")]
    for extent, parts in _grouped(source, "definition", (*KINDS, "scope", "owner", "doc")).items():
        while scopes[-1].end <= extent.start and len(scopes) > 1:
            scopes.pop()
        names: dict[ByteRange, str] = {}
        owner, docstring = "", None
        for part, label in parts:
            if label == "owner":
                owner += _dotted(source.text(*part)) + "."
            elif label == "doc":
                docstring = part
            else:
                names.setdefault(part, label)
        for part, label in names.items():
            scope = _scope_for(label, scopes)
            path = owner + _dotted(source.text(*part))
            *_, name = path.rpartition(".")
            if name in ("", "_") or (label in _VALUES and scope.kind not in _HOLDERS):
                continue
            kind = _refined(label, name, bool(owner) or scope.kind in _TYPES)
            if kind != "scope":
                description = source.describe(extent, part, docstring)
                definitions.append(Definition(name, scope.prefix + path, kind, *description))
            if len(names) == 1:
                scopes.append(_Scope(extent.end, f"{scope.prefix}{path}.", kind))
    return definitions


def words_in(source: CapturedText, letters: str) -> CodeWords:
    """Blanks out all but the names. Splitting what is left takes half as long as having a query capture each name."""
    data, pieces, offset = source.data, list[bytes](), 0
    named = set(source.captured("named"))
    for start, end in sorted(part for label in ("comment", "text", *KINDS) for part in source.captured(label)):
        if start >= offset and (start, end) not in named:
            pieces += data[offset:start], b"\n" * data.count(b"\n", start, end)
            offset = end
    code = b" ".join([b"", *pieces, data[offset:]]).translate(_blanks(letters))
    text = code.replace(b"\n", b" \n ").decode(errors="replace") + " \n"
    return CodeWords(text if text.isascii() else _WIDE_SPACE.sub(" ", text))


def imports_in(source: CapturedText) -> list[Import]:
    imports = []
    for parts in _grouped(source, "import", ("import.module", "import.name", "import.alias")).values():
        steps = [part for part, label in parts if label == "import.module"]
        if not steps:
            continue
        start, end = steps[0].start, max(step.end for step in steps)
        spelling = source.text(start, end).strip("\"'`<>")
        module = Import(spelling, "", "", source.line_at(start))
        found: list[Import] = []
        for part, label in parts:
            text = source.text(*part)
            if label == "import.name":
                found.append(Import(spelling, "*" if text == "_" else text, "", source.line_at(part.start)))
            elif label == "import.alias":
                found.append((found.pop() if found else module)._replace(alias=text))
        imports += found or [module]
    return imports


def _grouped(source: CapturedText, whole: str, labels: tuple[str, ...]) -> dict[ByteRange, list[tuple[ByteRange, str]]]:
    """Groups the captures of these labels by the innermost `whole` around them. Outer ones come first."""
    wholes = sorted(source.captured(whole), key=lambda part: (part.start, -part.end))
    groups: dict[ByteRange, list[tuple[ByteRange, str]]] = {part: [] for part in wholes}
    begun: list[ByteRange] = []
    wholes.reverse()
    captures = [(part, label) for label in labels for part in source.captured(label)]
    for part, label in sorted(captures, key=itemgetter(0)):
        while wholes and wholes[-1].start <= part.start:
            begun.append(wholes.pop())
        while begun and begun[-1].end < part.end:
            begun.pop()
        if begun:
            groups[begun[-1]].append((part, label))
    return groups


def _scope_for(label: str, scopes: list[_Scope]) -> _Scope:
    """A field that a constructor declares is its class's, and `typedef struct a {} b` makes `a` no part of `b`."""
    outside = label == "member" or (label in ("struct", "enum") and scopes[-1].kind == "type")
    return scopes[-2] if outside and len(scopes) > 1 else scopes[-1]


def _refined(kind: str, name: str, is_in_type: bool) -> str:
    if kind == "variable" and len(name) > 1 and name.isupper():
        return "constant"
    if kind == "member" or (kind == "variable" and is_in_type):
        return "field"
    return "method" if kind == "function" and is_in_type else kind


def _dotted(name: str) -> str:
    """Spells a name such as `Stack<T>::push` as it is spelled for every language: `Stack.push`."""
    if name.isidentifier():
        return name
    words = " ".join(name.strip("\"'`").split())
    return _GENERICS.sub("", _SEPARATOR.sub(".", words[:MAX_SIGNATURE])).strip(".")


@cache
def _blanks(letters: str) -> bytes:
    """A table that turns all but line feeds and the characters of names into spaces."""
    kept = f"{string.ascii_letters}{string.digits}_\n{letters}".encode()
    return bytes(byte if byte in kept or byte > 127 else ord(" ") for byte in range(256))
