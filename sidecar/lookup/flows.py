"""What runs from an entry point: its handler, and the resolved calls below it."""

from collections import defaultdict, deque
from collections.abc import Iterator

from sidecar.index import FUNCTIONS, Entry, Graph, Link, Ref
from sidecar.lookup import subjects
from sidecar.lookup.facts import Facts, code
from sidecar.report import EntryPoint, FlowStep
from sidecar.workspace.text import counted

COMPUTED = "In that path, `${...}` stands for a part that only the running program knows. It was taken to fit."

_DEPTH = 4
_MOST_STEPS = 25
_NOT_FOLLOWED = (
    "Only resolved calls of the project's own code are shown, each once, and not all of them run every time."
    " Middleware, signals, callbacks and calls on a receiver of unknown type are not followed."
)


def handled_by(entry: EntryPoint) -> str:
    declared = f"declared at `{entry.declared.path}:{entry.declared.start_line}`"
    if not (place := entry.definition):
        return f"{code(entry.title)} is {declared}. Its handler, {code(entry.handler)}, was not found in the project."
    handler = f"{code(entry.handler)} at `{place.path}:{place.start_line}`"
    return f"{code(entry.title)} is handled by {handler}, and {declared}."


def flow_from(graph: Graph, entry: Entry, listed: int) -> Facts:
    described = graph.describe_entry(entry)
    opening = [handled_by(described), *([COMPUTED] if described.computed else [])]
    if not entry.handler:
        return Facts("\n\n".join(opening), (described.declared,), complete=True)
    calls, left = _calls_below(graph, entry.handler, min(listed, _MOST_STEPS))
    flow = [FlowStep(**dict(described.place), name=described.handler)]
    rows = list(_rows(graph, calls, entry.handler, flow, 0))
    rest = f"{counted(left, 'more call')} below these {'is' if left == 1 else 'are'} left out. " if left else ""
    body = ["It calls:", "\n".join(rows)] if rows else ["It makes no resolved call of the project's own code."]
    references = (described.place, described.declared, *(step.plain() for step in flow[1:]))
    return Facts(
        "\n\n".join([*opening, *body, rest + _NOT_FOLLOWED]),
        tuple(dict.fromkeys(references)),
        complete=True,
        subject=subjects.subject_of([entry.handler], graph),
        flow=tuple(flow),
    )


def _calls_below(graph: Graph, handler: Ref, most: int) -> tuple[dict[Ref, list[Link]], int]:
    """The calls of each step, and how many there was no room for. Nearer ones get the room first."""
    calls: dict[Ref, list[Link]] = defaultdict(list)
    seen, pending = {handler}, deque([(handler, 1)])
    while pending:
        caller, depth = pending.popleft()
        for link in _steps(graph, caller):
            if link.target not in seen and not graph.is_test(link.target):
                seen.add(link.target)
                if len(seen) <= most and depth <= _DEPTH:
                    calls[caller].append(link)
                    is_function = graph.symbol(link.target).kind in (*FUNCTIONS, "variable")
                    pending += [(link.target, depth + 1)] if is_function else []
    return calls, len(seen) - 1 - sum(map(len, calls.values()))


def _steps(graph: Graph, caller: Ref) -> Iterator[Link]:
    """A call of an abstract method goes on to its implementation, if it has just one."""
    for link in graph.calls_in(caller):
        overriders = graph.overriders(link.target) if "abstract" in graph.symbol(link.target).marks else []
        bodies = [ref for ref in overriders if not graph.is_test(ref)]
        yield link._replace(target=bodies[0], through=link.target) if len(bodies) == 1 else link


def _rows(graph: Graph, calls: dict[Ref, list[Link]], caller: Ref, flow: list[FlowStep], depth: int) -> Iterator[str]:
    """It adds each step to `flow`, whose last step is the caller."""
    position = len(flow) - 1
    for link in calls[caller]:
        call, symbol = graph.cite(link), graph.describe(link.target)
        flow.append(FlowStep(**dict(symbol.plain()), name=symbol.name, caller=position, call=call.plain()))
        through = f" through {code(call.through)}" if call.through else ""
        place, called = f"`{symbol.path}:{symbol.start_line}`", f"`{call.path}:{call.start_line}`"
        yield f"{'  ' * depth}- {code(symbol.name)} at {place}, called{through} at {called}"
        yield from _rows(graph, calls, link.target, flow, depth + 1)
