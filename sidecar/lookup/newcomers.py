"""A newcomer's first questions: what the project is, and how to install, build, run and test it."""

import re
from collections import Counter
from collections.abc import Iterator

from sidecar import overview
from sidecar.grounding.ground import reference_at
from sidecar.lookup import asking
from sidecar.lookup.facts import Facts, code
from sidecar.lookup.subjects import Focus
from sidecar.overview import Fact, Goal
from sidecar.report import EntryPoint, Reference
from sidecar.tools.tool import ToolContext
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import counted

_COMMANDS_SHOWN = 4
_STACK_SHOWN = 10
_ENTRY_POINTS_SHOWN = 6

_PROJECT = r"(?:this|the|our) (?:whole )?(?:project|repo|repository|code ?base|app|application|service|library|site)"
_WHOLE = rf"(?:{_PROJECT}|this|it|everything)"
_ON_THE_WHOLE = re.compile(
    rf"\b(?:overview|big picture|tour|summary|lay of the land)(?: of {_WHOLE}| please)?\W*(?:$|and\b|[,:;.])"
    rf"|\bwhat(?:'s| is| does| kind of \w+ is) {_PROJECT}(?: \w+)?(?: do| for| about)?\W*(?:$|and\b|[,.?])"
    r"|\bwhat (?:kind|sort) of (?:project|app|application) is this\b|\bwhat am I looking at\b"
    rf"|\b(?:describe|explain|summari[sz]e|introduce me to|tell me about|purpose of|walk me through) {_PROJECT}(?!')"
    rf"|\b(?:{_PROJECT} (?:is )?(?:organi[sz]ed|structured|laid out|built with|written in)|tech(?:nology)? stack)\b"
    rf"|\b(?:architecture|structure|layout) of {_PROJECT}|\b(?:project|folder|directory) (?:structure|layout)\b"
    rf"|\b(?:what|which) (?:stack|frameworks?|languages?|technologies)\b.* {_WHOLE}\b"
    rf"|\b(?:main|major|key) (?:parts|pieces|components|modules|folders) of {_WHOLE}"
    r"|\bis it (?:laid out|organi[sz]ed)\b"
    r"|\bwhere (?:do|should) I (?:start|begin)\b",
    re.IGNORECASE,
)
_ASKS_HOW = re.compile(r"\bhow (?:do|can|should|would|to|are|is)\b|\b(?:command|commands|steps|way)\b", re.IGNORECASE)
_TARGET = (
    rf"(?:{_WHOLE}(?: locally| up| on my \w+| for \w+| in \w+)*\W*(?:$|and\b|,)|(?:the|a) (?:\w+ )?server\b|locally\b)"
)
_GOAL_WORDS: dict[Goal, str] = {
    "test": rf"\b(?:run|runs|running|execute|launch|kick off)\b.*\b(?:tests|specs|test suite)\b|\btest {_TARGET}"
    r"|\bcommand (?:for|of) (?:the )?(?:\w+ )?(?:tests|specs|test suite)\b"
    rf"|\b(?:tests|specs) (?:are |get )?(?:run|executed)\b|{_PROJECT} tested\b",
    "lint": rf"\blint {_TARGET}|\b(?:run|runs|running)\b.*\blint(?:er|ers|ing)?\b",
    "build": rf"\b(?:build|builds|compile) {_TARGET}|{_PROJECT} (?:built|compiled)\b",
    "run": rf"\b(?:run|runs|start|starts|launch|boot|serve|spin up) {_TARGET}|\bget {_WHOLE} (?:up and )?running\b",
    "install": rf"\b(?:install|set up|setup) (?:{_TARGET}|(?:the |a |my )?(?:\w+ )?(?:dependencies|environment))",
}
_GOAL_TITLES: dict[Goal, str] = {
    "install": "install what it needs",
    "build": "build it",
    "run": "run it",
    "test": "run the tests",
    "lint": "lint it",
}


def about_the_project(question: str, focus: Focus, context: ToolContext, listed: int) -> Facts | None:
    question = " ".join(question[: asking.MAX_CHARS].split())
    goals = [goal for goal, words in _GOAL_WORDS.items() if re.search(words, question, re.IGNORECASE)]
    if goals and _ASKS_HOW.search(question) and not _ON_THE_WHOLE.search(question):
        return _how_to(goals, context.snapshot)
    return _overview(context) if _ON_THE_WHOLE.search(question) else None


def _how_to(goals: list[Goal], snapshot: Snapshot) -> Facts:
    paragraphs, facts = [], []
    for goal in goals:
        commands = overview.commands_for(goal, snapshot)[:_COMMANDS_SHOWN]
        facts += commands
        if commands:
            paragraphs += [f"To {_GOAL_TITLES[goal]}:", "\n".join(f"- {_command(fact)}" for fact in commands)]
        else:
            paragraphs.append(f"It is not clear how to {_GOAL_TITLES[goal]}: no guide, script or workflow says.")
    if facts and "install" not in goals and (installing := overview.commands_for("install", snapshot)[:1]):
        paragraphs.append(f"First {_GOAL_TITLES['install']}: {_command(installing[0])}")
        facts += installing
    return Facts("\n\n".join(paragraphs), _references(facts, snapshot), complete=bool(facts))


def _overview(context: ToolContext) -> Facts:
    snapshot = context.snapshot
    purpose, stack = overview.purpose_of(snapshot), overview.stack_of(snapshot)[:_STACK_SHOWN]
    commands = {goal: found[0] for goal in _GOAL_TITLES if (found := overview.commands_for(goal, snapshot))}
    with context.view.graph(context.stopped) as graph:
        entry_points = graph.entry_points().entry_points
    shown = _telling(entry_points)
    languages = [f"{name} ({counted(files, 'file')})" for name, files in overview.languages_of(snapshot).items()]
    sections = {
        "Purpose": [f"{fact.text} ({_source(fact)})" for fact in purpose] or ["No README or manifest says."],
        "Stack": [", ".join(languages), ", ".join(f"{fact.text} ({_source(fact)})" for fact in stack)],
        "Main folders": [
            f"{code(folder.path or './')}: {counted(folder.files, (folder.role or 'source') + ' file')}"
            for folder in overview.main_folders(snapshot)
        ],
        "Entry points": list(_entry_rows(entry_points, shown)),
        "Commands": [f"To {_GOAL_TITLES[goal]}: {_command(fact)}" for goal, fact in commands.items()],
    }
    listed = {title: "\n".join(f"- {row}" for row in rows if row) for title, rows in sections.items()}
    text = "\n\n".join(f"**{title}**\n\n{rows}" for title, rows in listed.items() if rows)
    references = _references([*purpose, *stack, *commands.values()], snapshot)
    return Facts(text, (*references, *(entry.place.plain(entry.title) for entry in shown)), complete=True)


def _telling(entry_points: tuple[EntryPoint, ...]) -> list[EntryPoint]:
    """The programs, and the shortest route of each of the largest groups of routes."""
    programs = [entry for entry in entry_points if entry.kind == "program"][:2]
    routes = sorted((entry for entry in entry_points if entry.path), key=lambda entry: len(entry.name))
    sizes = Counter(map(_group, routes))
    firsts = [next(route for route in routes if _group(route) == group) for group, _ in sizes.most_common()]
    return [*programs, *(firsts or [entry for entry in entry_points if entry not in programs])][:_ENTRY_POINTS_SHOWN]


def _group(route: EntryPoint) -> str:
    steps = [step for step in (route.path or "").split("/") if not re.fullmatch(r"|api|v\d+", step)]
    return steps[0] if steps else ""


def _entry_rows(entry_points: tuple[EntryPoint, ...], shown: list[EntryPoint]) -> Iterator[str]:
    yield from (f"{code(entry.title)}: `{entry.place.path}:{entry.place.start_line}`" for entry in shown)
    if len(entry_points) > len(shown):
        kinds = Counter(entry.kind for entry in entry_points)
        amounts = ", ".join(counted(count, kind) for kind, count in kinds.items())
        yield f"In all: {amounts}. `sidecar routes` lists them."


def _command(fact: Fact) -> str:
    if fact.note == overview.USUAL:
        return f"{code(fact.text)}, the usual command for what {_source(fact)} sets up"
    return f"{code(fact.text)}{f', which runs {code(fact.note)}' if fact.note else ''} ({_source(fact)})"


def _source(fact: Fact) -> str:
    return f"`{fact.path}:{fact.line}`"


def _references(facts: list[Fact], snapshot: Snapshot) -> tuple[Reference, ...]:
    places = dict.fromkeys((fact.path, fact.line) for fact in facts)
    return tuple(reference_at(path, snapshot.read(path), line, line) for path, line in places)
