"""Questions about symbols: who calls or uses one, what it calls, and how one reaches another."""

import re
from collections.abc import Sequence

from sidecar.index import FUNCTIONS, VALUES, Graph, Link, Ref
from sidecar.lookup.answer import IndexAnswer, called_step, location
from sidecar.lookup.focus import Focus, first_defined, is_pronoun, meant_by, pronoun_in, subject_of
from sidecar.lookup.listings import listing
from sidecar.lookup.phrasing import QuestionReading, code_words, loose_reading, readings
from sidecar.markdown import code
from sidecar.report import FlowStep
from sidecar.tools.tool import ToolContext

_ASKS_HOW = re.compile(
    r"\W*(?:how|what happens|walk me|trace|explain)\b|\W*what does [^\n]{1,200} do\W*$", re.IGNORECASE
)
_PLAIN_ENGLISH = re.compile(r"(?:an?|the) [a-z ]+$")  # "a request" describes something, and does not name it
_NOT_FOLLOWED = "A call through a value, such as a callback, or on a receiver of unknown type is not followed."


def about_symbols(question: str, focus: Focus, context: ToolContext, max_rows: int) -> IndexAnswer:
    """Answers the first reading whose subjects the project defines. With none, it may still name the subject."""
    exact, loose, pronoun = list(readings(question)), loose_reading(question), pronoun_in(question)
    if not (exact or loose or pronoun or code_words(question)):
        return IndexAnswer()
    with context.view.graph(context.stopped) as graph:
        for reading in exact:
            if answer := _answer(reading, focus, graph, max_rows):
                return answer
        if loose and (answer := _answer(loose, focus, graph, max_rows)):
            return answer._replace(is_complete=False)
        asks_how = bool(_ASKS_HOW.match(question))
        if not asks_how and (refusal := _unknown_subject(question, exact, focus, graph, context)):
            return refusal
        about = first_defined(code_words(question), graph)
        if pronoun and not about:
            about = meant_by(pronoun, focus, graph)
        functions = [ref for ref in about if graph.symbol(ref).kind in FUNCTIONS]
        answer = _workings(graph, functions[0], max_rows) if asks_how and functions else IndexAnswer()
        return answer._replace(subject=subject_of(about, graph))


def _answer(reading: QuestionReading, focus: Focus, graph: Graph, max_rows: int) -> IndexAnswer | None:
    """The answer to one reading, or None if its subjects are not symbols of which that can be asked."""
    meant = [meant_by(phrase, focus, graph) for phrase in reading.subjects]
    if not all(meant):
        return None
    targets = meant[0]
    if reading.kind == "chain":
        if any(map(_PLAIN_ENGLISH.match, reading.subjects)):
            return None
        answer = _chain_between(graph, *meant)
    elif reading.kind == "writes":
        if not (values := [ref for ref in targets if graph.symbol(ref).kind in VALUES]):
            return None
        answer = listing(graph, reading.kind, values, max_rows)
    else:
        answer = listing(graph, reading.kind, targets, max_rows)
    return answer._replace(subject=subject_of(targets, graph))


def _unknown_subject(
    question: str, exact: Sequence[QuestionReading], focus: Focus, graph: Graph, context: ToolContext
) -> IndexAnswer | None:
    """Says which subject of a question of the graph's kind cannot be found, if there is one."""
    phrases = [phrase for reading in exact for phrase in reading.subjects]
    for phrase in filter(is_pronoun, phrases):
        if not meant_by(phrase, focus, graph):
            advice = "Name the symbol, or ask with the cursor on it."
            return IndexAnswer(f'It is not clear what "{phrase}" stands for. {advice}', is_complete=True)
    lone_words = [phrase for phrase in phrases if phrase.isidentifier() and not is_pronoun(phrase)]
    unknown = next((name for name in (*code_words(question), *lone_words) if not first_defined([name], graph)), None)
    if not (exact and unknown):
        return None
    # A schema, a template or a library may define a name that the project's code uses.
    if context.view.mentioning(unknown.rpartition(".")[2]):
        return IndexAnswer(f"It is not clear where {code(unknown)} is defined: the graph has no definition of it.")
    return IndexAnswer(f"The project defines nothing named {code(unknown)}.")


def _workings(graph: Graph, function: Ref, max_rows: int) -> IndexAnswer:
    """What a function calls, which is all that the graph knows of how it works."""
    calls = listing(graph, "callees", [function], max_rows)
    return IndexAnswer(calls.text, (graph.describe(function).plain(), *calls.references))


def _chain_between(graph: Graph, sources: list[Ref], goals: list[Ref]) -> IndexAnswer:
    """A type stands for its methods, and a name for all its definitions, so the ends are known only with the chain."""
    starts, ends = ([member for ref in refs for member in (ref, *graph.methods(ref))] for refs in (sources, goals))
    if not (links := graph.chain(starts, ends)):
        asked = f"from {_name_of(sources, graph)} to {_name_of(goals, graph)}"
        return IndexAnswer(f"No chain of resolved calls was found {asked}. {_NOT_FOLLOWED}")
    first_call = links[0].edge
    return _chain(graph, Ref(first_call.path, first_call.within), links)


def _name_of(refs: list[Ref], graph: Graph) -> str:
    return code(graph.label(refs[0]) if len(refs) == 1 else graph.symbol(refs[0]).name)


def _chain(graph: Graph, start: Ref, links: list[Link]) -> IndexAnswer:
    first = graph.describe(start)
    heading = f"The shortest chain of calls from {code(first.name)} to {code(graph.label(links[-1].target))}:"
    rows, references = [f"1. {code(first.name)} at {location(first)}"], [first.plain()]
    flow = [FlowStep(**dict(first.plain()), name=first.name)]
    for number, link in enumerate(links, 2):
        call, symbol = graph.cite(link), graph.describe(link.target)
        # Which override a call reaches is known only when the code runs.
        verb = f"overrides {code(call.through)}, which is called" if call.through else "is called"
        rows.append(f"{number}. {code(symbol.name)} at {location(symbol)} {verb} at {location(call)}")
        references += [call.plain(f"calls {symbol.name}"), symbol.plain()]
        flow.append(called_step(symbol, call, caller=len(flow) - 1))
    return IndexAnswer("\n".join([heading, "", *rows]), tuple(references), is_complete=True, flow=tuple(flow))
