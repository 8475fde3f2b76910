"""Next.js: the pages and route handlers of the app and pages folders."""

import posixpath
import re
from collections.abc import Iterator

from sidecar.index.graph.routes.framework import SCRIPT, RouteFramework, trimmed
from sidecar.index.graph.routes.interpreter import Interpreter
from sidecar.index.graph.routes.project import ProjectFiles
from sidecar.index.graph.routes.values import ANY, METHODS, Entry, computed

_FILE = (
    r"(?P<root>(?:[^/]+/)*?)(?:src/)?"
    r"(?:app/(?P<folder>(?:[^/_][^/]*/)*)(?P<role>page|route)|pages/(?P<page>.+?))\.[jt]sx?"
)
_NOT_PAGES = r"_app|_document|_error|.*\.(?:d|test|spec|stories)"


def _is_routed(path: str) -> bool:
    return bool(re.fullmatch(_FILE, path))


def _read(interpreter: Interpreter, path: str) -> Iterator[Entry]:
    project, file = interpreter.project, re.fullmatch(_FILE, path)
    if not file or '"next"' not in project.text(f"{file['root']}package.json"):
        return
    root, folder, role, page = file.groups()
    if page is None:
        # A group and a slot are no part of the path. An intercepting route shows another route's path.
        steps = [step for step in folder.split("/") if not re.fullmatch(r"\(.*\)|@.*", step)]
        exports = {"GET": "default"} if role == "page" else {method: method for method in METHODS}
        if any(step.startswith("(.") for step in folder.split("/")):
            return
    elif re.fullmatch(_NOT_PAGES, page):
        return
    else:
        steps = [posixpath.dirname(page) if posixpath.basename(page) == "index" else page]
        exports = {ANY if page.startswith("api/") else "GET": "default"}
    for method, name in exports.items():
        if exported := project.exported(path, name):
            line, handler = exported
            address = trimmed(_base_path(project, root), *steps)
            yield Entry("route", address, handler, path, range(line, line + 1), method, spelled=name)


def _base_path(project: ProjectFiles, root: str) -> str:
    configuration = "".join(project.text(f"{root}next.config.{ending}") for ending in ("js", "mjs", "ts"))
    setting = re.search(r"""^\s*basePath\b(?:: *["'](?P<path>[^"']*)["'])?""", configuration, re.MULTILINE)
    if not setting:
        return ""
    return computed("basePath") if setting["path"] is None else setting["path"]


FRAMEWORK = RouteFramework(
    "Next.js",
    SCRIPT,
    signs="next react",
    marker=rf"^export (?:default|\{{|.*\b(?:{'|'.join(METHODS)})\b)",
    read=_read,
    holds=_is_routed,
)
