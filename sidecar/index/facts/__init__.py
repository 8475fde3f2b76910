"""What one file says. Facts depend on that file's content alone, are made in the workers, and are cached by content.

Lines count from 1, and a range of lines includes its last.
"""

from collections import defaultdict
from collections.abc import ItemsView, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sidecar.index.facts.unit import EMPTY

_NEVER_STARTS_A_NAME = "0123456789-"


class Definition(NamedTuple):
    """`qualified_name` joins the enclosing names in the file with dots. `doc` is the start of its comment."""

    name: str
    qualified_name: str
    kind: str
    start_line: int
    end_line: int
    signature: str
    doc: str


class Import(NamedTuple):
    """`module` is as the source spells it. `name` is empty if the module is taken whole, and `*` for all its names.

    A script's default import has the name "default", and its local name as the alias.
    """

    module: str
    name: str
    alias: str
    line: int


class CodeWords(Mapping[str, list[int]]):
    """Maps each word of the code, outside comments and strings, to the lines that mention it without defining it.

    `code` holds those words on their lines, with a space on both sides of each. Most files are only ever asked for a
    word or two, so they are looked for then: a table made in advance would slow indexing by a twentieth.
    """

    def __init__(self, code: str = "") -> None:
        self.code = code

    def __getitem__(self, word: str) -> list[int]:
        lines: list[int] = []
        line, start = 1, 0
        while _is_name(word) and (found := self.code.find(f" {word} ", start)) >= 0:
            line += self.code.count("\n", start, found)
            lines.append(line)
            start = self.code.index("\n", found)
        if not lines:
            raise KeyError(word)
        return lines

    def __iter__(self) -> Iterator[str]:
        return (word for word in set(self.code.split()) if word[0] not in _NEVER_STARTS_A_NAME)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def items(self) -> ItemsView[str, list[int]]:
        table = defaultdict(list)
        for number, line in enumerate(self.code.split("\n"), 1):
            for word in filter(_is_name, set(line.split())):
                table[word].append(number)
        return table.items()


@dataclass(frozen=True)
class Facts:
    """The one record of a file, made from one parse. It feeds the outline, search, the libraries and the graph.

    `definitions` come in the order of the file, outer before inner. `errors` counts syntax errors.
    `unit` is the graph's `Unit`. It stays packed, since unpacking takes longer than reading all the rest.
    `problem` says why the unit is empty, if so. It follows the file's name in a sentence.
    """

    definitions: list[Definition] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    words: CodeWords = field(default_factory=CodeWords)
    errors: int = 0
    unit: bytes = field(default=EMPTY, compare=False, repr=False)  # Equal units need not be packed alike.
    problem: str = ""


class BrokenLanguage(Exception):
    """A language's grammar or query does not load. The other languages are not affected."""


def _is_name(word: str) -> bool:
    return word[:1] not in _NEVER_STARTS_A_NAME and " " not in word
