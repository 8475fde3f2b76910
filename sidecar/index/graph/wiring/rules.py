"""What a framework's rules are, and what they find in a file."""

import re
from collections.abc import Callable, Iterable
from enum import Enum
from typing import NamedTuple

from sidecar.index.graph.wiring.text import SourceText

DEFINE = "define"
EACH = "[]"  # the step from a collection to one of its items
ANY_NAME = "*"  # the prop that a component defines if it also takes props that it does not name
WHOLE_FILE = "<file>"  # the owner of the props of a component that is a file


class Kind(Enum):
    """What a rule finds. Each value is what a message calls it."""

    VARIABLE = "environment variable"
    SETTING = "setting"
    TEMPLATE = "template"
    ROUTE = "route name"  # Its owner is its namespace, which a use gives as its one step if it is known.
    PROP = "prop"
    COLUMN = "column"  # defined by a schema, where the graph has no symbol for it
    FIELD = "field"  # defined in a model's class
    QUERY = "query"  # code that names a column or a field
    ATTRIBUTE = "attribute"  # code that reads a member, which may be a column or a field
    MEMBER = "member"  # a template that names a member of any kind
    FUNCTION = "function"  # a template that names a helper, a tag or a filter
    LOCAL = "name"  # a component's markup that names something of its script


# For each kind of definition that the rules find, the kinds of its uses.
USES = {
    Kind.VARIABLE: (Kind.VARIABLE,),
    Kind.SETTING: (Kind.SETTING,),
    Kind.TEMPLATE: (Kind.TEMPLATE,),
    Kind.ROUTE: (Kind.ROUTE,),
    Kind.PROP: (Kind.PROP, Kind.LOCAL),
    Kind.COLUMN: (Kind.QUERY, Kind.ATTRIBUTE, Kind.MEMBER),
    Kind.FIELD: (Kind.QUERY, Kind.ATTRIBUTE, Kind.MEMBER),
}


class Sighting(NamedTuple):
    """A name, spelt between two offsets of a text. `access` is "read", "call", "write" or `DEFINE`.

    A use gives the `steps` that lead to its owner, where those are certain. Otherwise it gives `hints` at the owner's
    name, or at the path of a helper's file. It also means a definition that has one of its `aliases`, as a property
    means its getter. One that `is_optional` has a default, and one that `needs_no_import` may mean what any module
    exports. A definition gives its `owner`, and a relation the model that it `leads_to`.

    `doubt` is a clause that says why a use may work without its definition. A definition that is `dropped` undoes
    those before it, as a migration does. The finder fills in `kind`, `family`, `path` and `line`.
    """

    name: str
    start: int
    end: int
    access: str = "read"
    steps: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    is_optional: bool = False
    owner: str = ""
    leads_to: str = ""
    doubt: str = ""
    dropped: bool = False
    needs_no_import: bool = False
    kind: Kind = Kind.MEMBER
    family: str = ""
    path: str = ""
    line: int = 0

    @property
    def names(self) -> tuple[str, ...]:
        return *self.aliases, self.name


class Rule(NamedTuple):
    """Reads the files that have one of the `endings`, and whose path holds the pattern `where`.

    A use means only definitions of its own `family`, which is that of a language. A rule that `defines` finds
    definitions, and any other finds uses. Patterns are kept as strings, so that a rule costs nothing until it runs.
    """

    kind: Kind
    family: str
    endings: tuple[str, ...]
    find: Callable[[SourceText], Iterable[Sighting]]
    where: str = ""
    defines: bool = False

    def reads(self, path: str) -> bool:
        return path.endswith(self.endings) and bool(re.search(self.where, path))


def sighted(match: re.Match[str], access: str = "read", group: int | str = "name") -> Sighting:
    """The sighting of a match's group. It is optional if a group named `default` matched too."""
    return Sighting(match[group], *match.span(group), access, is_optional=bool(match.groupdict().get("default")))


def route_named(match: re.Match[str], doubt: str = "") -> Sighting:
    """The use of a route's name, from the groups `namespace` and `name`. An empty namespace is the current one."""
    if match["namespace"] == "":
        return sighted(match)._replace(doubt=doubt or "it depends on the view that runs this")
    return sighted(match)._replace(steps=(match["namespace"] or "",), doubt=doubt)


def matching(*patterns: str, access: str = "read", doubt: str = "") -> Callable[[SourceText], Iterable[Sighting]]:
    """The `find` of a rule that is only patterns, each with a group `name`."""
    return lambda text: (
        sighted(match, access)._replace(doubt=doubt) for pattern in patterns for match in text.all(pattern)
    )


def template_file(*patterns: str) -> Callable[[SourceText], Iterable[Sighting]]:
    """The `find` that makes a file a template. It is named by the group of each pattern that its path holds."""

    def find(text: SourceText) -> Iterable[Sighting]:
        matches = filter(None, (re.search(pattern, text.path) for pattern in patterns))
        return [Sighting("/".join(filter(None, match.groups())), 0, 0, DEFINE) for match in matches]

    return find
