"""The answer that needs no model: what the graph knows of a question, or else the best matches. All of it blocks."""

import shlex

from sidecar.agents.citations import check_summary
from sidecar.agents.grounding import reference_at
from sidecar.agents.lookup.facts import Facts, code, facts_for
from sidecar.index import FILE, Hit
from sidecar.report import Reference
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip

BEST = 5
CALLERS = 3
LISTED = 50

_ONLY_HITS = "These are search hits. They match the question's words, and may not answer it:\n"


def search(query: str, limit: int, context: ToolContext) -> list[Reference]:
    hits = context.index.search(context.snapshot, query, limit)
    return [reference for hit in hits if (reference := _reference(hit, context))]


def answer_from_index(question: str, context: ToolContext) -> tuple[str, list[Reference]]:
    facts = facts_for(question, context, LISTED)
    matches = Facts() if facts.complete else _best_matches(question, context)
    summary = "\n\n".join(filter(None, [facts.text, matches.text]))
    return check_summary(summary, context.snapshot), [*facts.references, *matches.references]


def _best_matches(question: str, context: ToolContext) -> Facts:
    found = [(hit, place) for hit in context.view.search(question, BEST) if (place := _reference(hit, context))]
    if not found:
        return Facts("Nothing in the index matches the question. Try the words that the code would use.")
    entries = [f"{rank}. {_describe(hit, context)}" for rank, (hit, _) in enumerate(found, 1)]
    return Facts("\n".join([_ONLY_HITS, *entries]), tuple(place for _, place in found))


def _reference(hit: Hit, context: ToolContext) -> Reference | None:
    found, text = hit.definition, context.snapshot.text_or_none(hit.path)
    note = f"{found.kind} {found.qualified_name}" if found.name else ""
    return reference_at(hit.path, text, found.start_line, found.end_line, note) if text else None


def _describe(hit: Hit, context: ToolContext) -> str:
    found = hit.definition
    owner = found.qualified_name.removesuffix(found.name).rstrip(".")
    inside = f" in {code(clip(owner, 160))}" if owner else ""
    rows = [f"{code(clip(found.signature or found.qualified_name, 160))}{inside} at `{hit.path}:{found.start_line}`"]
    if found.doc:
        rows.append(clip(found.doc, 200))
    if users := _users(hit, context):
        rows.append(f"Used by {users}")
    return "\\\n   ".join(rows)


def _users(hit: Hit, context: ToolContext) -> str:
    with context.view.graph(context.stopped) as graph:
        if not (ref := graph.defined_as(hit.path, hit.definition)):
            return ""
        label = graph.label(ref)
        edges = [edge for edge in graph.references(ref) if edge.kind != "import" and edge.sure]
    users: dict[tuple[str, int], str] = {}
    for edge in sorted(edges, key=lambda edge: edge.in_test):
        if edge.within != FILE and (edge.path, edge.within) != ref:
            users.setdefault((edge.path, edge.within), f"{code(edge.inside)} (`{edge.path}:{edge.line}`)")
    rest, command = len(users) - CALLERS, code(f"sidecar references {shlex.quote(label)}")
    ending = f" and {rest} more. {command} lists them all." if rest > 0 else "."
    return ", ".join(list(users.values())[:CALLERS]) + ending if users else ""
