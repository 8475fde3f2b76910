"""SQLAlchemy's columns, and the queries that name them by a keyword. The graph itself sees `Order.total`."""

from collections.abc import Iterator

from sidecar.index.graph.wiring.reading import chain_start, class_around
from sidecar.index.graph.wiring.rules import DEFINE, Kind, Rule, Sighting, sighted
from sidecar.index.graph.wiring.text import Text


def _fields(text: Text) -> Iterator[Sighting]:
    for found in text.all(r"^    (?P<name>\w+)(?::[^=\n]+)? = [\w.]*(?:Column|mapped_column|relationship)\("):
        if model := class_around(text, found.start()):
            yield sighted(found, DEFINE)._replace(owner=model["name"])


def _queries(text: Text) -> Iterator[Sighting]:
    for call in text.all(r"\.filter_by\("):
        steps = chain_start(text, call.start())
        queried = text.before(r"\b(?:query|select)\((?:\w+\.)?(\w+)\)\s*", call.start())
        model = (queried[1],) if queried else steps[-2:-1] if steps[-1] == "query" else ()
        for item in text.items(call.end() - 1):
            if found := text.at(r"(?P<name>\w+)\s*=", *item):
                yield sighted(found)._replace(steps=model, hints=steps)


RULES = (
    Rule(Kind.FIELD, "python", (".py",), _fields, defines=True),
    Rule(Kind.QUERY, "python", (".py",), _queries),
)
