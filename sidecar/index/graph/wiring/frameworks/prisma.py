"""The fields of Prisma's schema, and the queries of its client."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import SCRIPTS, attributes_read
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import SourceText, capitalised

_METHODS = r"find(?:Many|First|Unique)\w*|create\w*|update\w*|upsert|delete\w*|count|aggregate|groupBy"
# These keys hold more fields of the same model.
_CLAUSES = ("where", "data", "select", "include", "orderBy", "create", "update", "connect", "some", "AND", "OR", "NOT")
_WRITING_CLAUSES = ("data", "create", "update")
_MAX_DEPTH = 20


def _columns(text: SourceText) -> Iterator[Sighting]:
    for model in text.all(r"^model (?P<name>\w+) \{"):
        for match in text.all(r"^[ \t]+(?P<name>\w+) +(?P<type>\w+)", text.inside(model.end() - 1)):
            yield sighted(match, DEFINE)._replace(owner=model["name"], leads_to=match["type"])


def _queries(text: SourceText) -> Iterator[Sighting]:
    for call in text.all(rf"\b(?:prisma|db|tx|client)\.(?P<model>\w+)\.(?:{_METHODS})\(\s*\{{"):
        yield from _keys(text, call.end() - 1, (capitalised(call["model"]),))


def _keys(
    text: SourceText, opening: int, steps: tuple[str, ...], access: str = "read", depth: int = 0
) -> Iterator[Sighting]:
    """The fields that an argument names, at any depth. `steps` lead from the model through its relations."""
    for item in text.items(opening) if depth < _MAX_DEPTH else ():
        if not (match := text.at(r"(?:(?P<name>\w+)\s*(?::\s*|\Z))?(?P<open>[\[{])?", *item)):
            continue
        is_field = bool(depth and match["name"] and match["name"] not in _CLAUSES)
        if is_field:
            yield sighted(match, access)._replace(steps=steps)
        if match["open"]:
            inner_steps = (*steps, match["name"]) if is_field else steps
            inner_access = "write" if match["name"] in _WRITING_CLAUSES else "read"
            yield from _keys(text, match.start("open"), inner_steps, inner_access, depth + 1)


RULES = (
    Rule(Kind.COLUMN, "script", (".prisma",), _columns, defines=True),
    Rule(Kind.ATTRIBUTE, "script", SCRIPTS, attributes_read),
    Rule(Kind.QUERY, "script", SCRIPTS, _queries),
)
