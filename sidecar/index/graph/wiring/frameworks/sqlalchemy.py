"""SQLAlchemy's columns, and the queries that name them by a keyword. The graph itself sees `Order.total`."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import chain_start, class_around
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import SourceText


def _fields(text: SourceText) -> Iterator[Sighting]:
    for match in text.all(r"^    (?P<name>\w+)(?::[^=\n]+)? = [\w.]*(?:Column|mapped_column|relationship)\("):
        if model := class_around(text, match.start()):
            yield sighted(match, DEFINE)._replace(owner=model["name"])


def _queries(text: SourceText) -> Iterator[Sighting]:
    for call in text.all(r"\.filter_by\("):
        steps = chain_start(text, call.start())
        queried = text.before(r"\b(?:query|select)\((?:\w+\.)?(?P<model>\w+)\)\s*", call.start())
        before_query = steps[-2:-1] if steps[-1] == "query" else ()  # `Order.query.filter_by`
        model = (queried["model"],) if queried else before_query
        for item in text.items(call.end() - 1):
            if match := text.at(r"(?P<name>\w+)\s*=", *item):
                yield sighted(match)._replace(steps=model, hints=steps)


RULES = (
    Rule(Kind.FIELD, "python", (".py",), _fields, defines=True),
    Rule(Kind.QUERY, "python", (".py",), _queries),
)
