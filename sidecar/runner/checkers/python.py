"""mypy, pyright, ty and ruff."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sidecar.runner.checkers.checker import Checker, Target, ToolCommand, ToolOutput
from sidecar.runner.process import Result
from sidecar.runner.results.lines import diagnostic_at, read_lines

_SOURCES = (".py", ".pyi")
_INPUTS = re.compile(r"\.(?:pyi?|toml|ini|cfg|lock)$|(?:^|/)(?:py\.typed|pyrightconfig\.json)$|requirements.*\.txt$")
_LISTS_OF_PACKAGES = r"pyproject\.toml|setup\.(?:py|cfg)|Pipfile|[\w.-]*requirements(?:/?[\w.-]*)\.(?:txt|in)"
_SCRIPTS = r"Makefile|[Jj]ustfile|tox\.ini|pyproject\.toml|scripts/[\w.-]+|\.github/workflows/.*|\.gitlab-ci\.yml"
_RUFF_SETTINGS = ("ruff.toml", ".ruff.toml", "pyproject.toml")
_MYPY_FLAGS = re.compile(r"--(?:strict|ignore-missing-imports|explicit-package-bases|check-untyped-defs)")
_MYPY_LINE = re.compile(
    r"(?P<path>.+?):(?P<line>\d+):(?:(?P<column>\d+):)?(?:\d+:\d+:)? error: (?P<message>.+?)(?:  \[(?P<code>[\w-]+)\])?"
)
_TY_LINE = re.compile(
    r"(?P<path>.+?):(?P<line>\d+):(?P<column>\d+): (?P<level>error|warning)\[(?P<code>[\w-]+)\]:? (?P<message>.+)"
)


class _Invocation(NamedTuple):
    """All the words that follow a tool's name in a script, and those of them that name the project's code."""

    words: list[str]
    places: list[str]


def _is_installed_for(target: Target, name: str) -> bool:
    """Whether the project asks for a tool and has it. Another package may have brought it into the environment."""
    is_listed = re.compile(rf"(?<![\w.-]){name}(?![\w.-])").search
    if not any(is_listed(target.text(listing)) for listing in target.named(_LISTS_OF_PACKAGES)):
        return False
    return bool(target.programs.find_own(name, target.project.folder))


def _has_section(target: Target, tool: str) -> bool:
    return bool(re.search(rf"^\s*\[+tool\.{tool}[].]", target.text("pyproject.toml"), re.MULTILINE))


def _mypy_settings(target: Target) -> str:
    texts = "\n".join(map(target.text, ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")))
    return "".join(re.findall(r"^\[(?:tool\.)?mypy\].*\n?(?:(?!\[).*\n?)*", texts, re.MULTILINE))


def _uses_mypy(target: Target) -> bool:
    is_set_up = target.has("mypy.ini", ".mypy.ini") or _has_section(target, "mypy") or _mypy_settings(target)
    return bool(is_set_up) or _is_installed_for(target, "mypy")


def _mypy(target: Target) -> Iterator[ToolCommand]:
    command = ["mypy", "--no-pretty", "--show-column-numbers"]
    flags, places = _as_the_project_runs(target, "mypy")
    command += filter(_MYPY_FLAGS.fullmatch, flags)
    if re.search(r"^\s*(?:files|packages|modules)\s*=", _mypy_settings(target), re.MULTILINE):
        yield target.check("mypy", command, _read_mypy)
        return
    check = target.check("mypy", [*command, *(places or ["."])], _read_mypy)
    # Two files with one name, such as conftest.py, stop mypy unless it names modules from the project's folder.
    explicit = replace(check, command=(*check.command, "--explicit-package-bases"), environment={"MYPYPATH": "src"})
    is_ambiguous = re.compile("Duplicate module named|Source file found twice").search
    yield replace(check, retry=lambda result: explicit if is_ambiguous(result.output) else None)


def _as_the_project_runs(target: Target, tool: str) -> _Invocation:
    """How the project's scripts call a tool. They may leave the tests out, for example."""
    for script in target.named(_SCRIPTS):
        for call in re.findall(rf"^[^#\n]*?(?<![\w.-]){tool} +([^\n;&|#]+)", target.text(script), re.MULTILINE):
            words = [word.strip("\"',") for word in call.split()]
            paths = [(word, target.project.path(word)) for word in words if not word.startswith("-")]
            places = [word for word, path in paths if _holds_python(target, path)]
            if places:
                return _Invocation(words, places)
    return _Invocation([], [])


def _holds_python(target: Target, path: str) -> bool:
    files = [path] if target.snapshot.exists(path) else target.snapshot.under(path)
    return any(file.endswith(_SOURCES) for file in files)


def _read_mypy(result: Result) -> ToolOutput:
    return ToolOutput(read_lines(result.stdout, _MYPY_LINE), gave_up=result.status not in (0, 1))


def _uses_pyright(target: Target) -> bool:
    names = ("pyright", "basedpyright")
    is_used = (_has_section(target, name) or _is_installed_for(target, name) for name in names)
    return target.has("pyrightconfig.json") or any(is_used)


def _pyright(target: Target) -> Iterator[ToolCommand]:
    is_based = _has_section(target, "basedpyright") or target.programs.find_own("basedpyright", target.project.folder)
    name = "basedpyright" if is_based else "pyright"
    check = target.check(name, [name, "--outputjson", *_as_the_project_runs(target, name).places], _read_pyright)
    yield replace(check, environment={"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"})


def _read_pyright(result: Result) -> ToolOutput:
    said = json.loads(result.stdout[result.stdout.index("{") :])["generalDiagnostics"]
    diagnostics = []
    for error in (entry for entry in said if entry["severity"] == "error"):
        start = error.get("range", {}).get("start", {"line": 0, "character": 0})
        place = error["file"], start["line"] + 1, start["character"] + 1
        diagnostics.append(diagnostic_at(*place, error["message"].replace("\xa0", " "), error.get("rule")))
    return ToolOutput(diagnostics, gave_up=result.status not in (0, 1))


def _uses_ty(target: Target) -> bool:
    return target.has("ty.toml") or _has_section(target, "ty") or _is_installed_for(target, "ty")


def _ty(target: Target) -> Iterator[ToolCommand]:
    places = _as_the_project_runs(target, "ty check").places
    yield target.check("ty", ["ty", "check", "--output-format=concise", *places], _read_ty)


def _read_ty(result: Result) -> ToolOutput:
    diagnostics = [] if result.passed else read_lines(result.stdout, _TY_LINE)
    return ToolOutput(diagnostics, gave_up=result.status not in (0, 1))


def _uses_ruff(target: Target) -> bool:
    return target.has("ruff.toml", ".ruff.toml") or _has_section(target, "ruff") or _is_installed_for(target, "ruff")


def _ruff(target: Target) -> Iterator[ToolCommand]:
    """Checks the changed files, or all if the settings changed, since Ruff looks at one file at a time."""
    command = ["ruff", "check", "--no-fix", "--force-exclude", "--output-format=json"]
    if target.own_changed(_RUFF_SETTINGS):
        yield target.check("ruff", command, _read_ruff)
    elif files := target.own_changed(_SOURCES):
        yield target.check("ruff", command, _read_ruff, files)


def _read_ruff(result: Result) -> ToolOutput:
    diagnostics = []
    for entry in json.loads(result.stdout):
        place = entry["filename"], entry["location"]["row"], entry["location"]["column"]
        if not entry.get("cell"):
            diagnostics.append(diagnostic_at(*place, entry["message"], entry["code"]))
    return ToolOutput(diagnostics)


CHECKERS = [
    Checker("python", _INPUTS, _uses_mypy, _mypy),
    Checker("python", _INPUTS, _uses_pyright, _pyright),
    Checker("python", _INPUTS, _uses_ty, _ty),
    Checker("python", _INPUTS, _uses_ruff, _ruff),
]
