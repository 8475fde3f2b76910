"""Reads JUnit XML, which pytest, Maven and Gradle write."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from xml.etree import ElementTree

from sidecar.runner.suites.suite import Case, Suite


def read_junit(suite: Suite, reports: Iterable[str]) -> Iterator[Case]:
    """The cases of some reports. One that was cut short gives none."""
    for report in reports:
        with suppress(ElementTree.ParseError):
            for element in ElementTree.fromstring(report).iter("testcase"):
                yield _case(suite, element)


def _case(suite: Suite, element: ElementTree.Element) -> Case:
    owner, name = element.get("classname", ""), element.get("name", "")
    problems = [child for child in element if child.tag in ("failure", "error")]
    output = "\n".join(problem.text or problem.get("message", "") for problem in problems)
    if any(problem.get("message") == "collection failure" for problem in problems):
        path, _ = suite.locate(f"{owner}.{name}".strip("."))
        return Case(path, "", "unloadable", output)
    path, classes = suite.locate(owner.replace("$", "."))
    name = ".".join(filter(None, [classes, name])) or "its set-up"
    if problems:
        return Case(path, name, "failed", output)
    return Case(path, name, "passed" if element.find("skipped") is None else "skipped")
