"""Search hits as an answer: each definition with its place, its documentation and its first few users."""

from sidecar.grounding.ground import reference_at
from sidecar.index import FILE, Hit
from sidecar.lookup.answer import IndexAnswer
from sidecar.markdown import code
from sidecar.report import Reference, Subject
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip

_HITS_SHOWN = 5
_USERS_SHOWN = 3
_SIGNATURE_CHARS = 160
_DOC_CHARS = 200

_ONLY_HITS = "These are search hits. They match the question's words, and may not answer it:\n"
_NO_HITS = "Nothing in the index matches the question. Try the words that the code would use."
_NEEDS_A_MODEL = (
    "The question is about {name}, and answering it needs a model. Without one, you can ask who calls it, what it "
    "calls, or which tests cover it.\n"
)


def search(query: str, limit: int, context: ToolContext) -> list[Reference]:
    hits = context.view.search(query, limit)
    return [reference for hit in hits if (reference := _reference(hit, context))]


def best_matches(question: str, context: ToolContext) -> IndexAnswer:
    matches = _numbered(_ONLY_HITS, context.view.search(question, _HITS_SHOWN), context)
    return matches if matches.references else IndexAnswer(_NO_HITS)


def definitions_of(subject: Subject, context: ToolContext) -> IndexAnswer:
    """Shows the subject of a question that only a model could answer."""
    hits = [hit for hit in context.view.definitions(subject.name) if subject.path in (None, hit.path)]
    return _numbered(_NEEDS_A_MODEL.format(name=code(subject.name)), hits[:_HITS_SHOWN], context)


def _numbered(heading: str, hits: list[Hit], context: ToolContext) -> IndexAnswer:
    readable = [(hit, place) for hit in hits if (place := _reference(hit, context))]
    entries = [f"{rank}. {_describe(hit, context)}" for rank, (hit, _) in enumerate(readable, 1)]
    return IndexAnswer("\n".join([heading, *entries]), tuple(place for _, place in readable))


def _reference(hit: Hit, context: ToolContext) -> Reference | None:
    definition, text = hit.definition, context.snapshot.text_or_none(hit.path)
    note = f"{definition.kind} {definition.qualified_name}" if definition.name else ""
    return reference_at(hit.path, text, definition.start_line, definition.end_line, note) if text else None


def _describe(hit: Hit, context: ToolContext) -> str:
    definition = hit.definition
    owner = definition.qualified_name.removesuffix(definition.name).rstrip(".")
    inside = f" in {code(clip(owner, _SIGNATURE_CHARS))}" if owner else ""
    signature = clip(definition.signature or definition.qualified_name, _SIGNATURE_CHARS)
    rows = [f"{code(signature)}{inside} at `{hit.path}:{definition.start_line}`"]
    if definition.doc:
        rows.append(clip(definition.doc, _DOC_CHARS))
    if users := _users(hit, context):
        rows.append(f"Used by {users}")
    return "\\\n   ".join(rows)


def _users(hit: Hit, context: ToolContext) -> str:
    """The first few other symbols that certainly use a definition, with tests last. It is empty if there are none."""
    with context.view.graph(context.stopped) as graph:
        if not (ref := graph.defined_as(hit.path, hit.definition)):
            return ""
        label = graph.label(ref)
        edges = [edge for edge in graph.references(ref) if edge.kind != "import" and edge.sure]
    users: dict[tuple[str, int], str] = {}
    for edge in sorted(edges, key=lambda edge: edge.in_test):
        if edge.within != FILE and (edge.path, edge.within) != ref:
            users.setdefault((edge.path, edge.within), f"{code(edge.inside)} (`{edge.path}:{edge.line}`)")
    left_out = len(users) - _USERS_SHOWN
    ending = f" and {left_out} more. Ask who uses {code(label)} for them all." if left_out > 0 else "."
    return ", ".join(list(users.values())[:_USERS_SHOWN]) + ending if users else ""
