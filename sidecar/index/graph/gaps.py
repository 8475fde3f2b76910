"""Where a name stands that the graph does not see: in files that it could not read, and outside code."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import filterfalse
from pathlib import PurePosixPath
from typing import NamedTuple

from sidecar.errors import Unreadable
from sidecar.index.catalog import family_of, is_resolved, language_of
from sidecar.index.graph.files import Files
from sidecar.index.layout import is_source_code, role_of
from sidecar.index.search.grep import Grep, Match
from sidecar.report import Omission, Reference
from sidecar.workspace.generated import is_lock_file

MAX_MENTIONS = 100

# These keep the work bounded for a very common name, for an impact with many symbols, and for a huge generated file.
_MAX_LINES = 20_000
_NAMES_AT_ONCE = 50
_LARGEST_SCANNED_BYTES = 100_000_000
_INTERPRETER = re.compile(r"#!.*\b(?:python|uv|node|deno|bun|tsx|ruby|php)")
_COMMENT = re.compile(r"\s*(?:#(?![\[!]|include|define|if)|//|/\*|\*(?:\s|/|$)|--\s)")
_STRING = re.compile(r""""(?:\\.|[^"\\])*"|(?<!\w\w)'(?:\\.|[^'\\])*'|(?<!`)`[^`]+`(?!`)""")
# A shell script names what it runs, as a manifest does. A component's markup is a template.
_SCRIPTS = ("bash",)
_COMPONENTS = ("vue", "svelte")


class Gaps(NamedTuple):
    """The files that hold a name and were not read, and the lines outside code that spell it.

    `more_mentions` says that `mentions` were cut. `unread_at` has the first line with the name in each unread file.
    """

    unread: tuple[Omission, ...] = ()
    mentions: tuple[Reference, ...] = ()
    more_mentions: bool = False
    unread_at: Mapping[str, int] = {}


def gaps_for(names: Collection[str], families: Collection[str], files: Files, grep: Grep) -> Gaps:
    """Finds the gaps for some names. `families` are those of the definitions that have these names."""
    words = sorted(name for name in names if re.fullmatch(r"\W?\w+\W?", name))
    finder = _Finder(files, grep, families)
    for start in range(0, len(words), _NAMES_AT_ONCE):
        finder.look_for(words[start : start + _NAMES_AT_ONCE])
    mentions = sorted(finder.mentions.values(), key=_nearest_to_code)
    unread = [Omission(path=path, reason=reason) for path, reason in sorted(finder.unread.items())]
    return Gaps(tuple(unread), tuple(mentions[:MAX_MENTIONS]), len(mentions) > MAX_MENTIONS, finder.unread_at)


class _Finder:
    def __init__(self, files: Files, grep: Grep, families: Collection[str]) -> None:
        self.unread: dict[str, str] = {}
        self.unread_at: dict[str, int] = {}
        self.mentions: dict[tuple[str, int], Reference] = {}
        self._files = files
        self._grep = grep
        self._families = families
        self._why_unread = cache(self._find_why_unread)
        self._lines_understood = cache(self._find_lines_understood)

    def look_for(self, names: list[str]) -> None:
        # A query may join a field's name to others with two underscores, so the pattern does not end at a word's edge.
        anywhere = "(?:" + "|".join(map(re.escape, names)) + ")"
        whole = re.compile(rf"(?:(?<![\w$])|(?<=[^\W_]__)){anywhere}(?:(?![\w$])|(?=__[^\W_]))")
        # What is plain code throughout can hide a name only in a string, so most files need no search.
        ruled_out = set(filter(_is_resolved_throughout, self._files.not_quoting(names)))
        paths = list(filterfalse(ruled_out.__contains__, self._files.snapshot.paths))
        for match in self._lines(paths, anywhere, whole, read_as_code=False):
            if reason := self._why_unread(match.path):
                self._name_unread(match, reason)
            elif self._is_script(match.path):
                self._name_unread(match, "it is a script whose name does not say its language")
            elif not _is_code(match.path):
                self._mention(match, "")
            elif not self._is_understood(match, names):
                self._weigh(match, whole)
        # In sound code only a string can hide the name, and a search that asks for a quote finds far fewer lines.
        for match in self._lines(paths, rf"[\"'`].*{anywhere}.*[\"'`]", whole, read_as_code=True):
            if _is_in_string(match.text, whole) and not self._is_understood(match, names):
                self._mention(match, "in a string")
        self._look_in_large_files(whole)

    def _lines(self, paths: list[str], pattern: str, whole: re.Pattern[str], *, read_as_code: bool) -> Iterator[Match]:
        def is_wanted(path: str) -> bool:
            return not is_lock_file(path) and self._is_wholly_read(path) == read_as_code

        matches = self._grep.search(self._files.snapshot, pattern, is_wanted, _MAX_LINES, None, paths).matches
        self._files.check()
        return (match for match in matches if whole.search(match.text))

    def _is_wholly_read(self, path: str) -> bool:
        if not _is_code_throughout(path) or self._why_unread(path):
            return False
        return family_of(path) not in self._families or not self._files.has_syntax_errors(path)

    def _find_why_unread(self, path: str) -> str:
        family = family_of(path)
        if family in self._families:
            problem = self._files.problem(path)
            return problem and f"it {problem}"
        if _is_code(path) and not is_resolved(path):
            return "names are not resolved in its language"
        return ""

    def _is_understood(self, match: Match, names: list[str]) -> bool:
        """Whether the graph saw one of the names on that line, whatever it took it for."""
        return match.line in self._lines_understood(match.path, tuple(names))

    def _find_lines_understood(self, path: str, names: tuple[str, ...]) -> set[int]:
        if family_of(path) not in self._families:
            return set()
        unit = self._files[path].unit
        used = {use.line for name in names for use in unit.uses(name) if not (unit.errors and use.guarded)}
        defined = {unit.symbols[number].line for name in names for number in unit.by_name.get(name, ())}
        return used | defined

    def _weigh(self, match: Match, whole: re.Pattern[str]) -> None:
        """Sorts a line that the graph passed over, in a component or in a file with a syntax error."""
        if _COMMENT.match(match.text):
            return
        if _language(match.path) in _COMPONENTS:
            self._mention(match, "")
        elif _is_in_string(match.text, whole):
            self._mention(match, "in a string")
        else:
            self._name_unread(match, f"it has a syntax error, and line {match.line} was not understood")

    def _name_unread(self, match: Match, reason: str) -> None:
        self.unread.setdefault(match.path, reason)
        self.unread_at.setdefault(match.path, match.line)

    def _is_script(self, path: str) -> bool:
        has_ending = "." in PurePosixPath(path).name
        return not has_ending and bool(_INTERPRETER.match(self._files.snapshot.text_or_none(path) or ""))

    def _mention(self, match: Match, note: str) -> None:
        place = {"path": match.path, "start_line": match.line, "end_line": match.line}
        self.mentions[match.path, match.line] = Reference(**place, excerpt=match.text, note=note)

    def _look_in_large_files(self, whole: re.Pattern[str]) -> None:
        """No search covers the files that are too large to index, so their bytes are scanned here."""
        snapshot = self._files.snapshot
        policy = snapshot.policy
        large = {path: entry for path, entry in snapshot.tree.entries.items() if entry.size > policy.max_file_bytes}
        for path, entry in large.items():
            if path not in snapshot.overlay and _is_code(path) and not policy.is_secret(path):
                with suppress(Unreadable):
                    is_too_large = entry.size > _LARGEST_SCANNED_BYTES
                    if is_too_large or re.search(whole.pattern.encode(), snapshot.tree.data(path)):
                        self.unread[path] = f"it is {policy.refusal(path, entry.size)}"


def _language(path: str) -> str:
    language = language_of(path)
    return language.name if language else ""


def _is_code(path: str) -> bool:
    return is_source_code(path) and _language(path) not in _SCRIPTS


@lru_cache(maxsize=50_000)
def _is_code_throughout(path: str) -> bool:
    """Whether a file is code with no markup or commands, in which a name could stand outside a string."""
    return _language(path) not in _SCRIPTS + _COMPONENTS and bool(family_of(path) or is_source_code(path))


@lru_cache(maxsize=50_000)
def _is_resolved_throughout(path: str) -> bool:
    return _is_code_throughout(path) and is_resolved(path)


def _is_in_string(line: str, whole: re.Pattern[str]) -> bool:
    return not _COMMENT.match(line) and any(map(whole.search, _STRING.findall(line)))


def _nearest_to_code(mention: Reference) -> tuple[object, ...]:
    """Templates and settings come first, then strings, then tests. Prose is the least likely to be a use."""
    role = role_of(mention.path)
    return role == "doc", role not in ("", "data"), bool(mention.note), mention.path, mention.start_line
