"""The cells of a Jupyter notebook, at the lines where they stand in its JSON."""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sidecar.index.catalog import LANGUAGES, language_of
from sidecar.index.facts import CodeWords, Definition, Facts
from sidecar.workspace.text import normalize, split_lines, whole_characters

_TOKEN = re.compile(r'(?P<string>"(?:[^"\\\n]++|\\.)*+")(?P<colon>\s*:)?|[][{}\n]')
# Commands to the kernel or the shell, which no grammar reads.
_MAGIC = re.compile(r"^([ \t]*)(?:%{1,2}|!)[A-Za-z].*")


class _Line(NamedTuple):
    """A line of a cell's source. `number` is its line in the file, and `kind` that of its cell."""

    number: int
    kind: str
    text: str


class Notebook:
    """A notebook without its outputs and attachments. Raises `ValueError` for a text that is not in nbformat 4."""

    def __init__(self, text: str) -> None:
        try:
            content = json.loads(text)
            kinds = [cell["cell_type"] for cell in content["cells"]]
            self._language = _language(content.get("metadata", {}))
            self._lines = list(_source_lines(text, kinds))
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("not a notebook") from error

    @property
    def text(self) -> str:
        """What the cells say, each line of it on its line of the file."""
        return _placed(self._lines, [line.text for line in self._lines], " ")

    def facts(self, parse: Callable[[str, str], Facts]) -> Facts:
        """The code cells are read as one program, and the Markdown cells as one document."""
        code = [line for line in self._lines if line.kind == "code"]
        prose = [line for line in self._lines if line.kind == "markdown"]
        program = Facts()
        if self._language and code:
            program = parse(self._language, "\n".join(_MAGIC.sub(r"\1pass", line.text) for line in code))
        sections = parse("markdown", "\n".join(line.text for line in prose)).definitions
        definitions = [_moved(definition, code) for definition in program.definitions]
        definitions += [_moved(section, prose) for section in sections]
        # No errors are counted, since a cell need not be a part of a program.
        return Facts(
            sorted(definitions, key=lambda definition: definition.start_line),
            [entry._replace(line=code[entry.line - 1].number) for entry in program.imports],
            CodeWords(_placed(code, program.words.code.split("\n"), "")),
        )


def _language(metadata: dict[str, dict[str, str]]) -> str | None:
    """The kernel's language, or None if it is not one that is parsed."""
    about = metadata.get("language_info", {})
    name = about.get("name") or metadata.get("kernelspec", {}).get("language") or "python"
    language = LANGUAGES.get(name.lower()) or language_of(about.get("file_extension", ""))
    return language.name if language and language.code else None


def _source_lines(text: str, cell_kinds: list[str]) -> Iterator[_Line]:
    """Finds each line of the cells' source in the JSON. One string may hold several."""
    keys: list[str] = []
    number, cell = 1, -1
    for token in _TOKEN.finditer(text):
        if token[0] in "[{":
            cell += keys == ['"cells"', ""]
            keys.append("")
        elif token[0] in "]}":
            keys.pop()
        elif token["colon"]:
            keys[-1] = token["string"]
        elif token["string"] and keys[:3] == ['"cells"', "", '"source"']:
            source = whole_characters(normalize(json.loads(token["string"])))
            yield from (_Line(number, cell_kinds[cell], line) for line in split_lines(source))
        number += token[0].count("\n")


def _placed(lines: list[_Line], texts: list[str], gap: str) -> str:
    """Puts a text for each line of source on that line of the file. Those that share one are joined by `gap`."""
    rows: list[list[str]] = [[] for _ in range(lines[-1].number if lines else 0)]
    for line, text in zip(lines, texts, strict=False):
        rows[line.number - 1].append(text)
    return "".join(gap.join(row) + "\n" for row in rows)


def _moved(definition: Definition, lines: list[_Line]) -> Definition:
    first, last = (lines[min(line, len(lines)) - 1].number for line in (definition.start_line, definition.end_line))
    return definition._replace(start_line=first, end_line=last)
