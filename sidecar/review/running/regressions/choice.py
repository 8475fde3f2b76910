"""Chooses the test files that a change may break. Where it cannot tell, it chooses the whole suite."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sidecar.index import family_of, role_of
from sidecar.review.running.regressions.code import CodeReader, CodeSymbol, Line
from sidecar.review.running.regressions.edits import EditedLines
from sidecar.review.running.regressions.reach import Node, Trail, Walker, is_prose
from sidecar.runner.dependents import affected
from sidecar.runner.languages import EXAMPLE_LINE, habits_of, holds_fixtures
from sidecar.runner.projects import Project, find_projects, lies_in
from sidecar.runner.suites import Suite
from sidecar.workspace.snapshot import Snapshot

_WORD = re.compile(r"\w+")
# More files than this would not fit on a command line everywhere.
_MAX_NAMED_FILES = 400


@dataclass
class Choice:
    """The files to run of each suite that has any.

    `distances` says, for each edit, how many steps lie between it and each file that it reaches. No test reaches the
    functions that are `untested`. Of those that are `untraced`, it is not known.
    """

    files: list[tuple[Suite, list[str]]] = field(default_factory=list)
    distances: dict[EditedLines, dict[str, int]] = field(default_factory=dict)
    untested: list[CodeSymbol] = field(default_factory=list)
    untraced: list[CodeSymbol] = field(default_factory=list)


def choose(
    code: CodeReader, old: Snapshot | None, edits: Sequence[EditedLines], suites: list[Suite], again: Collection[str]
) -> Choice:
    """Walks from each edit to the tests that may run it. The files in `again` are chosen whatever the edits are."""
    walker = Walker(code, {path for suite in suites for path in suite.files if _holds_only_tests(suite, path)})
    choice, trails = Choice(), dict[Node, Trail]()
    lost = set[str]()
    for edit in edits:
        distances = choice.distances.setdefault(edit, {})
        if _cannot_be_traced(edit):
            lost.add(edit.path)
        for start in _starts(code, walker, old, edit):
            if start not in trails:
                trails[start] = _trail(code, walker, start, choice)
            lost |= trails[start].lost
            for path, steps in trails[start].files.items():
                distances[path] = min(steps, distances.get(path, steps))
    passed = {path for distances in choice.distances.values() for path in distances}.union(again)
    in_doubt = _projects_in_doubt(code.snapshot, [path for path in lost if not holds_fixtures(path)], suites)
    for suite in suites:
        files = [path for path in suite.files if path in passed or _is_under_fixtures(path, lost)]
        if suite.project in in_doubt or len(files) > _MAX_NAMED_FILES:
            files = list(suite.files)
        if files:
            choice.files.append((suite, files))
    return choice


def _holds_only_tests(suite: Suite, path: str) -> bool:
    """Whether a file of a suite is no source file. Some runners take those too, for the tests or examples in them."""
    may_hold_examples = habits_of(path).has_doctests and "test" not in posixpath.basename(path).lower()
    may_be_source = suite.framework.inline or may_hold_examples
    return role_of(path) == "test" or not may_be_source


def _cannot_be_traced(edit: EditedLines) -> bool:
    """Whether an edit is of a file that anything may read, such as a manifest or a template, or of one that is gone."""
    if not family_of(edit.path):
        return not is_prose(edit.path)
    is_gone = edit.change.new_text is None or edit.change.old_path not in (None, edit.path)
    return is_gone and role_of(edit.path) not in ("doc", "example", "benchmark")


def _starts(code: CodeReader, walker: Walker, old: Snapshot | None, edit: EditedLines) -> list[Node]:
    """The symbols that an edit changes, and the users of those that it takes away."""
    path = edit.path
    if edit.change.new_text is None:
        return []
    if not family_of(path):
        return [path] if is_prose(path) else []
    inside = {number: code.symbol_at(Line(path, number)) for number in edit.lines}
    starts: list[Node] = [symbol for symbol in inside.values() if symbol]
    outside = [number for number in edit.code_lines if not inside[number]]
    if not edit.code_lines and edit.removed:
        starts += _around_removal(code, edit)
    elif not edit.lines:
        starts += _whole_file(code, path)
    elif outside:
        starts += _users_of_imports(code, walker, edit, outside) or _whole_file(code, path)
    if old and edit.removes_code:
        starts += _users_of_removed(code, walker, old, edit)
    return list(dict.fromkeys(starts))


def _around_removal(code: CodeReader, edit: EditedLines) -> list[Node]:
    """What held some removed lines: the definition above them or, if they were decorators, the one below."""
    is_indented = all(not line[:1].strip() for line in edit.removed)
    is_decorator = edit.removed[-1].lstrip().startswith(("@", "#["))
    holder = code.symbol_at(Line(edit.path, edit.lines.start if is_decorator else edit.lines.start - 1))
    if holder and is_indented:
        return [holder]
    return _whole_file(code, edit.path) if edit.removes_code else []


def _whole_file(code: CodeReader, path: str) -> list[Node]:
    return [path, *code.symbols(path)]


def _users_of_imports(code: CodeReader, walker: Walker, edit: EditedLines, outside: list[int]) -> list[Node]:
    """The code of a file that uses the names of some edited imports. There is none if other lines were edited too."""
    imports = code.import_lines(edit.path)
    if not imports.issuperset(outside):
        return []
    words = set(_WORD.findall("".join(edit.added + edit.removed)))
    lines = enumerate(code.lines(edit.path), 1)
    users = [number for number, text in lines if number not in imports and not words.isdisjoint(_WORD.findall(text))]
    return [walker.node_at(Line(edit.path, number)) for number in users]


def _users_of_removed(code: CodeReader, walker: Walker, old: Snapshot, edit: EditedLines) -> list[Node]:
    gone = code.names_defined(old, edit.change.old_path or edit.path) - code.names_defined(code.snapshot, edit.path)
    names = {name.split(".")[-1] for name in gone}.intersection(_WORD.findall("".join(edit.removed)))
    if not names:
        return []
    lines = code.matching(rf"\b(?:{'|'.join(sorted(names))})\b", lambda path: family_of(path) == family_of(edit.path))
    # A framework may have called what is gone by its name, so the file's own tests run as well.
    return [edit.path, *map(walker.node_at, lines)]


def _trail(code: CodeReader, walker: Walker, start: Node, choice: Choice) -> Trail:
    """Walks from one start. If no test reaches it, its file is followed too, since the graph may be wrong."""
    trail = walker.walk([start])
    if trail.tested or isinstance(start, str):
        return trail
    if start.is_function and not role_of(start.path):
        is_sure = not (trail.lost or trail.guessed or _has_example(code, start))
        (choice.untested if is_sure else choice.untraced).append(start)
    return walker.walk([start, start.path])


def _has_example(code: CodeReader, symbol: CodeSymbol) -> bool:
    """Whether a doctest or a test's own text spells the name, which the graph may not have seen."""
    name = re.escape(symbol.name)
    in_comment = code.matching(rf"{EXAMPLE_LINE}.*\b{name}\(", lambda path: bool(family_of(path)))
    return bool(in_comment or code.matching(rf"\b{name}\b", lambda path: role_of(path) == "test"))


def _is_under_fixtures(path: str, lost: set[str]) -> bool:
    """Whether a test lies in the folder of a file of fixtures in which a walk was lost."""
    return any(lies_in(path, posixpath.dirname(other) or ".") for other in lost if holds_fixtures(other))


def _projects_in_doubt(snapshot: Snapshot, lost: Sequence[str], suites: list[Suite]) -> set[Project]:
    """The projects around the files in which a walk was lost, and those of a monorepo that depend on them."""
    in_doubt = {suite.project for path in lost for suite in _suites_around(path, suites)}
    projects = find_projects(snapshot)
    for kind in {suite.project.kind for suite in suites}:
        paths = [path for path in lost if kind in (habits_of(path).kinds or (kind,))]
        in_doubt.update(affected(snapshot, [project for project in projects if project.kind == kind], paths))
    return in_doubt


def _suites_around(path: str, suites: list[Suite]) -> list[Suite]:
    """The suites of a file's language in whose project it lies, or which lie below it. With none, all of them."""
    kinds = habits_of(path).kinds
    fitting = [suite for suite in suites if not kinds or suite.project.kind in kinds]
    folder = posixpath.dirname(path)
    below = [suite for suite in fitting if not folder or suite.project.folder.startswith(f"{folder}/")]
    return [*(suite for suite in fitting if suite.project.holds(path)), *below] or fitting
