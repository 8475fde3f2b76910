"""The sections of an agent's first message that say what the index already knows. Writing them blocks."""

from sidecar.errors import Unreadable
from sidecar.lookup.answer import IndexAnswer
from sidecar.lookup.explore import search_words
from sidecar.lookup.focus import Focus
from sidecar.report import Finding, Reference
from sidecar.tools.files import numbered
from sidecar.tools.search import show_hits
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip, split_lines

SEARCH_HITS = 8
GRAPH_FACTS = 40
MAP_CHARS = 1_200
SELECTION_CHARS = 12_000
QUOTE_CHARS = 2_000
# With only a cursor in view, the agent is shown this many lines of its definition on either side.
LINES_AROUND_CURSOR = 30
# This is the task of a request that names a finding and asks nothing.
EXPLAIN_TASK = (
    "Check the finding's claim against the code, then explain whether it holds, what goes wrong and when, "
    "and how to mend it."
)


def section(name: str, body: str) -> str:
    """Puts data between tags. A closing tag inside it gets a look-alike slash, so it cannot end its own section."""
    return f"<{name}>\n{body.replace(f'</{name}', f'<∕{name}')}\n</{name}>\n\n" if body else ""


def repository_map(context: ToolContext) -> str:
    return section("repository_map", context.view.repo_map(MAP_CHARS))


def leads(task: str, facts: IndexAnswer, focus: Focus, context: ToolContext) -> str:
    """What the graph knows of the question, the best search hits, and what the user is looking at."""
    hits = show_hits(context.view.search(search_words(task, facts), SEARCH_HITS), context, bodies=2, body_lines=20)
    in_view = _in_view(focus.path, focus.lines, context) if focus.path else ""
    return section("code_graph", facts.text) + section("search_hits", hits) + section("user_is_looking_at", in_view)


def finding_text(finding: Finding) -> str:
    heading = f"A review flagged {finding.path}:{finding.start_line}: {finding.title}"
    return f"{heading}\n{finding.message}\n\n{clip(finding.quote, QUOTE_CHARS)}"


def _in_view(spelled: str, lines: tuple[int, int] | None, context: ToolContext) -> str:
    """The file that the user has open, with the selected lines if there are any."""
    try:
        path = context.snapshot.resolve(spelled)
        text = split_lines(context.snapshot.read(path))
    except Unreadable:
        return ""
    if not lines or lines[0] > len(text):
        return path
    first, last = lines
    heading = f"{path}:{first}-{last}" if last > first else f"{path}:{first}"
    if first == last and (around := context.view.enclosing(path, first)):
        first, last = (
            max(around.start_line, first - LINES_AROUND_CURSOR),
            min(around.end_line, first + LINES_AROUND_CURSOR),
        )
    shown = numbered(text, first, last, SELECTION_CHARS)
    context.read.append(Reference(path=path, start_line=first, end_line=first + len(shown) - 1))
    return "\n".join([heading, *shown])
