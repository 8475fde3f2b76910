"""What the commands of one review share: the runner, the deadline, and the record of what ran and what could not."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from sidecar.findings.coverage import Covered
from sidecar.report import Finding, Progress, Ran
from sidecar.review.job import ReviewJob
from sidecar.review.scoping.scope import Scope
from sidecar.runner.copies import Copy, Runner
from sidecar.runner.process import Caps, Result
from sidecar.runner.projects import Project, find_projects
from sidecar.workspace.git import GitTree
from sidecar.workspace.shell import shell_line
from sidecar.workspace.text import clip

Version = Literal["change", "base", "undone", "fix"]

_MAX_COMMAND_CHARS = 300
_MAX_PROGRESS_CHARS = 70
_ON = {"change": "", "base": " on the base", "undone": " with one edit undone", "fix": " with a fix"}


@dataclass
class CommandFindings:
    """What one kind of command has found. `notes` are whole sentences for the summary."""

    findings: list[Finding] = field(default_factory=list)
    coverage: list[Covered] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class RunSession:
    """The commands of one review. `deadline` is a moment of `time.monotonic`.

    `gaps` say what should have run and gave no verdict, and `notes` are other sentences for the summary.
    """

    job: ReviewJob
    scope: Scope
    runner: Runner
    deadline: float
    ran: list[Ran] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _labels: dict[int, str] = field(default_factory=dict)

    @cached_property
    def projects(self) -> list[Project]:
        return find_projects(self.scope.new)

    @cached_property
    def changed(self) -> set[str]:
        return changed_paths(self.scope)

    @property
    def heard(self) -> list[str]:
        """The names of the commands that gave a verdict on the change."""
        verdicts = (at for at, ran in enumerate(self.ran) if at in self._labels and ran.outcome in ("passed", "failed"))
        return [self._labels[at] for at in verdicts if self.ran[at].version == "change"]

    def run(
        self,
        copy: Copy,
        command: Sequence[str | Path] | str,
        folder: str = ".",
        version: Version = "change",
        environment: Mapping[str, str] | None = None,
        label: str = "",
        *,
        masked: bool = True,
    ) -> Result:
        """Runs a command within the time that is left, and records it. A string is a line for the shell.

        `label` stands for the command in progress messages and in the summary. `masked` is as in `Copy.run`.
        """
        words = command if isinstance(command, str) else shown_command(command)
        where = "" if folder == "." else f" in {folder}"
        label = label or clip(words, _MAX_PROGRESS_CHARS)
        seconds_left = self.deadline - time.monotonic()
        if seconds_left <= 0 or self.runner.cancelled.is_set():
            result = Result(1, "", "", 0, "no time was left for it (limits.deadlineSeconds)")
        else:
            self.job.progress(Progress(message=f"running {label}{where}{_ON[version]}"))
            caps = Caps(seconds=min(seconds_left, self.scope.config.settings.run.timeout_seconds))
            if isinstance(command, str):
                result = copy.shell(command, folder, caps, environment, masked=masked)
            else:
                result = copy.run(command, folder, caps, environment, masked=masked)
        self._labels[len(self.ran)] = label
        self.ran.append(
            Ran(
                command=clip(words, _MAX_COMMAND_CHARS),
                outcome="stopped" if result.stopped else "passed" if result.passed else "failed",
                seconds=round(result.seconds, 2),
                folder=folder,
                version=version,
                detail=result.stopped or "",
            )
        )
        return result

    def gave_no_verdict(self, reason: str) -> None:
        """Marks the command that ran last as one that could not do its work."""
        if self.ran[-1].outcome != "stopped":
            self.ran[-1] = self.ran[-1].but(outcome="not_run", detail=reason)

    def disregard(self, label: str, folder: str, reason: str) -> None:
        """Marks an earlier command as one that failed without doing its work, as the base has shown."""
        for at, ran in enumerate(self.ran):
            if (self._labels.get(at), ran.folder, ran.outcome) == (label, folder, "failed"):
                self.ran[at] = ran.but(outcome="not_run", detail=reason)

    def could_not_start(self, command: Sequence[str | Path] | str, folder: str, reason: str) -> None:
        words = command if isinstance(command, str) else shown_command(command)
        self.ran.append(Ran(command=clip(words, _MAX_COMMAND_CHARS), outcome="not_run", folder=folder, detail=reason))

    def gap(self, sentence: str) -> None:
        """Makes the review partial, so that what could not run never reads as a pass."""
        if sentence not in self.gaps:
            self.gaps.append(sentence)


def changed_paths(scope: Scope) -> set[str]:
    """The paths that differ from the base, in either version. Binary files are among them."""
    paths = {*scope.moves, *filter(None, scope.moves.values())}
    return paths if scope.whole else paths | {listed.path for listed in scope.files}


def base_commit(scope: Scope) -> str | None:
    return scope.old.tree.commit if scope.old and isinstance(scope.old.tree, GitTree) else None


def shown_command(command: Sequence[str | Path]) -> str:
    """A command as a user would type it, with no folder before the program."""
    program, *arguments = map(str, command)
    return shell_line([Path(program).name if Path(program).is_absolute() else program, *arguments])
