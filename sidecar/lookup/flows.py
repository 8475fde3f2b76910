"""What runs from an entry point: its handler, and the resolved calls below it."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from sidecar.index import FUNCTIONS, Entry, Graph, Link, Ref
from sidecar.lookup.answer import IndexAnswer, called_step, location, paragraphs
from sidecar.lookup.focus import subject_of
from sidecar.markdown import code
from sidecar.report import EntryPoint, FlowStep
from sidecar.workspace.text import counted

COMPUTED = "In that path, `${...}` stands for a part that only the running program knows. It was taken to fit."

_MAX_DEPTH = 4
_MAX_STEPS = 25
_NOT_FOLLOWED = (
    "Only resolved calls of the project's own code are shown, each once, and not all of them run every time."
    " Middleware, signals, callbacks and calls on a receiver of unknown type are not followed."
)


class _CallTree(NamedTuple):
    """The calls that each symbol makes, and how many more there was no room for."""

    calls: dict[Ref, list[Link]]
    left_out: int


def handled_by(entry: EntryPoint) -> str:
    """The sentence that names an entry point's handler and its declaration."""
    declared = f"declared at {location(entry.declared)}"
    if not entry.definition:
        return f"{code(entry.title)} is {declared}. Its handler, {code(entry.handler)}, was not found in the project."
    return f"{code(entry.title)} is handled by {code(entry.handler)} at {location(entry.definition)}, and {declared}."


def flow_from(graph: Graph, entry: Entry, max_rows: int) -> IndexAnswer:
    described = graph.describe_entry(entry)
    opening = paragraphs(handled_by(described), COMPUTED if described.computed else "")
    if not entry.handler:
        return IndexAnswer(opening, (described.declared,), is_complete=True)
    calls, left_out = _calls_below(graph, entry.handler, min(max_rows, _MAX_STEPS))
    flow = [FlowStep(**dict(described.place), name=described.handler)]
    rows = "\n".join(_rows(graph, calls, entry.handler, flow, depth=0))
    body = paragraphs("It calls:", rows) if rows else "It makes no resolved call of the project's own code."
    verb = "is" if left_out == 1 else "are"
    cut = f"{counted(left_out, 'more call')} below these {verb} left out. " if left_out else ""
    references = (described.place, described.declared, *(step.plain() for step in flow[1:]))
    return IndexAnswer(
        paragraphs(opening, body, cut + _NOT_FOLLOWED),
        tuple(dict.fromkeys(references)),
        is_complete=True,
        subject=subject_of([entry.handler], graph),
        flow=tuple(flow),
    )


def _calls_below(graph: Graph, handler: Ref, max_steps: int) -> _CallTree:
    """Follows the calls breadth first, so that the nearer ones get the room."""
    calls: dict[Ref, list[Link]] = defaultdict(list)
    seen, pending, left_out = {handler}, deque([(handler, 1)]), 0
    while pending:
        caller, depth = pending.popleft()
        for link in _calls_of(graph, caller):
            if link.target in seen or graph.is_test(link.target):
                continue
            seen.add(link.target)
            if len(seen) > max_steps or depth > _MAX_DEPTH:
                left_out += 1
                continue
            calls[caller].append(link)
            if graph.symbol(link.target).kind in (*FUNCTIONS, "variable"):
                pending.append((link.target, depth + 1))
    return _CallTree(calls, left_out)


def _calls_of(graph: Graph, caller: Ref) -> Iterator[Link]:
    """A symbol's resolved calls. A call of an abstract method goes on to its implementation, if it has just one."""
    for link in graph.calls_in(caller):
        overriders = graph.overriders(link.target) if "abstract" in graph.symbol(link.target).marks else []
        bodies = [ref for ref in overriders if not graph.is_test(ref)]
        yield link._replace(target=bodies[0], through=link.target) if len(bodies) == 1 else link


def _rows(graph: Graph, calls: dict[Ref, list[Link]], caller: Ref, flow: list[FlowStep], depth: int) -> Iterator[str]:
    """The nested list of a caller's calls. It adds each of them to `flow`, whose last step must be the caller."""
    position = len(flow) - 1
    for link in calls[caller]:
        call, symbol = graph.cite(link), graph.describe(link.target)
        flow.append(called_step(symbol, call, caller=position))
        through = f" through {code(call.through)}" if call.through else ""
        yield f"{'  ' * depth}- {code(symbol.name)} at {location(symbol)}, called{through} at {location(call)}"
        yield from _rows(graph, calls, link.target, flow, depth + 1)
