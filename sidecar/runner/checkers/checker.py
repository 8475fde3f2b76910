"""The shape of a compiler, type checker or linter: how it is recognised, its command, and how to read what it says."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sidecar.request import Diagnostic
from sidecar.runner.process import Result
from sidecar.runner.programs import Programs
from sidecar.runner.projects import Kind, Project, text_of
from sidecar.workspace.snapshot import Snapshot

# In a command, this stands for the folder of the build caches.
CACHE = "{cache}"


@dataclass(frozen=True)
class ToolOutput:
    """What a tool has said, with paths as it wrote them. If it `gave_up`, there is code that it has not looked at.

    `failure` is the line which shows that the rest is worthless.
    """

    diagnostics: Sequence[Diagnostic]
    gave_up: bool = False
    failure: str = ""


@dataclass(frozen=True)
class ToolCommand:
    """One run of a tool in a project's folder. A `command` that is a string is a line for the shell.

    `files` are paths of the workspace, which follow the command. A tool that is given none looks at the whole project.
    `retry` may name another command for what this one has printed. What both of them find counts.
    """

    name: str
    folder: str
    command: tuple[str, ...] | str
    read: Callable[[Result], ToolOutput]
    files: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    retry: Callable[[Result], "ToolCommand | None"] = lambda _: None
    project: Project | None = None

    @property
    def program(self) -> str:
        """The program that is started. It is empty for a line for the shell."""
        return "" if isinstance(self.command, str) else self.command[0]

    @property
    def label(self) -> str:
        return self.name if self.folder == "." else f"{self.name} in {self.folder}"


@dataclass(frozen=True)
class Target:
    """A project that a change may have broken. `changed` holds the changed paths that bear on it, wherever they lie.

    In a sketch only the names of the checks matter, so no source is read to choose their files.
    """

    project: Project
    snapshot: Snapshot
    projects: Sequence[Project]
    changed: Sequence[str]
    programs: Programs
    is_sketch: bool = False

    def text(self, name: str) -> str:
        """The text of a file that is named from the project's folder, or nothing."""
        return text_of(self.snapshot, self.project.path(name))

    def has(self, *names: str) -> bool:
        return any(self.snapshot.exists(self.project.path(name)) for name in names)

    def named(self, pattern: str) -> list[str]:
        """The project's files whose whole names, from its folder, fit a regular expression."""
        start = 0 if self.project.folder == "." else len(self.project.folder) + 1
        names = (path[start:] for path in self.snapshot.under(self.project.folder))
        return list(filter(re.compile(pattern).fullmatch, names))

    def own_changed(self, endings: tuple[str, ...]) -> tuple[str, ...]:
        """The changed files of the project that still exist."""
        held = filter(self.project.holds, self.changed)
        return tuple(path for path in held if path.endswith(endings) and self.snapshot.exists(path))

    def check(
        self, name: str, command: Sequence[str], read: Callable[[Result], ToolOutput], files: Iterable[str] = ()
    ) -> ToolCommand:
        return ToolCommand(name, self.project.folder, tuple(command), read, tuple(files), project=self.project)


@dataclass(frozen=True)
class Checker:
    """A tool for one kind of project. `inputs` fits the paths that its verdict depends on.

    A project that does not itself use the tool is checked by the nearest one around it that does.
    """

    kind: Kind
    inputs: re.Pattern[str]
    is_used: Callable[[Target], bool]
    checks: Callable[[Target], Iterable[ToolCommand]]
