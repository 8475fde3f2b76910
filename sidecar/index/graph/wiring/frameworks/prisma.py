"""The fields of Prisma's schema, and the queries of its client."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import SCRIPTS, attributes_read
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import Text, capitalised

_METHODS = r"find(?:Many|First|Unique)\w*|create\w*|update\w*|upsert|delete\w*|count|aggregate|groupBy"
# These keys hold more fields of the same model.
_CLAUSES = ("where", "data", "select", "include", "orderBy", "create", "update", "connect", "some", "AND", "OR", "NOT")
_WRITING_CLAUSES = ("data", "create", "update")
_MAX_DEPTH = 20


def _columns(text: Text) -> Iterator[Sighting]:
    for model in text.all(r"^model (\w+) \{"):
        for found in text.all(r"^[ \t]+(?P<name>\w+) +(\w+)", text.inside(model.end() - 1)):
            yield sighted(found, DEFINE)._replace(owner=model[1], leads_to=found[2])


def _queries(text: Text) -> Iterator[Sighting]:
    for call in text.all(rf"\b(?:prisma|db|tx|client)\.(\w+)\.(?:{_METHODS})\(\s*\{{"):
        yield from _keys(text, call.end() - 1, (capitalised(call[1]),))


def _keys(text: Text, opening: int, steps: tuple[str, ...], access: str = "read", depth: int = 0) -> Iterator[Sighting]:
    """The fields that an argument names, at any depth. `steps` lead from the model through its relations."""
    for item in text.items(opening) if depth < _MAX_DEPTH else ():
        if not (found := text.at(r"(?:(?P<name>\w+)\s*(?::\s*|\Z))?(?P<open>[\[{])?", *item)):
            continue
        is_field = bool(depth and found["name"] and found["name"] not in _CLAUSES)
        if is_field:
            yield sighted(found, access)._replace(steps=steps)
        if found["open"]:
            inner_steps = (*steps, found["name"]) if is_field else steps
            inner_access = "write" if found["name"] in _WRITING_CLAUSES else "read"
            yield from _keys(text, found.start("open"), inner_steps, inner_access, depth + 1)


RULES = (
    Rule(Kind.COLUMN, "script", (".prisma",), _columns, defines=True),
    Rule(Kind.ATTRIBUTE, "script", SCRIPTS, attributes_read),
    Rule(Kind.QUERY, "script", SCRIPTS, _queries),
)
