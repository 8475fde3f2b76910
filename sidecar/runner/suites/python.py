"""Python's test runners: pytest, Django's and unittest."""

import configparser
import os
import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import PurePosixPath

from sidecar.runner.copies import Copy
from sidecar.runner.process import Result
from sidecar.runner.projects import Project
from sidecar.runner.suites.junit import read_junit
from sidecar.runner.suites.suite import Case, Suite, SuiteCommand, SuiteFramework
from sidecar.workspace.snapshot import Snapshot

_PYTEST_SECTIONS = {"pytest.ini": "pytest", ".pytest.ini": "pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}
_PYTEST_FILES = ["test_*.py", "*_test.py"]
_NEEDS_PYTEST = re.compile(r"^(?:(?:async )?def test|class Test\w*:|(?:import|from) pytest\b)", re.MULTILINE)
_HAS_TEST_METHOD = re.compile(r"^\s+(?:async )?def test|^class \w+\(.*Test", re.MULTILINE)

# Before Python 3.11 the brackets hold only the class. A docstring's first line may stand before the dots.
_STARTED = re.compile(r"(?P<method>\w+) \((?P<owner>[\w.]+)\)(?:\n.*)? \.\.\. (?P<skipped>skipped)?")
_PROBLEM = re.compile(
    r"^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?P<method>[\w.]+) \((?P<owner>[\w.]+)\)", re.MULTILINE
)
_TOTALS = re.compile(r"^-{70}\nRan \d+ tests? in ", re.MULTILINE)


def _pytest_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    options = _pytest_options(snapshot, project)
    patterns = _words(options, "python_files") or _PYTEST_FILES
    if "--doctest-modules" in _words(options, "addopts"):
        patterns = [*patterns, "*.py"]
    files = [path for path in paths if path.endswith(".py") and any(map(PurePosixPath(path).match, patterns))]
    folders = [project.path(folder) for folder in _words(options, "testpaths")]
    within = [path for path in files if any(fnmatch(path, top) or fnmatch(path, f"{top}/*") for top in folders)]
    files = [path for path in within or files if posixpath.basename(path) not in ("conftest.py", "setup.py")]
    if options is not None or any(posixpath.basename(path) == "conftest.py" for path in paths):
        return files
    if snapshot.exists(project.path("manage.py")):
        return files if any("import pytest" in (snapshot.text_or_none(path) or "") for path in files) else []
    return files if any(_NEEDS_PYTEST.search(snapshot.text_or_none(path) or "") for path in files) else []


def _pytest_options(snapshot: Snapshot, project: Project) -> dict[str, object] | None:
    """The project's settings for pytest, or None if it has none."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        options = tomllib.loads(snapshot.text_or_none(project.path("pytest.toml")) or "")["pytest"]
        return dict(options)
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        options = tomllib.loads(snapshot.text_or_none(project.path("pyproject.toml")) or "")["tool"]["pytest"]
        return dict(options.get("ini_options", options))
    for name, section in _PYTEST_SECTIONS.items():
        with suppress(configparser.Error, KeyError):
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(snapshot.text_or_none(project.path(name)) or "")
            return dict(parser[section])
    return None


def _words(options: dict[str, object] | None, name: str) -> list[str]:
    value = (options or {}).get(name, "")
    return list(map(str, value)) if isinstance(value, list) else str(value).split()


def _pytest_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    options = ["-q", "--tb=short", "--maxfail=0", "--continue-on-collection-errors"]
    report = f"--junitxml={copy.scratch / 'pytest.xml'}"
    chosen = [] if suite.is_whole(files) else suite.relative(files)
    return SuiteCommand([*_pytest_program(suite, copy), *options, report, *chosen], _import_path(suite, copy))


def _pytest_program(suite: Suite, copy: Copy) -> list[str]:
    """The words that start pytest. One that pipx or the like installed serves only a project with no environment."""
    python, pytest = _python(suite, copy), copy.find("pytest", suite.project.folder)
    interpreter = copy.find(python, suite.project.folder)
    has_environment = interpreter and (interpreter.parent.parent / "pyvenv.cfg").exists()
    if pytest and not has_environment and (not interpreter or pytest.parent != interpreter.parent):
        return ["pytest"]
    return [python, "-m", "pytest"]


def _read_pytest(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    return read_junit(suite, copy.collect("pytest.xml", masked=False))


def _unittest_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    names = ("test*.py", "*_test.py")
    files = [path for path in paths if any(fnmatch(posixpath.basename(path), name) for name in names)]
    return [path for path in files if _HAS_TEST_METHOD.search(snapshot.text_or_none(path) or "")]


def _django_files(snapshot: Snapshot, project: Project, paths: Sequence[str]) -> list[str]:
    is_django = "django" in (snapshot.text_or_none(project.path("manage.py")) or "").lower()
    return _unittest_files(snapshot, project, paths) if is_django else []


def _django_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    modules = [_module(suite.project.relative(path)) for path in files]
    words = [_python(suite, copy), "manage.py", "test", "--noinput", "--verbosity=2"]
    # Discovery skips the folders that are no packages, and would find nothing in some layouts.
    in_packages = all(suite.snapshot.exists(posixpath.join(posixpath.dirname(path), "__init__.py")) for path in files)
    return SuiteCommand(words if suite.is_whole(files) and in_packages else [*words, *modules])


def _unittest_command(suite: Suite, files: Sequence[str], copy: Copy) -> SuiteCommand:
    """Runs modules by name. As discovery would, it puts each folder of tests that is no package on the path."""
    folders = dict.fromkeys(posixpath.dirname(path) or "." for path in files)
    loose = [folder for folder in folders if not suite.snapshot.exists(posixpath.join(folder, "__init__.py"))]
    modules = [_module(suite.project.relative(path)) for path in files]
    return SuiteCommand([_python(suite, copy), "-m", "unittest", "-v", *modules], _import_path(suite, copy, loose))


def _read_unittest(suite: Suite, result: Result, copy: Copy) -> Iterator[Case]:
    totals = list(_TOTALS.finditer(result.stderr))
    if not totals:
        return
    text = result.stderr[: totals[-1].start()]
    problems = list(_PROBLEM.finditer(text))
    for started in _STARTED.finditer(text):
        if "_FailedTest" not in started["owner"]:
            yield Case(
                *_place(suite, started["method"], started["owner"]), "skipped" if started["skipped"] else "passed"
            )
    ends = [*(following.start() for following in problems[1:]), len(text)]
    for problem, end in zip(problems, ends, strict=False):
        _heading, _rule, traceback = text[problem.end() : end].partition("-" * 70)
        output = traceback.strip()
        if "_FailedTest" in problem["owner"]:
            yield Case(_unloadable_file(suite, problem["method"]), "", "unloadable", output)
        else:
            yield Case(*_place(suite, problem["method"], problem["owner"]), "failed", output)


def _place(suite: Suite, method: str, owner: str) -> tuple[str | None, str]:
    return suite.locate(owner if owner.endswith(f".{method}") else f"{owner}.{method}")


def _unloadable_file(suite: Suite, module: str) -> str | None:
    """The file of a module that did not load. It is reported by the end of its name, which files may share."""
    files = [path for path in suite.files if f".{_module(path)}".endswith(f".{module}")]
    return files[0] if len(files) == 1 else None


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".").lstrip("-")


def _python(suite: Suite, copy: Copy) -> str:
    return "python" if copy.find("python", suite.project.folder) else "python3"


def _import_path(suite: Suite, copy: Copy, more: Sequence[str] = ()) -> dict[str, str]:
    """Puts the project's own code first, or the tests might pass on a copy of it that was installed earlier."""
    source = suite.project.path("src")
    is_layout = suite.snapshot.under(source) and not suite.snapshot.exists(f"{source}/__init__.py")
    folders = [suite.project.folder, *([source] if is_layout else []), *more]
    return {"PYTHONPATH": os.pathsep.join(str(copy.root / folder) for folder in folders)}


PYTEST = SuiteFramework("pytest", "python -m pytest", "python", _pytest_files, _pytest_command, _read_pytest)
DJANGO = SuiteFramework(
    "manage.py test", "python manage.py test", "python", _django_files, _django_command, _read_unittest
)
UNITTEST = SuiteFramework(
    "unittest", "python -m unittest", "python", _unittest_files, _unittest_command, _read_unittest
)
