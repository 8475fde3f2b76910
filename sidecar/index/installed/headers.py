"""The C++ classes in the installed headers that a file includes.

They are read as text, since the grammar loses most of the standard library's classes among its macros.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from sidecar.index.installed.outlines import (
    BaseReading,
    TypeOutline,
    bare_code,
    block_from,
    read_outlines,
    without_arguments,
)

_MOST_HEADERS = 500
_SYSTEM_FOLDERS = (
    "/usr/local/include",
    "/usr/include",
    "/opt/homebrew/include",
    "/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk/usr/include",
)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"](\w[\w./+-]*)[>"]', re.MULTILINE)
# GCC's library has second versions of its containers, which only special builds use.
_NOT_FOLLOWED = re.compile(r"^(?:debug|parallel)/|\.\.")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_MEMBER = re.compile(r"\b(\w+)\s*[(;=\[{]")


class Headers:
    """The headers that a file of the project with this text includes, directly or through one another."""

    def __init__(self, text: str) -> None:
        self._text = text

    def read(self, candidates: Sequence[str], member: str) -> BaseReading:
        """Looks for a member in a class. That is known by its bare name, so namesakes and specializations count too."""
        return read_outlines(self._outlines, candidates[-1].split(".")[-1], member)

    def _outlines(self, name: str) -> list[TypeOutline]:
        holding = (text for text in self._included if name in text)
        return [outline for text in holding for outline in _definitions(_code_of(text), re.escape(name))]

    @cached_property
    def _included(self) -> list[str]:
        folders, names, texts = _include_folders(), list(dict.fromkeys(_INCLUDE.findall(self._text))), list[str]()
        for name in names:
            header = next(filter(Path.is_file, (folder / name for folder in folders)), None)
            if not header or _NOT_FOLLOWED.search(name) or len(texts) >= _MOST_HEADERS:
                continue
            with suppress(OSError):
                texts.append(header.read_text("utf-8", errors="replace"))
                names += [inner for inner in dict.fromkeys(_INCLUDE.findall(texts[-1])) if inner not in names]
        return texts


def _include_folders() -> list[Path]:
    """The folders that a compiler searches unasked. Of the standard library's, like `c++/13`, the newest is first."""
    named = os.pathsep.join(os.environ.get(variable, "") for variable in ("CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE"))
    folders = [Path(folder) for folder in (*named.split(os.pathsep), *_SYSTEM_FOLDERS) if folder]
    standard = [version for folder in folders for version in folder.glob("c++/*")]
    return [*folders, *sorted(standard, key=lambda version: version.name.zfill(8), reverse=True)]


@lru_cache(maxsize=64)
def _code_of(header: str) -> str:
    return _DIRECTIVE.sub("", bare_code(header))


def _definitions(code: str, name: str) -> Iterator[TypeOutline]:
    """The classes of a name, and its aliases, each of which has the type that it stands for as its base."""
    head = (
        rf"\b(?:class|struct)\s+(?:[A-Z_]+\s+)*{name}(?:\s*<[^;{{]*?>)?(?:\s+final)?\s*(?::(?!:)(?P<bases>[^;{{]*))?\{{"
    )
    for found in re.finditer(head, code):
        members = _MEMBER.findall(block_from(code, found.end()))
        yield TypeOutline(frozenset(members), _last_names(found["bases"] or ""))
    for by_typedef, by_using in re.findall(
        rf"\btypedef\s+([^;{{}}()]+?)\s+{name}\s*;|\busing\s+{name}\s*=([^;]+);", code
    ):
        yield TypeOutline(frozenset(), _last_names(by_typedef or by_using))


def _last_names(types: str) -> tuple[str, ...]:
    """The bare names in a list of types, such as `vector` and `Base` for `public std::vector<int>, private Base`."""
    return tuple(re.findall(r"(\w+)\W*?(?:,|$)", without_arguments(types).strip()))
