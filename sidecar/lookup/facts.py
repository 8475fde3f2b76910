"""What the graph knows of a question, in Markdown. A person with no key reads it, and so does a model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sidecar.index import FUNCTIONS, VALUES, Graph, Link, Ref
from sidecar.lookup import asking, subjects
from sidecar.lookup.subjects import Focus
from sidecar.report import FlowStep, GraphAnswer, GraphReference, Question, Reference, Subject
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import clip, counted

# For each kind of question: what is asked of the graph, and what its rows are called.
_LISTS: dict[str, tuple[Question, str]] = {
    "references": ("references", "use"),
    "callers": ("callers", "call site"),
    "callees": ("callees", "outgoing call"),
    "implementations": ("implementations", "implementation"),
    "writes": ("references", "assignment"),
    "tests": ("impact", "use by a test"),
    "impact": ("impact", "affected line"),
}
_HOW = re.compile(r"\W*(?:how|what happens|walk me|trace|explain)\b|\W*what does [^\n]{1,200} do\W*$", re.IGNORECASE)
_NAMED = 5
_ROWS_UNGROUPED = 5
_TESTS_NOT_SEEN = "That is not certain: a test that builds its path, or calls it by reflection, is not seen."
_NOT_FOLLOWED = "A call through a value, such as a callback, or on a receiver of unknown type is not followed."


class Facts(NamedTuple):
    """They are `complete` if they answer the question, so that search hits would add nothing."""

    text: str = ""
    references: tuple[Reference, ...] = ()
    complete: bool = False
    subject: Subject | None = None
    flow: tuple[FlowStep, ...] | None = None


def about_symbols(question: str, focus: Focus, context: ToolContext, listed: int) -> Facts:
    """The text lists `listed` lines at most. The references hold them all."""
    asked, pronoun = list(asking.readings(question)), subjects.pronoun_in(question)
    if not (asked or pronoun or asking.code_words(question)):
        return Facts()
    with context.view.graph(context.stopped) as graph:
        for kind, phrases in asked:
            found = [subjects.meant_by(phrase, focus, graph) for phrase in phrases]
            if all(found) and (facts := _answer(graph, kind, found, phrases, listed)).text:
                return facts._replace(subject=subjects.subject_of(found[0], graph))
        asks_how = bool(_HOW.match(question))
        if not asks_how and (unknown := _unknown_subject(question, asked, focus, graph, context)):
            return unknown
        about = subjects.named(asking.code_words(question), graph)
        if pronoun and not about:
            about = subjects.meant_by(pronoun, focus, graph)
        functions = [ref for ref in about if graph.symbol(ref).kind in FUNCTIONS]
        facts = _workings(graph, functions[0], listed) if asks_how and functions else Facts()
        return facts._replace(subject=subjects.subject_of(about, graph))


def _unknown_subject(
    question: str, asked: list[asking.Asked], focus: Focus, graph: Graph, context: ToolContext
) -> Facts | None:
    """For a question of the graph's kind whose subject cannot be found."""
    phrases = [phrase for reading in asked for phrase in reading.subjects]
    for phrase in filter(subjects.is_pronoun, phrases):
        if not subjects.meant_by(phrase, focus, graph):
            advice = "Name the symbol, or ask with the cursor on it."
            return Facts(f'It is not clear what "{phrase}" stands for. {advice}', complete=True)
    lone = [phrase for phrase in phrases if phrase.isidentifier() and not subjects.is_pronoun(phrase)]
    unknown = [name for name in (*asking.code_words(question), *lone) if not subjects.named([name], graph)]
    if not (asked and unknown):
        return None
    # A schema, a template or a library may define a name that the project's code uses.
    if context.view.mentioning(unknown[0].rpartition(".")[2]):
        return Facts(f"It is not clear where {code(unknown[0])} is defined: the graph has no definition of it.")
    return Facts(f"The project defines nothing named {code(unknown[0])}.")


def _workings(graph: Graph, function: Ref, listed: int) -> Facts:
    calls = _list(graph, "callees", [function], listed)
    return Facts(calls.text, (graph.describe(function).plain(), *calls.references))


def code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _answer(graph: Graph, kind: str, found: list[list[Ref]], phrases: Sequence[str], listed: int) -> Facts:
    if kind == "writes":
        values = [ref for ref in found[0] if graph.symbol(ref).kind in VALUES]
        return _list(graph, kind, values, listed) if values else Facts()
    if kind != "chain":
        return _list(graph, kind, found[0], listed)
    if any(re.match(r"(?:an?|the) [a-z ]+$", phrase) for phrase in phrases):  # "a request" is no name
        return Facts()
    sources, goals = ([one for ref in refs for one in (ref, *graph.methods(ref))] for refs in found)
    ends = f"from {code(graph.label(sources[0]))} to {code(graph.label(goals[0]))}"
    if links := graph.chain(sources, goals):
        start = next(iter(graph.around(links[0].edge.path, [links[0].edge.line])), sources[0])
        return _chain(graph, f"The shortest chain of calls {ends}:", start, links)._replace(complete=True)
    return Facts(f"No chain of resolved calls was found {ends}. {_NOT_FOLLOWED}")


def _chain(graph: Graph, heading: str, start: Ref, links: list[Link]) -> Facts:
    first = graph.describe(start)
    rows, references = [f"1. {code(first.name)} at `{first.path}:{first.start_line}`"], [first.plain()]
    flow = [FlowStep(**dict(first.plain()), name=first.name)]
    for step, link in enumerate(links, 2):
        call, symbol = graph.cite(link), graph.describe(link.target)
        # Which override a call reaches is known only when the code runs.
        verb = f"overrides {code(call.through)}, which is called" if call.through else "is called"
        place = f"`{symbol.path}:{symbol.start_line}`"
        rows.append(f"{step}. {code(symbol.name)} at {place} {verb} at `{call.path}:{call.start_line}`")
        references += [call.plain(f"calls {symbol.name}"), symbol.plain()]
        flow.append(FlowStep(**dict(symbol.plain()), name=symbol.name, caller=len(flow) - 1, call=call.plain()))
    return Facts("\n".join([heading, "", *rows]), tuple(references), flow=tuple(flow))


def _list(graph: Graph, kind: str, targets: list[Ref], listed: int) -> Facts:
    question, noun = _LISTS[kind]
    answer = graph.writes(targets) if kind == "writes" else graph.answer(question, targets, None)
    rows = [one for one in answer.references if one.test or kind != "tests"]
    names = [f"{code(one.name)} (`{one.path}:{one.start_line}`)" for one in answer.symbols[:_NAMED]]
    names += [f"{len(targets) - _NAMED} more of that name"] if len(targets) > _NAMED else []
    guesses = sum(row.certainty == "name" for row in rows)
    paragraphs = [_headline(noun, ", ".join(names), len(rows) - guesses, guesses)]
    if kind == "tests" and not rows:
        paragraphs[0] += f" {_TESTS_NOT_SEEN}"
    for heading, group in answer.but(references=_most_telling(rows, listed)).groups(code):
        paragraphs += [heading, *_by_file(answer, group)]
    if len(rows) > listed:
        paragraphs.append(f"{len(rows) - listed:,} more are not listed here. The report's references hold them all.")
    text = "\n\n".join(filter(None, [*paragraphs, *_gaps(answer), *answer.notes]))
    return Facts(text, tuple(one.plain() for one in rows), complete=True)


def _by_file(answer: GraphAnswer, rows: list[GraphReference]) -> Iterator[str]:
    """A short list needs no headings."""
    if len(rows) <= _ROWS_UNGROUPED or answer.question == "callees":
        yield "\n".join(_row(answer, row) for row in rows)
        return
    files = defaultdict(list)
    for row in rows:
        files[row.path].append(_row(answer, row))
    for path, in_file in files.items():
        yield from (f"**{code(path)}**", "\n".join(in_file))


def _most_telling(rows: list[GraphReference], listed: int) -> list[GraphReference]:
    """A fifth of the room is kept for the source's uses by name, which resolved ones in tests would crowd out."""
    guesses = [row for row in rows[listed:] if row.certainty == "name" and not row.test][: listed // 5]
    shown = rows[:listed]
    while guesses and len(shown) + len(guesses) > listed:
        (shown if shown[-1].test else guesses).pop()
    return shown + guesses


def _gaps(answer: GraphAnswer) -> Iterator[str]:
    if answer.entry_points:
        heading, entry_points = answer.entry_points_shown()
        rows = (f"- {code(entry.title)} at `{entry.place.path}:{entry.place.start_line}`" for entry in entry_points)
        yield from (heading, "\n".join(rows))
    if answer.mentions:
        heading, mentions = answer.mentions_shown()
        rows = (f"- `{line.path}:{line.start_line}`: {code(clip(line.excerpt.strip(), 100))}" for line in mentions)
        yield from (heading, "\n".join(rows))
    if answer.unread:
        heading, unread = answer.unread_shown()
        yield from (heading, "\n".join(f"- {code(file.path)}: {code(file.reason)}" for file in unread))


def _headline(noun: str, symbols: str, resolved: int, guesses: int) -> str:
    """Lines that only share the name are counted apart, since they may refer to something else."""
    amount = counted(resolved, noun).replace("use by a tests", "uses by tests") if resolved else f"no {noun}"
    if not guesses:
        return f"Found {amount} for {symbols}."
    return f"Found {amount} for {symbols} for certain, and {counted(guesses, 'line')} by name only."


def _row(answer: GraphAnswer, one: GraphReference) -> str:
    place = f"`{one.path}:{one.start_line}`"
    if answer.question == "callees":
        return f"- {code(one.symbol)} at {place}" + (f", defined at `{one.definition}`" if one.definition else "")
    if one.kind == "implements" and answer.question == "implementations":
        return f"- {code(one.within)} at {place}" if one.within else f"- {place}"
    inside = f" in {code(one.within)}" if one.within else ""
    through = one.through or (one.symbol if one.depth > 1 else "")
    return f"- {place}{inside}{f', through {code(through)}' if through else ''}: {code(clip(one.excerpt.strip(), 100))}"
