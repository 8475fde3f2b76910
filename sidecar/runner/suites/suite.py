"""What all test runners have in common: a suite of test files, and the cases that a run of them reports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sidecar.runner.copies import Copy
from sidecar.runner.process import Result
from sidecar.runner.projects import Kind, Project, text_of
from sidecar.workspace.snapshot import Snapshot

Outcome = Literal["passed", "failed", "skipped", "unloadable"]


@dataclass(frozen=True)
class Case:
    """One test of a run. `path` is its file, if the runner tells, and `name` its name within that file.

    A file that cannot be imported or built is one `unloadable` case with no name. So is a run that breaks down, which
    has no path either.
    """

    path: str | None
    name: str
    outcome: Outcome
    output: str = ""

    @property
    def failed(self) -> bool:
        return self.outcome in ("failed", "unloadable")

    @property
    def label(self) -> str:
        if self.path and self.name:
            return f"{self.name} ({self.path})"
        return self.name or self.path or "the test suite"


@dataclass(frozen=True)
class SuiteCommand:
    words: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SuiteFramework:
    """A test runner, whose `usual` command is what a user would type.

    `test_files` picks its files from the paths of a project, and picks none if the project does not use it. `command`
    runs some of those files, and `read` gives the cases of that run. If `inline`, tests lie among the code that they
    test. A runner that `spans_projects` is started once for all the modules of a build.
    """

    name: str
    usual: str
    kind: Kind
    test_files: Callable[[Snapshot, Project, Sequence[str]], list[str]]
    command: Callable[["Suite", Sequence[str], Copy], SuiteCommand]
    read: Callable[["Suite", Result, Copy], Iterable[Case]]
    inline: bool = False
    spans_projects: bool = False

    @property
    def program(self) -> str:
        """The program that has to be installed. Python's runners are modules, which only a run can look for."""
        return "" if self.kind == "python" else self.usual.split()[0]


@dataclass(frozen=True)
class Suite:
    """The test files that one runner has in one project, as a snapshot holds them."""

    framework: SuiteFramework
    project: Project
    files: tuple[str, ...]
    snapshot: Snapshot

    @property
    def label(self) -> str:
        return self.framework.name if self.project.folder == "." else f"{self.framework.name} in {self.project.folder}"

    def text(self, name: str) -> str:
        """The text of a file that is named from the project's folder. It is empty if the file is missing."""
        return text_of(self.snapshot, self.project.path(name))

    def is_whole(self, files: Sequence[str]) -> bool:
        return set(files) >= set(self.files)

    def relative(self, files: Sequence[str]) -> list[str]:
        """The files as arguments of a command. The leading dot keeps a name from being read as an option."""
        names = map(self.project.relative, files)
        return [f"./{name}" if name.startswith(("-", "@")) else name for name in names]

    def locate(self, dotted: str) -> tuple[str | None, str]:
        """The file that a name such as `tests.test_cart.TestTotal` lies in, and the rest of the name."""
        steps = dotted.split(".")
        for length in range(len(steps), 0, -1):
            if path := self._by_dotted_name.get(".".join(steps[:length])):
                return path, ".".join(steps[length:])
        return None, dotted

    @cached_property
    def _by_dotted_name(self) -> dict[str, str]:
        """The files by every tail of their paths, since a module is named from a folder that only its runner knows."""
        names: dict[str, str] = {}
        for path in sorted(self.files, key=len):
            steps = path.rpartition(".")[0].replace("/", ".").split(".")
            for start in range(len(steps)):
                names.setdefault(".".join(steps[start:]), path)
        return names
