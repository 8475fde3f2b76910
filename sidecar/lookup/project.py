"""A newcomer's first questions: what the project is, and how to install, build, run and test it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sidecar.grounding.ground import reference_at
from sidecar.lookup.answer import IndexAnswer, bullets, location, paragraphs
from sidecar.lookup.focus import Focus
from sidecar.lookup.phrasing import MAX_CHARS, code_words
from sidecar.markdown import code
from sidecar.overview.commands import Goal, ProjectCommand, commands_for
from sidecar.overview.folders import main_folders
from sidecar.overview.purpose import purpose_of
from sidecar.overview.sources import Statement
from sidecar.overview.stack import languages_of, stack_of
from sidecar.report import EntryPoint, Reference
from sidecar.tools.tool import ToolContext
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import counted

_COMMANDS_SHOWN = 4
_STACK_SHOWN = 10
_ENTRY_POINTS_SHOWN = 6
_PROGRAMS_SHOWN = 2

_PROJECT = (
    r"(?:this|the|our) (?:whole )?(?:project|repo|repository|code ?base|app|application|service|library|site|thing)"
)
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
    rf"|\b(?:is it|is the (?:source )?code|is {_PROJECT}) (?:laid out|organi[sz]ed|structured)\b"
    rf"|{_PROJECT}\b.*\bwhat it (?:is|does)\b"
    rf"|\b(?:rundown|gist|intro(?:duction)?|orientation|high.level \w+|bird's.eye view) (?:of|on|to) {_PROJECT}"
    rf"|\bwhat (?:{_PROJECT} (?:is|does)|(?:is|'s) this (?:all )?about)\b"
    r"|\b(?:orient me|show me around|get me oriented)\b"
    r"|\bwhere (?:do|should) I (?:start|begin)\b",
    re.IGNORECASE,
)
_ASKS_HOW = re.compile(
    r"\bhow (?:do|can|should|would|to|are|is)\b|\b(?:commands?|steps|way|instructions)\b"
    r"|\b(?:do|should|can) I (?:type|run|need|do|use|start)\b|\bI(?:'d like| want| need) to\b",
    re.IGNORECASE,
)
_TARGET = (
    rf"(?:{_WHOLE}(?: locally| up| on my \w+| for \w+| in \w+)*\W*(?:$|and\b|,)|(?:the|a) (?:\w+ )?server\b|locally\b)"
)
_GOAL_WORDS: dict[Goal, str] = {
    "test": rf"\b(?:run|runs|running|execute|launch|kick off)\b.*\b(?:tests|specs|test suite)\b|\btest {_TARGET}"
    r"|\bcommand (?:for|of) (?:the )?(?:\w+ )?(?:tests|specs|test suite)\b"
    rf"|\b(?:tests|specs) (?:are |get )?(?:run|executed)\b|{_PROJECT} tested\b",
    "lint": rf"\blint {_TARGET}|\b(?:run|runs|running)\b.*\blint(?:er|ers|ing)?\b",
    "build": rf"\b(?:build|builds|compile) {_TARGET}|{_PROJECT} (?:built|compiled)\b",
    "run": rf"\b(?:run|runs|start|starts|launch|boot|serve|(?:spin|fire|start|bring) up) {_TARGET}"
    rf"|\bget {_WHOLE} (?:up and )?running\b|\b(?:spin|fire|bring) {_WHOLE} up\b",
    "install": rf"\b(?:install|set up|setup) (?:{_TARGET}|(?:the |a |my )?(?:\w+ )?(?:dependencies|environment))",
}
_GOAL_TITLES: dict[Goal, str] = {
    "install": "install what it needs",
    "build": "build it",
    "run": "run it",
    "test": "run the tests",
    "lint": "lint it",
}


def about_project(question: str, focus: Focus, context: ToolContext, max_rows: int) -> IndexAnswer | None:
    question = " ".join(question[:MAX_CHARS].split())
    if _ON_THE_WHOLE.search(question):
        return _overview(context)
    goals = [goal for goal, words in _GOAL_WORDS.items() if re.search(words, question, re.IGNORECASE)]
    # "What tests should I run after changing `total`?" is about that name, and not about a command.
    is_about_a_name = code_words(question) and re.search(r"\b(?:what|which) (?:tests|specs)\b", question, re.IGNORECASE)
    return _how_to(goals, context.snapshot) if goals and _ASKS_HOW.search(question) and not is_about_a_name else None


def _how_to(goals: list[Goal], snapshot: Snapshot) -> IndexAnswer:
    texts, shown = [], []
    for goal in goals:
        commands = commands_for(goal, snapshot)[:_COMMANDS_SHOWN]
        shown += commands
        if commands:
            texts += [f"To {_GOAL_TITLES[goal]}:", bullets(map(_command, commands))]
        else:
            texts.append(f"It is not clear how to {_GOAL_TITLES[goal]}: no guide, script or workflow says.")
    if shown and "install" not in goals and (installing := commands_for("install", snapshot)):
        texts.append(f"First {_GOAL_TITLES['install']}: {_command(installing[0])}")
        shown.append(installing[0])
    return IndexAnswer(paragraphs(*texts), _references(shown, snapshot), is_complete=bool(shown))


def _overview(context: ToolContext) -> IndexAnswer:
    snapshot = context.snapshot
    purpose, stack = purpose_of(snapshot), stack_of(snapshot)[:_STACK_SHOWN]
    commands = {goal: choices[0] for goal in _GOAL_TITLES if (choices := commands_for(goal, snapshot))}
    with context.view.graph(context.stopped) as graph:
        entry_points = graph.entry_points().entry_points
    examples = _examples(entry_points)
    languages = [f"{name} ({counted(files, 'file')})" for name, files in languages_of(snapshot).items()]
    sections = {
        "Purpose": list(map(_with_source, purpose)) or ["No README or manifest says."],
        "Stack": [", ".join(row) for row in (languages, list(map(_with_source, stack))) if row],
        "Main folders": [
            f"{code(folder.path or './')}: {counted(folder.files, 'test file' if folder.is_test else 'source file')}"
            for folder in main_folders(snapshot)
        ],
        "Entry points": list(_entry_rows(entry_points, examples)),
        "Commands": [f"To {_GOAL_TITLES[goal]}: {_command(command)}" for goal, command in commands.items()],
    }
    text = paragraphs(*(paragraphs(f"**{title}**", bullets(rows)) for title, rows in sections.items() if rows))
    references = _references([*purpose, *stack, *commands.values()], snapshot)
    return IndexAnswer(text, (*references, *(entry.place.plain(entry.title) for entry in examples)), is_complete=True)


def _examples(entry_points: Sequence[EntryPoint]) -> list[EntryPoint]:
    """The programs, and the shortest route of each of the largest groups. With no routes, commands and jobs stand in.

    A command whose name is computed tells a newcomer nothing, and a route under a computed prefix less than another.
    """
    programs = [entry for entry in entry_points if entry.kind == "program"][:_PROGRAMS_SHOWN]
    routes = [entry for entry in entry_points if entry.path]
    routes = sorted([route for route in routes if not route.computed] or routes, key=lambda route: len(route.name))
    sizes = Counter(map(_group, routes))
    shortest = [next(route for route in routes if _group(route) == group) for group, _ in sizes.most_common()]
    others = [entry for entry in entry_points if entry not in programs and not entry.computed]
    return [*programs, *(shortest or others)][:_ENTRY_POINTS_SHOWN]


def _group(route: EntryPoint) -> str:
    """The first step of a route's path that is neither "api" nor a version."""
    steps = [step for step in (route.path or "").split("/") if not re.fullmatch(r"|api|v\d+", step)]
    return steps[0] if steps else ""


def _entry_rows(entry_points: Sequence[EntryPoint], examples: list[EntryPoint]) -> Iterator[str]:
    yield from (f"{code(entry.title)}: {location(entry.place)}" for entry in examples)
    if len(entry_points) > len(examples):
        kinds = Counter(entry.kind for entry in entry_points)
        amounts = ", ".join(counted(count, kind) for kind, count in kinds.items())
        yield f"In all: {amounts}. `sidecar routes` lists them."


def _command(command: ProjectCommand) -> str:
    if command.is_usual:
        return f"{code(command.text)}, the usual command for what {_source(command)} sets up"
    script = f", which runs {code(command.script)}" if command.script else ""
    return f"{code(command.text)}{script} ({_source(command)})"


def _with_source(statement: Statement) -> str:
    return f"{statement.text} ({_source(statement)})"


def _source(cited: Statement | ProjectCommand) -> str:
    return f"`{cited.path}:{cited.line}`"


def _references(all_cited: Iterable[Statement | ProjectCommand], snapshot: Snapshot) -> tuple[Reference, ...]:
    places = dict.fromkeys((cited.path, cited.line) for cited in all_cited)
    return tuple(reference_at(path, snapshot.read(path), line, line) for path, line in places)
