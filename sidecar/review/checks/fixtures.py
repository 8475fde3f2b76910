"""Pytest's fixtures, which a test uses by naming them as parameters. Each is bound under a name that no code has."""

import ast
import posixpath
from collections.abc import Iterator

from sidecar.review.checks.modules import FIXTURE
from sidecar.review.checks.python_names import Def, last_name


def fixtures_in(tree: ast.Module) -> dict[str, None]:
    return {FIXTURE + node.name: None for node in tree.body if isinstance(node, Def) and _is_fixture(node)}


def requested_by(function: Def) -> Iterator[ast.arg]:
    """Decorators such as `patch` and `given` fill parameters themselves."""
    marks_only = all("mark." in ast.unparse(decorator) for decorator in function.decorator_list)
    if _is_fixture(function) or (function.name.startswith("test") and marks_only):
        yield from function.args.args[: len(function.args.args) - len(function.args.defaults)]


def providers(path: str) -> Iterator[str]:
    """The files in which a test's fixtures are looked for, plugins aside."""
    yield path
    while path:
        path = posixpath.dirname(path)
        yield posixpath.join(path, "conftest.py")


def _is_fixture(function: Def) -> bool:
    return "fixture" in map(last_name, function.decorator_list)
