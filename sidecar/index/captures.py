"""Definitions and imports from what a query captured. docs/languages.md says what each capture means."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sidecar.index.facts import Definition, Import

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
    "constant",
    "field",
    "variable",
)
MAX_SIGNATURE = 200
MAX_DOC = 160

_TYPES = {"enum", "interface", "trait", "struct", "class", "scope"}
_CALLABLE = {"method", "function"}
_VALUES = {"constant", "field", "variable"}
_KEYWORDS = re.compile(rb"\s*([a-z ]*)")
_SPACE = re.compile(rb"\s*")
_SEPARATOR = re.compile(r"::|[:\\]")
_GENERICS = re.compile(r"<.*>|\[.*\]", re.DOTALL)
_DOC_MARKS = re.compile(r"""^(?:[rRuU]?["']{1,3}|/[/*]+!?|\*+|#+|--+(?:\[=*\[)?)|(?:["']{3}|\*+/)$|</?summary>""")
_PROSE = re.compile(r"(?![@!]|MARK:|eslint-|go:|nolint|shellcheck ).*[^\W_]")


class Capture(NamedTuple):
    """A node, as offsets in bytes and as lines."""

    start: int
    end: int
    first_line: int
    last_line: int


Captures = Mapping[str, list[Capture]]


def definitions_in(captures: Captures, source: bytes) -> list[Definition]:
    layout = _Layout(source, captures.get("comment", []), captures.get("decorator", []))
    definitions = []
    around: list[tuple[int, str, str]] = []
    for extent, parts in _grouped(captures, "definition", (*KINDS, "scope", "owner", "doc")):
        while around and around[-1][0] <= extent.start:
            around.pop()
        _, prefix, outer = around[-1] if around else (0, "", "")
        names: dict[Capture, str] = {}
        docstring, owned = None, False
        for part, label in parts:
            if label == "owner":
                prefix, owned = prefix + _path(source, part) + ".", True
            elif label == "doc":
                docstring = part
            else:
                names.setdefault(part, label)
        for part, label in names.items():
            path = _path(source, part)
            name = path.rpartition(".")[2]
            if not name or name == "_" or (label in _VALUES and outer in _CALLABLE):
                continue
            kind = _refined(label, name, owned or outer in _TYPES)
            if kind != "scope":
                first_line, signature, doc = layout.describe(extent, part, docstring)
                definitions.append(Definition(name, prefix + path, kind, first_line, extent.last_line, signature, doc))
            if len(names) == 1:
                around.append((extent.end, f"{prefix}{path}.", kind))
    return definitions


def imports_in(captures: Captures, source: bytes) -> list[Import]:
    imports = []
    for _, parts in _grouped(captures, "import", ("import.module", "import.name", "import.alias")):
        texts = [(label, _text(source, part).strip("\"'`<>"), part.first_line) for part, label in parts]
        modules = [Import(text, "", "", line) for label, text, line in texts if label == "import.module"]
        if not modules:
            continue
        found: list[Import] = []
        for label, text, line in texts:
            if label == "import.name":
                found.append(Import(modules[0].module, text, "", line))
            elif label == "import.alias":
                found.append((found.pop() if found else modules[0])._replace(alias=text))
        imports += found or modules
    return imports


def _grouped(
    captures: Captures, whole: str, labels: tuple[str, ...]
) -> Iterator[tuple[Capture, list[tuple[Capture, str]]]]:
    """Each `whole`, outer ones first, with the captures for which it is the innermost."""
    wholes = sorted(captures.get(whole, ()), key=lambda capture: (capture.start, -capture.end))
    parts = sorted(((part, label) for label in labels for part in captures.get(label, ())), key=lambda pair: pair[0])
    groups: dict[Capture, list[tuple[Capture, str]]] = {capture: [] for capture in wholes}
    begun: list[Capture] = []
    wholes.reverse()
    for part, label in parts:
        while wholes and wholes[-1].start <= part.start:
            begun.append(wholes.pop())
        while begun and begun[-1].end < part.end:
            begun.pop()
        if begun:
            groups[begun[-1]].append((part, label))
    return iter(groups.items())


def _refined(kind: str, name: str, member: bool) -> str:
    if kind == "variable":
        return "constant" if name.isupper() else "field" if member else kind
    return "method" if kind == "function" and member else kind


def _text(source: bytes, capture: Capture) -> str:
    return source[capture.start : capture.end].decode(errors="replace")


def _path(source: bytes, capture: Capture) -> str:
    """A name as it is written, such as `Stack<T>::push`, in the one spelling of every language: `Stack.push`."""
    text = _text(source, capture)
    if text.isidentifier():
        return text
    *owners, name = _SEPARATOR.sub(".", " ".join(text.strip("\"'`").split())).split(".")
    return ".".join(filter(None, [_GENERICS.sub("", ".".join(owners)), name]))


class _Layout:
    """The text around definitions: their decorators, their comments and their first lines."""

    def __init__(self, source: bytes, comments: list[Capture], decorators: list[Capture]) -> None:
        self.source = source
        self.comments = comments
        self.comment_ending = {comment.last_line: comment for comment in comments}
        self.decorator_before = {self._skip_space(decorator.end): decorator for decorator in decorators}
        self.past_decorator = {decorator.start: after for after, decorator in self.decorator_before.items()}

    def describe(self, extent: Capture, name: Capture, docstring: Capture | None) -> tuple[int, str, str]:
        """The first line, the signature and the doc line."""
        start = top = self._with_keywords(extent.start)
        first_line = extent.first_line
        while decorator := self.decorator_before.get(top):
            top, first_line = decorator.start, decorator.first_line
        while start in self.past_decorator:
            start = self.past_decorator[start]
        doc = self._first_words([docstring] if docstring else self._comments_above(first_line))
        return first_line, self._signature(start, name, extent.end), doc

    def _with_keywords(self, start: int) -> int:
        """Words such as `export const` belong to a definition, though they lie outside its node."""
        lead = _KEYWORDS.fullmatch(self.source, self._line_start(start), start)
        return lead.start(1) if lead else start

    def _signature(self, start: int, name: Capture, end: int) -> str:
        """Up to the end of the line on which the brackets after the name close."""
        source = self.source
        start, end = max(start, name.start - 2 * MAX_SIGNATURE), min(end, name.end + 4 * MAX_SIGNATURE)
        stop = source.find(b"\n", name.end, end)
        while stop >= 0 and source.count(b"(", name.end, stop) > source.count(b")", name.end, stop):
            stop = source.find(b"\n", stop + 1, end)
        stop = end if stop < 0 else stop
        pieces = []
        for comment in self.comments[bisect_left(self.comments, (start,)) : bisect_left(self.comments, (stop,))]:
            pieces.append(source[start : comment.start])
            start = comment.end
        words = b" ".join([*pieces, source[start:stop]]).decode(errors="ignore").split()
        signature = " ".join(words).replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" {[:;,=")
        return _clipped(signature, MAX_SIGNATURE)

    def _comments_above(self, line: int) -> list[Capture]:
        comments = []
        while (comment := self.comment_ending.get(line - 1)) and self._opens_line(comment.start):
            comments.append(comment)
            line = comment.first_line
            if comment.last_line > line:
                break
        return comments[::-1]

    def _first_words(self, comments: list[Capture]) -> str:
        for comment in comments:
            for line in _text(self.source, comment).split("\n", 5)[:5]:
                if _PROSE.match(words := _DOC_MARKS.sub("", line.strip()).strip()):
                    return _clipped(words, MAX_DOC)
        return ""

    def _opens_line(self, start: int) -> bool:
        return self._skip_space(self._line_start(start)) == start

    def _line_start(self, offset: int) -> int:
        """Looks only a short way back, or a minified file would take quadratic time."""
        floor = max(0, offset - MAX_SIGNATURE)
        return max(floor, self.source.rfind(b"\n", floor, offset) + 1)

    def _skip_space(self, offset: int) -> int:
        space = _SPACE.match(self.source, offset)
        return space.end() if space else offset


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
