"""JavaScript's test runners: vitest, jest and `node --test`."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.resources import files as package_files
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from sidecar.runner.copies import Copy
from sidecar.runner.process import Result
from sidecar.runner.projects import Project, text_of
from sidecar.runner.suites.suite import Case, Outcome, Suite, SuiteCommand, SuiteFramework
from sidecar.workspace.snapshot import Snapshot

_SCRIPT = r"\.[cm]?[jt]sx?$"
_NAMED_AS_TEST = re.compile(rf"(?:[./_-](?:test|spec)|/test-[^/]*){_SCRIPT}")
_IN_TEST_FOLDER = re.compile(rf"/(?:__tests__|tests?|specs?)/.*{_SCRIPT}")
_DECLARES_TEST = re.compile(r"(?<![\w.])(?:test|it|describe)(?:\.\w+)*[(`]")
_OTHER_RUNNER = re.compile(r"""["'](?:@playwright/test|node:test)["']""")
_ASSIGNMENT = re.compile(r"(?P<name>\w+)=(?P<value>.*)")
# The options of a project's own test script that say how its tests are loaded. Each takes a value.
_LOADING_OPTIONS = ("--config", "-c", "--env", "--environment", "--root", "--rootDir", "--dir")
_NODE_OPTIONS = ("--import", "--require", "-r", "--loader", "--experimental-loader", "--conditions")
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}


def _files_of(package: str, snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    """The files of vitest or jest. Those that the project's settings leave out are left out by the runner."""
    manifest = _manifest(snapshot, project)
    is_listed = any(package in _table(manifest, key) for key in ("dependencies", "devDependencies"))
    is_configured = package in manifest or any(
        project.relative(path).startswith(f"{package}.config.") for path in paths
    )
    runs_it = _script_words(snapshot, project, package) or (package == "jest" and _uses_react_scripts(manifest))
    if not (is_listed or is_configured or runs_it):
        return []
    candidates = [path for path in paths if _NAMED_AS_TEST.search(f"/{path}") or _declares_tests(snapshot, path)]
    return [path for path in candidates if not _OTHER_RUNNER.search(snapshot.text_or_none(path) or "")]


def _declares_tests(snapshot: Snapshot, path: str) -> bool:
    return bool(_IN_TEST_FOLDER.search(f"/{path}") and _DECLARES_TEST.search(snapshot.text_or_none(path) or ""))


def _node_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    """The files of `node --test`. Where the project's script runs that, a file that only asserts is a test too."""
    has_script = _script_words(snapshot, project, "--test")
    candidates = [path for path in paths if _NAMED_AS_TEST.search(f"/{path}") or _declares_tests(snapshot, path)]
    return [path for path in candidates if has_script or "node:test" in (snapshot.text_or_none(path) or "")]


def _vitest_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    script = _script_words(suite.snapshot, suite.project, "vitest")
    words = ["vitest", "run", *_options(script, "vitest", _LOADING_OPTIONS), "--coverage.enabled=false", "--bail=0"]
    words += [
        "--passWithNoTests",
        "--reporter=dot",
        "--reporter=json",
        f"--outputFile.json={copy.scratch / 'tests.json'}",
    ]
    return SuiteCommand(words if suite.is_whole(files) else [*words, *suite.relative(files)], _variables(script))


def _jest_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    script = _script_words(suite.snapshot, suite.project, "jest")
    environment = _variables(script)
    if "--experimental-vm-modules" in script:
        environment["NODE_OPTIONS"] = "--experimental-vm-modules"
    program = ["react-scripts", "test"] if _uses_react_scripts(_manifest(suite.snapshot, suite.project)) else ["jest"]
    words = [*program, *_options(script, "jest", _LOADING_OPTIONS), "--ci", "--coverage=false", "--bail=0", "--json"]
    words += [
        "--forceExit",
        "--passWithNoTests",
        f"--cacheDirectory={copy.cache / 'jest'}",
        f"--outputFile={copy.scratch / 'tests.json'}",
    ]
    return SuiteCommand(
        words if suite.is_whole(files) else [*words, "--runTestsByPath", *suite.relative(files)], environment
    )


def _read_jest(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    """Reads jest's report, whose format vitest writes too."""
    for report in copy.collect("tests.json", masked=False):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            for file in json.loads(report)["testResults"]:
                yield from _jest_cases(_path(file["name"], copy), file)


def _jest_cases(path: str | None, file: dict[str, Any]) -> Iterator[Case]:
    tests = file["assertionResults"]
    for test in tests:
        name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
        output = "\n".join(test.get("failureMessages") or ())
        yield Case(path, name, _OUTCOMES.get(test["status"], "skipped"), output)
    if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
        yield Case(path, "", "unloadable", file.get("message", ""))


def _node_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    script = _script_words(suite.snapshot, suite.project, "--test")
    reporter = copy.provide("reporter.mjs", (package_files(__package__) / "reporter.mjs").read_text("utf-8"))
    switches = [word for word in script if word.startswith("--experimental-") and word not in _NODE_OPTIONS]
    words = ["tsx" if "tsx" in script[: 1 + len(_variables(script))] else "node", *_options(script, "", _NODE_OPTIONS)]
    words += [*switches, "--test", f"--test-reporter={reporter.as_uri()}"]
    words += [f"--test-reporter-destination={copy.scratch / 'tests.jsonl'}", *suite.relative(files)]
    return SuiteCommand(words, _variables(script))


def _read_node(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    for line in "".join(copy.collect("tests.jsonl", masked=False)).split("\n"):
        with suppress(ValueError, LookupError, TypeError):
            test = json.loads(line)
            case = Case(_path(test["file"], copy), test["name"], test["outcome"], test["output"])
            # Node counts a file with no test as one that passed. That is right only for a script that just asserts.
            is_empty = not (case.name or case.failed) and "node:test" in text_of(suite.snapshot, case.path or "")
            if not is_empty:
                yield case


def _path(absolute: str, copy: Copy) -> str | None:
    file = Path(absolute)
    return file.relative_to(copy.root).as_posix() if file.is_relative_to(copy.root) else None


def _manifest(snapshot: Snapshot, project: Project) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(snapshot.text_or_none(project.path("package.json")) or "{}"))
    return {}


def _table(manifest: dict[str, Any], key: str) -> dict[str, Any]:
    table = manifest.get(key)
    return table if isinstance(table, dict) else {}


def _uses_react_scripts(manifest: dict[str, Any]) -> bool:
    return "react-scripts test" in str(_table(manifest, "scripts").get("test"))


def _script_words(snapshot: Snapshot, project: Project, mark: str) -> list[str]:
    """The first command among the project's test scripts that has a word such as `jest` or `node_modules/.bin/jest`."""
    scripts = _table(_manifest(snapshot, project), "scripts")
    for name in ("test", "test:unit", "unit"):
        for command in re.split(r"&&|\|\||;", str(scripts.get(name, ""))):
            with suppress(ValueError):
                words = [word for word in shlex.split(command) if word != "cross-env"]
                if any(_is_program(word, mark) for word in words):
                    return words
    return []


def _is_program(word: str, program: str) -> bool:
    return posixpath.basename(word).removesuffix(".js") == program


def _variables(script: Sequence[str]) -> dict[str, str]:
    assignments = takewhile(bool, map(_ASSIGNMENT.fullmatch, script))
    return {found["name"]: found["value"] for found in assignments if found}


def _options(script: Sequence[str], program: str, wanted: Sequence[str]) -> list[str]:
    """Those of the wanted options that follow the program's name in a script, with their values."""
    start = next((at for at, word in enumerate(script) if _is_program(word, program)), 0)
    options = []
    for word, following in pairwise([*script[start:], ""]):
        if word in wanted:
            options += [word, following]
        elif word.partition("=")[0] in wanted:
            options.append(word)
    return options


VITEST = SuiteFramework("vitest", "vitest run", "node", partial(_files_of, "vitest"), _vitest_command, _read_jest)
JEST = SuiteFramework("jest", "jest", "node", partial(_files_of, "jest"), _jest_command, _read_jest)
NODE = SuiteFramework("node --test", "node --test", "node", _node_files, _node_command, _read_node)
