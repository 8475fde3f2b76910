"""The first message to an agent: the task, and what the index already knows about it. All of it blocks."""

from sidecar.errors import Unreadable
from sidecar.lookup.answer import IndexAnswer
from sidecar.lookup.explore import search_words
from sidecar.lookup.focus import Focus
from sidecar.report import Finding, Reference
from sidecar.tools.files import numbered
from sidecar.tools.search import show_hits
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip, split_lines

HITS = 8
FACTS = 40
MAP_CHARS = 1_200
SELECTION_CHARS = 12_000
QUOTE_CHARS = 2_000
EXPLAIN = (
    "Check the finding's claim against the code, then explain whether it holds, what goes wrong and when, "
    "and how to mend it."
)


def section(name: str, body: str) -> str:
    """Data in a prompt, which cannot end its own section."""
    return f"<{name}>\n{body.replace(f'</{name}', f'<∕{name}')}\n</{name}>\n\n" if body else ""


def overview(context: ToolContext) -> str:
    return section("repository_map", context.view.repo_map(MAP_CHARS))


def leads(task: str, facts: IndexAnswer, focus: Focus, context: ToolContext) -> str:
    """What the graph knows of the question, the best search hits, and what the user is looking at."""
    hits = show_hits(context.view.search(search_words(task, facts), HITS), context, bodies=2, body_lines=20)
    in_view = _in_view(focus.path, focus.lines, context) if focus.path else ""
    return section("code_graph", facts.text) + section("search_hits", hits) + section("user_is_looking_at", in_view)


def finding_text(finding: Finding) -> str:
    heading = f"A review flagged {finding.path}:{finding.start_line}: {finding.title}"
    return f"{heading}\n{finding.message}\n\n{clip(finding.quote, QUOTE_CHARS)}"


def _in_view(spelled: str, lines: tuple[int, int] | None, context: ToolContext) -> str:
    try:
        path = context.snapshot.resolve(spelled)
        text = split_lines(context.snapshot.read(path))
    except Unreadable:
        return ""
    if not lines or lines[0] > len(text):
        return path
    first, last = lines
    if first == last and (around := context.view.enclosing(path, first)):
        first, last = max(around.start_line, first - 30), min(around.end_line, first + 30)
    shown = numbered(text, first, last, SELECTION_CHARS)
    context.read.append(Reference(path=path, start_line=first, end_line=first + len(shown) - 1))
    heading = f"{path}:{lines[0]}-{lines[1]}" if lines[1] > lines[0] else f"{path}:{lines[0]}"
    return "\n".join([heading, *shown])
