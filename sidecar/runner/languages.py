"""What the choice of tests needs to know of each language: which projects test it, and how its code runs unseen."""

import posixpath
import re
from dataclasses import dataclass

from sidecar.index import family_of
from sidecar.runner.projects import Kind

# A method says that it overrides another, or hands on to it, so its base class may call it.
CALLED_BY_BASE = re.compile(r"\bsuper\b|@[Oo]verride\b|^\s*(?:\w+ )*override ", re.MULTILINE)
# A class, or a module, looks up its own members by names that it computes.
REFLECTS_ON_SELF = re.compile(r"\bgetattr\((?:self|cls)\b|\bthis\[")
REFLECTS_ON_MODULE = re.compile(r"\bglobals\(\)|\bsys\.modules\[")
# The patterns that are strings are parts of a search. This one stands before a module whose members are listed.
LISTS_MEMBERS = r"\b(?:getattr|getmembers|vars|entries|values)\("
# A line of a doctest, in Python or in Rust.
EXAMPLE_LINE = r"^\s*(?:>>>|//[/!])"
# An import of the folder that a file lies in, or of one above it.
IMPORTS_FOLDER = r"""from \.+ import|["']\.\.?(?:/\.\.)*/?(?:index[.\w]*)?["']"""
# Go runs this function around all the tests of a package.
WRAPS_ALL_TESTS = "TestMain"


@dataclass(frozen=True)
class Habits:
    """`kinds` are those of the projects that test a language. With none, any project's tests may run its code."""

    kinds: tuple[Kind, ...] = ()
    # A library or the language may call any method, through an interface that its type happens to meet.
    calls_through_interfaces: bool = False
    # Many packages of one application have a module of the same name, such as `views`.
    module_names_repeat: bool = False
    # A stack trace starts at the outermost call.
    traces_inwards: bool = False
    # A test runner may be set to run the examples in ordinary source files.
    has_doctests: bool = False


_HABITS = {
    "python": Habits(("python",), module_names_repeat=True, traces_inwards=True, has_doctests=True),
    "script": Habits(("node",)),
    "go": Habits(("go",), calls_through_interfaces=True),
    "rust": Habits(("cargo",), calls_through_interfaces=True),
    **dict.fromkeys(("java", "kotlin", "scala"), Habits(("maven", "gradle"))),
}


def habits_of(path: str) -> Habits:
    return _HABITS.get(family_of(path), Habits())


def holds_fixtures(path: str) -> bool:
    """Whether a test runner loads the file for all the tests in its folder and below, as pytest does `conftest.py`."""
    return posixpath.basename(path) == "conftest.py"


def lists_packages(path: str) -> bool:
    """Whether a file asks for packages that the user has to install before any test can use them."""
    manifests = ("package.json", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements")
    return posixpath.basename(path).startswith(manifests)


def is_called_by_language(name: str, owner: str = "") -> bool:
    """Whether the language or its loader runs a function of this name, or a method if `owner` is given."""
    known = ("constructor", "toString", "toJSON", owner) if owner else ("init", "main", "default")
    return name.startswith("__") or name in known
