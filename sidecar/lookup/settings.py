"""Questions on what has no symbol: where a setting or a variable is read or set, and where a template is used."""

import re
from collections.abc import Sequence
from contextlib import suppress

from sidecar.errors import UsageError
from sidecar.index import Graph
from sidecar.lookup import asking, subjects
from sidecar.lookup.facts import Facts, code
from sidecar.lookup.subjects import Focus
from sidecar.report import GraphAnswer, Reference, Subject
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip, counted

_SETTING = r"set|configured|defined|declared|specified"
_READING = r"read|used|referenced|checked|rendered|included"
# Each form has the subject as its group, and says whether it asks for the places that set it.
_FORMS = (
    (rf"(?:where|how)(?: else)?(?: is| are|'s| does) (.+?)(?: get)? (?:{_SETTING})(?: and \w+)?", True),
    (r"(?:where|how) (?:do|can|should) (?:I|we|you) (?:set|configure|change) (.+)", True),
    (r"(?:who|what|which \w+) (?:sets?|configures?|defines?) (.+)", True),
    (r"where does (.+) (?:come from|get its value(?: from)?)", True),
    (r"(?:what|which) (?:setting|(?:env\w* )?var\w*|config\w*(?: \w+)?) (?:controls|sets|holds|is for) (.+)", True),
    (rf"(?:where|how)(?: else)?(?: is| are|'s) (.+?) (?:{_READING})(?: and \w+)?", False),
    (r"(?:who|what(?: \w+)?|which \w+|where do (?:we|I)) (?:reads?|uses?|checks?|renders?|includes?) (.+)", False),
    (r"what (?:is|does) (\S*[A-Z]_\S+|.+ (?:setting|variable))(?: do| control| for| used for)?", False),
)
_IDLE_WORDS = (
    "the a an of for in app application s setting settings env environment variable var property config option value"
    " key template column prop"
)
_IDLE = frozenset(_IDLE_WORDS.split())
_OF_SETTINGS = ("setting", "environment variable")
_KINDS = (*_OF_SETTINGS, "template", "column", "prop")
_GUESSES = 3


def about_settings(question: str, focus: Focus, context: ToolContext, listed: int) -> Facts | None:
    text = " ".join(question.split()).rstrip("?.! ")[: asking.MAX_CHARS]
    readings = ((re.fullmatch(form, text, re.IGNORECASE), asks_set) for form, asks_set in _FORMS)
    found, asks_set = next((reading for reading in readings if reading[0]), (None, False))
    if not found:
        return None
    phrase = _recalled(focus) if subjects.is_pronoun(found[1]) else found[1]
    words = [word for word in re.findall(r"[\w$./#-]+", phrase) if word.lower() not in _IDLE]
    names = [word for word in words if re.search(r"[A-Z]{2}|\w[_./]\w", word)] if len(words) > 1 else []
    with context.view.graph(context.stopped) as graph:
        for name in dict.fromkeys(["_".join(words), *(name for name in names if "_" in name or "." in name)]):
            if answer := _answer(graph, name):
                return _facts(answer, asks_set, listed)
        is_of_settings = re.search(r"configur|setting|env", text, re.IGNORECASE)
        if not words or not asks_set or (not is_of_settings and subjects.meant_by(phrase, focus, graph)):
            return None
        alike = graph.settings_with([word.lower() for word in words])[:_GUESSES]
        guesses = [_facts(answer, asks_set, listed // _GUESSES) for name in alike if (answer := _answer(graph, name))]
    if not guesses:
        return None
    heading = "These settings have the question's words in their names, and may not be what it means."
    references = tuple(reference for guess in guesses for reference in guess.references)
    return Facts("\n\n".join([heading, *(guess.text for guess in guesses)]), references, subject=guesses[0].subject)


def _recalled(focus: Focus) -> str:
    """The last subject of the conversation, unless the user points at something."""
    subject = focus.answers[-1].subject if focus.answers else None
    return subject.name if subject and not subject.path else ""


def _answer(graph: Graph, name: str) -> GraphAnswer | None:
    if not name.rpartition(".")[2].isupper() and graph.named(name):
        return None
    with suppress(UsageError):
        answer = graph.ask("references", name)
        return answer if answer.symbols[0].kind in _KINDS else None
    return None


def _facts(answer: GraphAnswer, asks_set: bool, listed: int) -> Facts:
    first = answer.symbols[0]
    kinds = " and ".join(dict.fromkeys(symbol.kind for symbol in answer.symbols if symbol.kind in _KINDS))
    subject = f"The {kinds} {code(first.name)}"
    if first.kind in _OF_SETTINGS:
        sets = [row for row in answer.references if row.kind == "write"]
        reads = [row for row in answer.references if row.kind != "write"]
        groups = {"Set": sets, "Read": reads} if asks_set else {"Read": reads, "Set": sets}
        counts = (
            f"{verb.lower()} in {counted(len(rows), 'place') if rows else 'no file'}" for verb, rows in groups.items()
        )
        headline = f"{subject} is {' and '.join(counts)} of the project."
        references = [row.plain() for rows in groups.values() for row in rows]
    else:
        groups = {heading.rstrip(":") or "Used": rows for heading, rows in answer.groups()}
        headline = f"{subject} is defined at `{first.path}:{first.start_line}`, and has {counted(answer.total, 'use')}."
        uses = [row.plain() for row in answer.references]
        references = [first.plain(), *uses] if asks_set else uses
    lists = [f"{verb}:\n\n{_rows(rows, listed)}" for verb, rows in groups.items() if rows]
    # A name in a string is often read by the project's own helper, which no rule knows.
    strings = [line for line in answer.mentions if line.note and first.kind in _OF_SETTINGS]
    lists += [f"These strings name it too, and may be further reads:\n\n{_rows(strings, listed)}"] if strings else []
    text = "\n\n".join([headline, *lists, *answer.notes])
    return Facts(text, (*references, *strings), complete=True, subject=Subject(name=first.name))


def _rows(rows: Sequence[Reference], listed: int) -> str:
    lines = [f"- `{row.path}:{row.start_line}`: {code(clip(row.excerpt.strip(), 100))}" for row in rows[:listed]]
    return "\n".join([*lines, f"- and {len(rows) - listed:,} more"] if len(rows) > listed else lines)
