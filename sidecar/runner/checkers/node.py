"""tsc, vue-tsc and eslint."""

import hashlib
import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sidecar.errors import Unreadable
from sidecar.runner.checkers.checker import CACHE, Checker, Target, ToolCommand, ToolOutput
from sidecar.runner.process import Result
from sidecar.runner.projects import owner
from sidecar.runner.results.lines import diagnostic_at, read_lines
from sidecar.workspace.jsonc import parse_jsonc

_SOURCES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte")
_INPUTS = re.compile(r"\.(?:[cm]?[jt]sx?|vue|svelte|json)$|(?:^|/)(?:\.eslint[\w.]*|pnpm-lock\.yaml|yarn\.lock)$")
_ESLINT_SETTINGS = r"eslint\.config\.[cm]?[jt]s|\.eslintrc(?:\.\w+)?"
_ESLINT_ERROR = 2  # A warning has the severity 1.
_TSC_LINE = re.compile(r"(?P<path>\S.*?)\((?P<line>\d+),(?P<column>\d+)\): error (?P<code>TS\d+): (?P<message>.+)")
_INDENTED = re.compile(r"\s+(\S.*)")
_IMPORT = re.compile(rb"""(?:from|import|require)\s*\(?\s*['"]([^'"\n]+)['"]""")
_LACKS_SETTINGS = re.compile(r"^error TS5083:.*|^.*\.json\(\d+,\d+\): error TS6053:.*", re.MULTILINE)
# With a file that does not parse, or with a fault in its settings, tsc checks no types.
_STOPS_TSC = re.compile(r"^error TS|\.json\(\d+,\d+\): error TS|error TS(?:100[235]|1109|1128|1136|1161|17008):", re.M)


def _uses_tsc(target: Target) -> bool:
    return bool(_tsconfigs(target))


def _tsconfigs(target: Target) -> list[str]:
    """The project's own tsconfig, and those further in that lie above a changed file."""
    inner = []
    for name in target.named(r".+/tsconfig\.json"):
        path = target.project.path(name)
        holds_change = any(changed.startswith(posixpath.dirname(path) + "/") for changed in target.changed)
        is_own = owner(target.projects, path, "node") == target.project and "fixtures" not in name
        if holds_change and is_own:
            inner.append(name)
    return [*(["tsconfig.json"] if target.has("tsconfig.json") and not _is_only_a_base(target) else []), *inner]


def _is_only_a_base(target: Target) -> bool:
    """Whether the tsconfig at the top of a monorepo lists no files, and only holds options that packages extend."""
    if _settings(target, "tsconfig.json").keys() & {"files", "include", "references"}:
        return False
    has_own_change = any(
        owner(target.projects, path, "node") == target.project for path in target.own_changed(_SOURCES)
    )
    packages = (project for project in target.projects if project.kind == "node" and project != target.project)
    inner = (project.path("tsconfig.json") for project in packages if target.project.holds(project.folder))
    return not has_own_change and any(map(target.snapshot.exists, inner))


def _tsc(target: Target) -> Iterator[ToolCommand]:
    name = "vue-tsc" if _uses_vue_tsc(target) else "tsc"
    for tsconfig in dict.fromkeys(part for top in _tsconfigs(target) for part in _parts(target, top)):
        settings = _settings(target, tsconfig)
        if settings.get("references"):
            options = ["--build", tsconfig]
        elif _is_read_as_built(target, settings):
            options = ["--project", tsconfig]
        else:
            state = hashlib.sha256(target.project.path(tsconfig).encode()).hexdigest()[:8]
            options = ["--project", tsconfig, "--noEmit", "--incremental", "--tsBuildInfoFile", f"{CACHE}/tsc-{state}"]
        yield target.check(name, [name, *options, "--pretty", "false"], _read_tsc)


def _uses_vue_tsc(target: Target) -> bool:
    if "vue-tsc" in target.text("package.json"):
        return True
    components = map(target.project.path, target.named(r".*\.vue"))
    has_components = any(owner(target.projects, path, "node") == target.project for path in components)
    return has_components and bool(target.programs.find_own("vue-tsc", target.project.folder))


def _parts(target: Target, tsconfig: str) -> list[str]:
    """The tsconfigs to check. One that only lists others stands for those, unless they need each other's output."""
    settings, folder = _settings(target, tsconfig), posixpath.dirname(tsconfig)
    if settings.get("files") != [] or settings.get("include") or not isinstance(settings.get("references"), list):
        return [tsconfig]
    named = [str(reference.get("path")) for reference in settings["references"] if isinstance(reference, dict)]
    parts = [posixpath.join(folder, name, *([] if name.endswith(".json") else ["tsconfig.json"])) for name in named]
    if any(_settings(target, part).get("references") for part in parts):
        return [tsconfig]
    return list(map(posixpath.normpath, parts))


def _is_read_as_built(target: Target, settings: dict[str, Any]) -> bool:
    """Whether other packages see this one through its output, which then has to be built again in the copy."""
    options = settings.get("compilerOptions")
    output = isinstance(options, dict) and (options.get("declarationDir") or options.get("outDir"))
    is_published = bool(output) and f"{posixpath.normpath(str(output))}/" in target.text("package.json")
    return is_published and target.project.folder != "."


def _settings(target: Target, tsconfig: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(settings := parse_jsonc(target.text(tsconfig)), dict):
            return settings
    return {}


def _read_tsc(result: Result) -> ToolOutput:
    # Without the settings that it extends, tsc goes on with its defaults and objects to sound code.
    if unread := _LACKS_SETTINGS.search(result.stdout):
        return ToolOutput([], gave_up=True, failure=unread[0])
    return ToolOutput(read_lines(result.stdout, _TSC_LINE, _INDENTED), gave_up=bool(_STOPS_TSC.search(result.stdout)))


def _uses_eslint(target: Target) -> bool:
    return bool(target.named(_ESLINT_SETTINGS)) or '"eslintConfig"' in target.text("package.json")


def _eslint(target: Target) -> Iterator[ToolCommand]:
    command = ["eslint", "--format=json"]
    own_names = map(posixpath.basename, filter(target.project.holds, target.changed))
    if target.is_sketch or any("eslint" in name for name in own_names):
        yield target.check("eslint", [*command, "."], _read_eslint)
    elif files := _with_importers(target, [path for path in target.changed if path.endswith(_SOURCES)]):
        yield target.check("eslint", command, _read_eslint, files)


def _with_importers(target: Target, changed: Sequence[str]) -> list[str]:
    """The changed files and their importers, also through an index file. Rules that know types can break those."""
    imports = {}
    for path in target.snapshot.under(target.project.folder):
        if path.endswith(_SOURCES) and path in target.snapshot.tree.entries:
            with suppress(Unreadable):
                named = _IMPORT.findall(target.snapshot.tree.data(path))
                imports[path] = {_module_name(name.decode(errors="replace")) for name in named}

    def importers(paths: set[str]) -> set[str]:
        names = set(map(_module_name, paths))
        return {path for path, imported in imports.items() if not names.isdisjoint(imported)}

    direct = importers(set(changed))
    through_index = importers({path for path in direct if posixpath.basename(path).startswith("index.")})
    return sorted({*target.own_changed(_SOURCES), *direct, *through_index})


def _module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0] if name.endswith(_SOURCES) else name
    return posixpath.basename(folder) if stem == "index" else stem


def _read_eslint(result: Result) -> ToolOutput:
    diagnostics = []
    for file in json.loads(result.stdout[result.stdout.index("[") :]):
        for entry in (entry for entry in file["messages"] if entry["severity"] == _ESLINT_ERROR):
            place = file["filePath"], entry.get("line") or 1, entry.get("column") or 0
            diagnostics.append(diagnostic_at(*place, entry["message"], entry.get("ruleId")))
    return ToolOutput(diagnostics)


CHECKERS = [Checker("node", _INPUTS, _uses_tsc, _tsc), Checker("node", _INPUTS, _uses_eslint, _eslint)]
