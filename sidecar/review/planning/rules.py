"""The project's own instructions to reviewers, as they apply to a path."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from sidecar.errors import Unreadable
from sidecar.workspace.git import LINK, GitTree
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import decode

_NAMES = ("review.md", "agents.md", "claude.md", ".claude/claude.md")
# A rules file takes in another with `@path`. Code is matched first, so that an `@` in it imports nothing.
_IMPORT = re.compile(r"```.*?```|`[^`\n]*`|(?<!\S)@(\S*[^\s.,;:)])", re.DOTALL)
_MAX_FILES = 20


@dataclass(frozen=True)
class RulesFile:
    """The text of one rules file, which governs the files under `folder`."""

    path: str
    folder: str
    text: str


class Rulebook:
    """Reads the rules for each path, which share `max_chars`. `problems` says what was cut, or could not be read."""

    def __init__(self, snapshot: Snapshot, max_chars: int) -> None:
        self.problems: dict[str, str] = {}
        self._snapshot = snapshot
        self._max_chars = max_chars
        self._for_folder = cache(lambda folder: self._capped(self._gathered(folder)))
        self._spellings = {path.lower(): path for path in snapshot.tree.entries if path.lower().endswith(_NAMES)}

    def for_path(self, path: str) -> tuple[RulesFile, ...]:
        return self._for_folder(PurePosixPath(path).parent)

    def _gathered(self, nearest: PurePosixPath) -> list[RulesFile]:
        """A folder's rules, nearest first. A file counts once, however many names, links and imports lead to it."""
        rules: list[RulesFile] = []
        for folder in (nearest, *nearest.parents):
            pending = list(self._names_in(folder))
            while pending and len(rules) < _MAX_FILES:
                rule = self._read(pending.pop(0), str(folder))
                if rule and rule.text and all(rule.text != other.text for other in rules):
                    rules.append(rule)
                    imports = list(filter(None, _IMPORT.findall(rule.text[: self._max_chars])))[:_MAX_FILES]
                    pending += [_beside(rule.path, name) for name in imports]
        return rules

    def _names_in(self, folder: PurePosixPath) -> Iterator[str]:
        for name in _NAMES:
            usual = PurePosixPath(name).with_stem(PurePosixPath(name).stem.upper())
            yield self._spellings.get(str(folder / name).lower(), str(folder / usual))

    def _read(self, name: str, folder: str) -> RulesFile | None:
        snapshot, tree = self._snapshot, self._snapshot.tree
        try:
            if not isinstance(tree, GitTree):
                name = snapshot.resolve(name)
            elif tree.reason_for(name) == LINK:
                name = _beside(name, decode(tree.repository.blob(tree.others[name].blob) or b"") or "")
            return RulesFile(name, folder, snapshot.read(name).strip()) if snapshot.exists(name) else None
        except Unreadable as error:
            if snapshot.exists(name):
                self.problems[name] = f"The rules in {name} were not read: {error.reason}."
            return None

    def _capped(self, rules: list[RulesFile]) -> tuple[RulesFile, ...]:
        """Short files are kept whole, and the long ones share what is left."""
        room, kept = self._max_chars, {}
        for done, rule in enumerate(sorted(rules, key=lambda rule: len(rule.text))):
            text = rule.text[: room // (len(rules) - done)]
            room -= len(text)
            kept[rule] = RulesFile(rule.path, rule.folder, text)
            if text != rule.text:
                cut = f"were cut to the first {len(text):,} of {len(rule.text):,} characters"
                self.problems[rule.path] = f"The rules in {rule.path} {cut}."
        return tuple(kept[rule] for rule in rules)


def _beside(path: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
