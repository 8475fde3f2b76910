"""The answer that needs no model: what the graph knows of a question, or else the best matches. All of it blocks."""

from sidecar.grounding.citations import check_summary
from sidecar.grounding.ground import reference_at
from sidecar.index import FILE, Hit
from sidecar.lookup import asking, subjects
from sidecar.lookup.actions import about_action
from sidecar.lookup.facts import Facts, about_symbols, code
from sidecar.lookup.history import about_history
from sidecar.lookup.newcomers import about_the_project
from sidecar.lookup.routes import about_routes
from sidecar.lookup.settings import about_settings
from sidecar.lookup.subjects import Focus
from sidecar.report import Finding, Reference, Subject
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip

__all__ = ["Facts", "Focus", "about_finding", "answer_from_index", "code", "facts_for", "search", "search_words"]

BEST = 5
CALLERS = 3
LISTED = 50

# Each kind of question has a module. The first that knows a question answers it.
_KINDS = (about_history, about_the_project, about_routes, about_action, about_settings, about_symbols)

_ONLY_HITS = "These are search hits. They match the question's words, and may not answer it:\n"
_NO_HITS = "Nothing in the index matches the question. Try the words that the code would use."
_NEEDS_A_MODEL = (
    "The question is about {name}, and answering it needs a model. Without one, you can ask who calls it, what it "
    "calls, or which tests cover it.\n"
)


def search(query: str, limit: int, context: ToolContext) -> list[Reference]:
    hits = context.index.search(context.snapshot, query, limit)
    return [reference for hit in hits if (reference := _reference(hit, context))]


def facts_for(question: str, focus: Focus, context: ToolContext, listed: int) -> Facts:
    """The text lists `listed` lines at most. The references hold them all."""
    answers = (kind(question, focus, context, listed) for kind in _KINDS)
    return next((facts for facts in answers if facts is not None), Facts())


def answer_from_index(question: str, focus: Focus, context: ToolContext) -> Facts:
    facts = facts_for(question, focus, context, LISTED)
    if facts.complete:
        rest = Facts()
    elif facts.subject and subjects.pronoun_in(question) and not asking.code_words(question):
        rest = _described(facts.subject, context)
    else:
        rest = _best_matches(question, context)
    summary = check_summary("\n\n".join(filter(None, [facts.text, rest.text])), context.snapshot)
    return facts._replace(text=summary, references=tuple(dict.fromkeys((*facts.references, *rest.references))))


def about_finding(finding: Finding, context: ToolContext) -> Facts:
    """With no model there is nothing to add to what the review said."""
    text = context.snapshot.text_or_none(finding.path) or ""
    place = reference_at(finding.path, text, finding.start_line, finding.end_line, finding.title) if text else None
    words = f"Explaining a finding needs a model. This is what the review said: {finding.title}\n\n{finding.message}"
    return Facts(check_summary(words, context.snapshot), (*filter(None, [place]), *finding.related))


def search_words(question: str, facts: Facts) -> str:
    """A question that says "it" lacks the one word that would find its subject."""
    is_unnamed = facts.subject and facts.subject.name.rpartition(".")[2] not in question
    return f"{question} {facts.subject.name}" if facts.subject and is_unnamed else question


def _described(subject: Subject, context: ToolContext) -> Facts:
    """For a question about "this" or "it" that the graph cannot answer. Its words would find only unrelated code."""
    hits = [hit for hit in context.view.definitions(subject.name) if subject.path in (None, hit.path)]
    return _entries(_NEEDS_A_MODEL.format(name=code(subject.name)), hits[:BEST], context)


def _best_matches(question: str, context: ToolContext) -> Facts:
    matches = _entries(_ONLY_HITS, context.view.search(question, BEST), context)
    return matches if matches.references else Facts(_NO_HITS)


def _entries(heading: str, hits: list[Hit], context: ToolContext) -> Facts:
    found = [(hit, place) for hit in hits if (place := _reference(hit, context))]
    entries = [f"{rank}. {_describe(hit, context)}" for rank, (hit, _) in enumerate(found, 1)]
    return Facts("\n".join([heading, *entries]), tuple(place for _, place in found))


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
    rest = len(users) - CALLERS
    ending = f" and {rest} more. Ask who uses {code(label)} for them all." if rest > 0 else "."
    return ", ".join(list(users.values())[:CALLERS]) + ending if users else ""
