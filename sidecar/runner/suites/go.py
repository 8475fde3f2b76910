"""`go test`."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sidecar.runner.copies import Copy
from sidecar.runner.process import Result
from sidecar.runner.projects import Project
from sidecar.runner.suites.suite import Case, Outcome, Suite, SuiteCommand, SuiteFramework
from sidecar.workspace.snapshot import Snapshot

_TEST_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_MODULE = re.compile(r'^module\s+"?(?P<path>[^\s"]+)', re.MULTILINE)
_IGNORED_FOLDER = re.compile(r"(?:^|/)(?:testdata|vendor|[_.][^/]*)/")
_FRAMING = re.compile(r"\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:PASS|FAIL|SKIP):|FAIL\b|PASS$)")
_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
# A longer list of names would not fit in one argument.
_MAX_PATTERN_CHARS = 20_000


def _test_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if path.endswith("_test.go") and not _IGNORED_FOLDER.search(project.relative(path))]


def _command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    words = ["go", "test", "-json", "-vet=off"]
    if suite.is_whole(files):
        return SuiteCommand([*words, "./..."])
    folders = {posixpath.dirname(path) for path in files}
    packages = sorted(
        posixpath.join(".", suite.project.relative(folder or ".")).removesuffix("/.") for folder in folders
    )
    names = "|".join(sorted({name for path in files for name in _functions(suite, path)}))
    takes_all = all(path in files for path in suite.files if posixpath.dirname(path) in folders)
    if takes_all or not names or len(names) > _MAX_PATTERN_CHARS:
        return SuiteCommand([*words, *packages])
    return SuiteCommand([*words, f"-run=^({names})$", *packages])


def _read(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    printed = defaultdict[tuple[str, str], list[str]](list)
    verdicts: dict[tuple[str, str], Outcome] = {}
    for event in _events(result.stdout):
        # The compiler's errors are filed under a name such as `shop/cart [shop/cart.test]`.
        key = event.get("Package") or event.get("ImportPath", ""), event.get("Test", "")
        if not _FRAMING.match(line := event.get("Output", "")):
            printed[key].append(line)
        if event.get("Action") in _OUTCOMES:
            verdicts[key] = _OUTCOMES[event["Action"]]
        if cause := event.get("FailedBuild"):
            printed[key] = list(printed[cause, ""])
    homes = _homes(suite)
    failures = [key for key, verdict in verdicts.items() if verdict == "failed"]
    for (package, test), verdict in verdicts.items():
        inner = f"{test}/" if test else ""
        has_failed_part = any(other == package and name != test and name.startswith(inner) for other, name in failures)
        if verdict == "failed" and has_failed_part:
            continue
        if test:
            output = _output_of(printed, package, test) if verdict == "failed" else ""
            yield Case(homes.get((package, test.partition("/")[0])), test, verdict, output)
        elif verdict == "failed":
            # A test that ends the process gets no verdict of its own.
            unfinished = (lines for key, lines in printed.items() if key[0] == package and key not in verdicts)
            output = "".join([*(line for lines in unfinished for line in lines), *printed[package, ""]])
            yield Case(None, "", "unloadable", output.strip() or result.stderr)


def _output_of(printed: dict[tuple[str, str], list[str]], package: str, test: str) -> str:
    """What a test printed. A subtest's panic is printed under the test that holds it."""
    return "".join(printed[package, test] or printed[package, test.partition("/")[0]]).strip("\n")


def _events(stdout: str) -> Iterator[dict[str, Any]]:
    for line in stdout.split("\n"):
        with suppress(ValueError, TypeError):
            yield dict(json.loads(line))


def _homes(suite: Suite) -> dict[tuple[str, str], str]:
    """The file of each test function, by its package's import path and its name."""
    module = _MODULE.search(suite.text("go.mod"))
    homes: dict[tuple[str, str], str] = {}
    for path in suite.files:
        package = posixpath.dirname(posixpath.join(module["path"] if module else "", suite.project.relative(path)))
        homes |= {(package, name): path for name in _functions(suite, path)}
    return homes


def _functions(suite: Suite, path: str) -> list[str]:
    return [name for name in _TEST_FUNCTION.findall(suite.snapshot.text_or_none(path) or "") if name != "TestMain"]


GO = SuiteFramework("go test", "go test", "go", _test_files, _command, _read)
