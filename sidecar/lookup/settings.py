"""Questions on what has no symbol: where a setting or a variable is read or set, or a template or a column is used."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sidecar.errors import UsageError
from sidecar.index import VALUES, Graph, family_of, role_of
from sidecar.lookup.answer import IndexAnswer, bullets, excerpt, location, paragraphs
from sidecar.lookup.focus import Focus, is_pronoun, meant_by
from sidecar.lookup.phrasing import MAX_CHARS, code_words, loose_reading, one_line
from sidecar.markdown import code
from sidecar.report import GraphAnswer, Reference, Subject
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import counted

_SETTING = r"set|configured|defined|declared|specified"
_READING = r"read|used|referenced|checked|rendered|included"
_ASKS_WHERE_SET = (
    rf"(?:where|how)(?: else)?(?: is| are|'s| does) (?P<subject>.+?)(?: get)? (?:{_SETTING})(?: and \w+)?",
    r"(?:where|how) (?:do|can|should) (?:I|we|you) (?:set|configure|change) (?P<subject>.+)",
    r"(?:who|what|which \w+) (?:sets?|configures?|defines?) (?P<subject>.+)",
    r"where does (?P<subject>.+) (?:come from|get its value(?: from)?)",
    r"(?:what|which) (?:setting|(?:env\w* )?var\w*|config\w*(?: \w+)?) (?:controls|sets|holds|is for) (?P<subject>.+)",
)
_ASKS_WHERE_READ = (
    rf"(?:where|how)(?: else)?(?: is| are|'s) (?P<subject>.+?) (?:{_READING})(?: and \w+)?",
    r"(?:who|what(?: \w+)?|which \w+|where do (?:we|I)) (?:reads?|uses?|checks?|renders?|includes?) (?P<subject>.+)",
    r"what (?:is|does) (?P<subject>\S*[A-Z]_\S+|.+ (?:setting|variable))(?: do| control| for| used for)?",
)
_OF_SETTING_SOMETHING = re.compile(
    rf"\b(?:{_SETTING}|sets|put|provide|configure|define|default|comes? from)\b", re.IGNORECASE
)
_OF_CONFIGURATION = re.compile(r"configur|setting|env", re.IGNORECASE)
_IDLE_WORDS = (
    "the a an of for in app application s setting settings env environment variable var property config option value"
    " key template column prop"
)
_IDLE = frozenset(_IDLE_WORDS.split())
_KINDS_OF_SETTING = ("setting", "environment variable")
_KINDS_WITHOUT_SYMBOL = (*_KINDS_OF_SETTING, "template", "column", "prop")
_GUESSES_SHOWN = 3
_TOOL_CONFIGURATION = re.compile(r"\.config\.\w+$")  # such as vite.config.ts


class _Asked(NamedTuple):
    """The words of the subject, and whether the places that set it are wanted before those that read it."""

    phrase: str
    is_where_set: bool


def about_settings(question: str, focus: Focus, context: ToolContext, max_rows: int) -> IndexAnswer | None:
    text = one_line(question)[:MAX_CHARS]
    asked = _asked_in(text, focus)
    if not (asked or code_words(text)):
        return None
    with context.view.graph(context.stopped) as graph:
        by_name = asked and _by_name(asked, graph, max_rows)
        if answer := by_name or _by_code_word(text, graph, max_rows):
            return answer
        if (
            asked
            and asked.is_where_set
            and (_OF_CONFIGURATION.search(text) or not meant_by(asked.phrase, focus, graph))
        ):
            return _by_words(asked, graph, max_rows)
    return None


def _asked_in(text: str, focus: Focus) -> _Asked | None:
    for form in (*_ASKS_WHERE_SET, *_ASKS_WHERE_READ):
        if match := re.fullmatch(form, text, re.IGNORECASE):
            phrase = _last_setting_discussed(focus) if is_pronoun(match["subject"]) else match["subject"]
            return _Asked(phrase, is_where_set=form in _ASKS_WHERE_SET)
    return None


def _last_setting_discussed(focus: Focus) -> str:
    """The subject of the last answer, if it has no file as a symbol would. Otherwise it is empty."""
    subject = focus.answers[-1].subject if focus.answers else None
    return subject.name if subject and not subject.path else ""


def _telling_words(phrase: str) -> list[str]:
    return [word for word in re.findall(r"[\w$./#-]+", phrase) if word.lower() not in _IDLE]


def _by_name(asked: _Asked, graph: Graph, max_rows: int) -> IndexAnswer | None:
    """Takes the whole subject for a name, and then each of its words that looks like one."""
    words = _telling_words(asked.phrase)
    names = ["_".join(words), *(word for word in words if re.search(r"\w[_.]\w", word))]
    answer = next(filter(None, (_references(graph, name) for name in dict.fromkeys(names))), None)
    return _described(answer, asked.is_where_set, graph, max_rows) if answer else None


def _by_code_word(text: str, graph: Graph, max_rows: int) -> IndexAnswer | None:
    """Answers a question in any words that spells one name of this kind. Search hits follow, as it may ask more."""
    names, loose = code_words(text), loose_reading(text)
    if len(names) != 1 or (loose and loose.kind not in ("references", "writes", "impact")):
        return None
    if not (answer := _references(graph, names[0])):
        return None
    if loose and loose.kind == "writes" and answer.symbols[0].kind == "column":
        answer = answer.but(references=sorted(answer.references, key=lambda row: row.kind != "write"))
        return _uses(answer, max_rows)._replace(is_complete=False)
    is_where_set = bool(_OF_SETTING_SOMETHING.search(text))
    return _described(answer, is_where_set, graph, max_rows)._replace(is_complete=False)


def _by_words(asked: _Asked, graph: Graph, max_rows: int) -> IndexAnswer | None:
    """Offers the settings whose names hold the subject's words."""
    words = [word.lower() for word in _telling_words(asked.phrase)]
    names = graph.settings_with(words)[:_GUESSES_SHOWN] if words else []
    answers = filter(None, (_references(graph, name) for name in names))
    guesses = [_described(answer, asked.is_where_set, graph, max_rows // _GUESSES_SHOWN) for answer in answers]
    if not guesses:
        return None
    heading = "These settings are a best guess: their names hold the question's words."
    references = tuple(reference for guess in guesses for reference in guess.references)
    return IndexAnswer(paragraphs(heading, *(guess.text for guess in guesses)), references, subject=guesses[0].subject)


def _references(graph: Graph, name: str) -> GraphAnswer | None:
    """The uses of a name of this kind. A symbol of the same name goes first, unless it is spelt like a constant."""
    if not name.rpartition(".")[2].isupper() and graph.named(name):
        return None
    try:
        answer = graph.ask("references", name)
    except UsageError:
        return None
    return answer if answer.symbols[0].kind in _KINDS_WITHOUT_SYMBOL else None


def _described(answer: GraphAnswer, is_where_set: bool, graph: Graph, max_rows: int) -> IndexAnswer:
    if answer.symbols[0].kind in _KINDS_OF_SETTING:
        return _reads_and_writes(answer, is_where_set, graph, max_rows)
    uses = _uses(answer, max_rows)
    return uses._replace(references=(answer.symbols[0].plain(), *uses.references)) if is_where_set else uses


def _uses(answer: GraphAnswer, max_rows: int) -> IndexAnswer:
    """Lists the uses of a template, a column or a prop."""
    definition = answer.symbols[0]
    headline = f"{_title(answer)} is defined at {location(definition)}, and has {counted(answer.total, 'use')}."
    lists = (_titled_list(heading.rstrip(":") or "Used", rows, max_rows) for heading, rows in answer.groups())
    references = tuple(row.plain() for row in answer.references)
    text = paragraphs(headline, *lists, *answer.notes)
    return IndexAnswer(text, references, is_complete=True, subject=Subject(name=definition.name))


def _reads_and_writes(answer: GraphAnswer, is_where_set: bool, graph: Graph, max_rows: int) -> IndexAnswer:
    """Lists the places that set a setting or a variable, and those that read it, with the application's own first."""
    # A name in a string is often read by the project's own helper, which no rule knows.
    strings = [line for line in answer.mentions if line.note]
    sets = [row.plain() for row in answer.references if row.kind == "write"]
    reads = [row.plain() for row in answer.references if row.kind != "write"]
    reads += _uses_of_constants(strings, answer.symbols[0].name, graph)
    reads.sort(key=lambda row: not _is_application_code(row.path))
    groups = {"Set": sets, "Read": reads} if is_where_set else {"Read": reads, "Set": sets}
    counts = (
        f"{verb.lower()} in {counted(len(rows), 'place') if rows else 'no file'}" for verb, rows in groups.items()
    )
    headline = f"{_title(answer)} is {' and '.join(counts)} of the project."
    if any(_is_application_code(line.path) for line in strings):
        headline += " It is not certain that those are all, since strings in the code name it too."
    groups["These strings name it too, and may be further reads"] = strings
    text = paragraphs(headline, *(_titled_list(title, rows, max_rows) for title, rows in groups.items()), *answer.notes)
    references = tuple(row for rows in groups.values() for row in rows)
    return IndexAnswer(text, references, is_complete=True, subject=Subject(name=answer.symbols[0].name))


def _uses_of_constants(strings: Sequence[Reference], name: str, graph: Graph) -> Iterator[Reference]:
    """Code that keeps a variable's name in a constant reads the variable where it uses that constant."""
    for line in strings:
        if not re.search(rf"""=\s*["']{re.escape(name)}["'];?\s*$""", line.excerpt):
            continue
        constants = [ref for ref in graph.around(line.path, [line.start_line]) if graph.symbol(ref).kind in VALUES]
        uses = graph.answer("references", constants, None).references if constants else ()
        yield from (use.plain() for use in uses if use.certainty == "resolved" and use.kind not in ("import", "write"))


def _is_application_code(path: str) -> bool:
    return bool(family_of(path)) and not role_of(path) and not _TOOL_CONFIGURATION.search(path)


def _title(answer: GraphAnswer) -> str:
    kinds = dict.fromkeys(symbol.kind for symbol in answer.symbols if symbol.kind in _KINDS_WITHOUT_SYMBOL)
    return f"The {' and '.join(kinds)} {code(answer.symbols[0].name)}"


def _titled_list(title: str, rows: Sequence[Reference], max_rows: int) -> str:
    """A list under its title, or nothing if it has no rows."""
    lines = [f"{location(row)}: {excerpt(row)}" for row in rows[:max_rows]]
    if len(rows) > max_rows:
        lines.append(f"and {len(rows) - max_rows:,} more")
    return paragraphs(f"{title}:", bullets(lines)) if rows else ""
