"""What parsing learns about one file. Lines count from 1 and are inclusive."""

from typing import NamedTuple


class Definition(NamedTuple):
    """`qualified_name` joins the enclosing names in the file with dots. `doc` is the first line of its comment."""

    name: str
    qualified_name: str
    kind: str
    start_line: int
    end_line: int
    signature: str
    doc: str


class Import(NamedTuple):
    """`module` is as the source spells it. `name` is empty if the module is taken whole, and `*` for all its names."""

    module: str
    name: str
    alias: str
    line: int


class Facts(NamedTuple):
    """`definitions` come in the order of the file, outer before inner. `errors` counts syntax errors.

    `uses` maps each word of the code, outside comments and strings, to the lines that mention it without defining it.
    """

    definitions: list[Definition]
    uses: dict[str, list[int]]
    imports: list[Import]
    errors: int


class BrokenLanguage(Exception):
    """A language's grammar or query does not load. The other languages are not affected."""
