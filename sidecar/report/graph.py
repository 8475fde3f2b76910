"""What the code graph answers."""

from collections.abc import Callable
from typing import Literal, get_args

from pydantic import Field

from sidecar.report.record import Omission, Record, Reference

Question = Literal["references", "callers", "callees", "implementations", "impact"]
EntryKind = Literal["route", "command", "job", "program"]
QUESTIONS: tuple[Question, ...] = get_args(Question)
_GAPS_SHOWN = 10
_ENTRY_POINTS_SHOWN = 30


class GraphSymbol(Reference):
    """The line that names a definition."""

    name: str
    kind: str


class GraphReference(Reference):
    """A use of `symbol`, which is defined at `definition`, unless it may be any of several. It lies `within` another.

    With `through`, the code names that member, which overrides `symbol` or is overridden by it. `depth` counts the
    steps from what was asked about.
    """

    certainty: Literal["resolved", "name"]
    kind: str
    symbol: str
    definition: str | None = None
    within: str = ""
    through: str | None = None
    depth: int = 1
    test: bool = False


class EntryPoint(Record):
    """A way into the application. A route's `name` is its `method` and its `path`.

    `definition` is that of its `handler`, if the project has it. If the name is `computed`, `${...}` stands in it for
    what only the running program knows.
    """

    kind: EntryKind
    name: str
    method: str | None = None
    path: str | None = None
    handler: str
    definition: Reference | None = None
    declared: Reference
    framework: str
    computed: bool = False

    @property
    def title(self) -> str:
        return self.name if self.kind == "route" else f"{self.kind} {self.name}"

    @property
    def place(self) -> Reference:
        return self.definition or self.declared


class EntryPoints(Record):
    """`notes` say what may be missing."""

    entry_points: tuple[EntryPoint, ...] = ()
    notes: tuple[str, ...] = ()


class GraphAnswer(Record):
    """`symbols` are what the question was taken to be about. `total` counts the references before any cut.

    `unread` are the files that hold the name and that the graph could not read. `mentions` are the lines outside code
    that spell it. Neither counts in `total`. An impact has the `entry_points` from which the symbols can run.
    """

    question: Question
    symbols: tuple[GraphSymbol, ...]
    references: tuple[GraphReference, ...]
    total: int
    notes: tuple[str, ...] = ()
    unread: tuple[Omission, ...] = ()
    mentions: tuple[Reference, ...] = ()
    entry_points: tuple[EntryPoint, ...] = Field(default=(), exclude_if=lambda found: not found)

    def groups(self, code: Callable[[str], str] = str) -> list[tuple[str, list[GraphReference]]]:
        """The references as they are shown, under headings that may be empty. `code` marks up a name or a place."""
        groups: dict[str, list[GraphReference]] = {}
        is_impact = self.question == "impact"
        for reference in sorted(self.references, key=lambda use: (use.certainty == "name", is_impact and use.test)):
            groups.setdefault(self._heading(reference, code), []).append(reference)
        return list(groups.items())

    def mentions_shown(self) -> tuple[str, tuple[Reference, ...]]:
        """A heading, and the first few mentions."""
        shown = self.mentions[:_GAPS_SHOWN]
        which = f" (the first {len(shown)})" if len(shown) < len(self.mentions) else ""
        return f"Outside code, these lines spell the name{which}:", shown

    def entry_points_shown(self) -> tuple[str, tuple[EntryPoint, ...]]:
        """A heading, and the nearest entry points."""
        shown = self.entry_points[:_ENTRY_POINTS_SHOWN]
        which = f" (the nearest {len(shown)} of {len(self.entry_points):,})" if shown != self.entry_points else ""
        return f"Entry points that reach it{which}:", shown

    def unread_shown(self) -> tuple[str, tuple[Omission, ...]]:
        """A heading, and the first few files that were not read."""
        shown = self.unread[:_GAPS_SHOWN]
        which = f" (the first {len(shown)} of {len(self.unread):,})" if len(shown) < len(self.unread) else ""
        return f"These files hold the name, and could not be read{which}:", shown

    def tally(self, rest: str) -> str:
        """How many there are. `rest` says how to get those that were cut."""
        cut = self.total - len(self.references)
        if cut:
            return f"{cut:,} more of {self.total:,} not shown. {rest}"
        return f"{self.total or 'None'} found{' in the code that was read' if self.unread or self.mentions else ''}."

    def _heading(self, reference: GraphReference, code: Callable[[str], str]) -> str:
        if reference.certainty == "name":
            return "By name only, so they may refer to something else:"
        if self.question == "impact":
            return "Tests:" if reference.test else "Code:"
        if len(self.symbols) > 1 and self.question != "callees":
            return f"Of {code(reference.symbol)} at {code(str(reference.definition))}:"
        return ""
