"""What the components that are one file have in common: markup beside a script."""

from collections.abc import Iterable, Iterator

from sidecar.index.graph.wiring.reading import Loops, chains, keys_in, type_members
from sidecar.index.graph.wiring.rules import DEFINE, EACH, WHOLE_FILE, Sighting
from sidecar.index.graph.wiring.text import Extent, SourceText, camel_case, capitalised


def markup(text: SourceText) -> list[Extent]:
    """The parts of a component that are neither scripts nor styles."""
    blocks = list(text.all(r"(?s)^[ \t]*<(script|style)\b.*?(?:</\1>|\Z)"))
    starts, ends = [0, *(block.end() for block in blocks)], [*(block.start() for block in blocks), len(text.code)]
    return [*map(Extent, starts, ends)]


def tags(text: SourceText) -> Iterator[Sighting]:
    """Each opening tag, under the name that a script would give to its component."""
    for span in markup(text):
        for match in text.all(r"<(?P<name>[A-Za-z][\w:.-]*)", span):
            name = capitalised(camel_case(match["name"])) if "-" in match["name"] else match["name"]
            yield Sighting(name, *match.span("name"), "call", doubt="it may be registered for the whole application")


def script_names(text: SourceText, expressions: list[Extent], loops: Loops, bound: Iterable[str]) -> Iterator[Sighting]:
    """The names in a component's expressions, but for keys and those that the markup binds itself."""
    parameters = (
        name[0]
        for span in expressions
        for arrow in text.all(r"(?:\([^()]*\)|[\w$]+)\s*=>", span)
        for name in text.all(r"[\w$]+", Extent(*arrow.span()))
    )
    own = {*loops, *bound, *parameters}
    for name in chains(text, expressions):
        if not name.steps:
            is_key = text.at(r"\s*:", name.end) and text.before(r"[{,]\s*", name.start)
            if name.name not in own and not is_key:
                yield name
            continue
        root, *rest = name.steps
        hints = name.steps[-1], *loops.get(name.steps[-1], ())[-1:]
        if root in loops and own.isdisjoint(loops[root][:1]):
            yield name._replace(steps=(*loops[root], EACH, *rest), hints=hints)
        else:
            yield name._replace(steps=(EACH,) if root in own else name.steps, hints=hints)


def declared_props(text: SourceText, opening: int, *, is_type: bool = False) -> Iterator[Sighting]:
    """The keys in a bracket, as the props of the file's component."""
    keys = type_members(text, opening) if is_type else keys_in(text, opening)
    return (key._replace(access=DEFINE, owner=WHOLE_FILE) for key in keys)
