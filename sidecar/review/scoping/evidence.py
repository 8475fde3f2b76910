"""What compilers and linters have said of the files under review, and which findings only repeat it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

from sidecar.errors import Unreadable
from sidecar.findings.wording import share, stems
from sidecar.report import SEVERITIES, Finding
from sidecar.request import Diagnostic
from sidecar.review.scoping.excerpts import WORD
from sidecar.review.scoping.intent import excerpt_of
from sidecar.workspace.diff import LineMap
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import split_lines

_MESSAGE_CHARS = 300
_RUN_MESSAGE_CHARS = 600
_NAME_CHARS = 60
# A finding repeats a diagnostic if the two share this much of their words.
_ALIKE = 0.4


@dataclass(frozen=True)
class Evidence:
    """The diagnostics of each file, gravest first, at their lines in the version under review.

    If the project was run, `run` says what ran, and `broken` holds what the change newly breaks, in any file.
    """

    by_path: Mapping[str, Sequence[Diagnostic]] = field(default_factory=dict)
    run: str = ""
    broken: Sequence[Diagnostic] = ()

    def __len__(self) -> int:
        return sum(map(len, self.by_path.values()))

    def with_run(self, run: str, broken: Iterable[Diagnostic]) -> "Evidence":
        shortened = [said.but(message=_one_line(said.message, _RUN_MESSAGE_CHARS)) for said in broken]
        by_path = dict(self.by_path)
        for diagnostic in reversed(shortened):
            by_path[diagnostic.path] = [diagnostic, *by_path.get(diagnostic.path, ())]
        return Evidence(by_path, _one_line(run, _RUN_MESSAGE_CHARS), shortened)

    def on(self, path: str, lines: Iterable[int]) -> list[Diagnostic]:
        wanted = set(lines)
        return [diagnostic for diagnostic in self.by_path.get(path, ()) if diagnostic.start_line in wanted]

    def repeated_by(self, finding: Finding) -> Diagnostic | None:
        """The diagnostic that already says what a finding says.

        What Sidecar's own run has shown is always reported, and only a model's finding counts as repeating it.
        """
        if finding.origin in ("tool", "test"):
            return None
        for diagnostic in self.by_path.get(finding.path, ()):
            if (finding.origin == "model" or diagnostic not in self.broken) and _repeats(finding, diagnostic):
                return diagnostic
        return None


def gather(diagnostics: Iterable[Diagnostic], linted: Snapshot, new: Snapshot, changed: set[str]) -> Evidence:
    """Moves diagnostics on `linted` to their lines in the `changed` files of `new`.

    One on a line that `new` lacks is dropped, and so are Sidecar's own.
    """
    by_name = defaultdict(list)
    for diagnostic in dict.fromkeys(diagnostics):
        if diagnostic.source.lower() != "sidecar" and diagnostic.message.strip():
            by_name[diagnostic.path].append(diagnostic)
    by_path = defaultdict[str, list[Diagnostic]](list)
    for name, said in by_name.items():
        if (path := _path_of(name, linted, changed)) and (text := new.text_or_none(path)):
            by_path[path] += _moved(said, path, split_lines(linted.text_or_none(path) or text), split_lines(text))
    for said in by_path.values():
        said.sort(
            key=lambda diagnostic: (SEVERITIES.index(diagnostic.severity), diagnostic.start_line, diagnostic.message)
        )
    return Evidence(dict(by_path))


def label(diagnostic: Diagnostic) -> str:
    return " ".join(filter(None, [diagnostic.source, diagnostic.code, diagnostic.severity]))


def _path_of(name: str, snapshot: Snapshot, changed: set[str]) -> str | None:
    """The changed file that a linter means. One that ran in a container has the project in another folder."""
    with suppress(Unreadable):
        return path if (path := snapshot.resolve(name)) in changed else None
    parts = PurePath(name.replace("\\", "/")).parts
    tails = ("/".join(parts[at:]) for at in range(1, len(parts)))
    found = next(filter(snapshot.exists, tails), None)
    return found if found in changed else None


def _moved(said: Iterable[Diagnostic], path: str, linted: list[str], new: list[str]) -> Iterator[Diagnostic]:
    lines = LineMap(linted, new)
    for diagnostic in said:
        if diagnostic.start_line <= len(linted) + 1 and (line := lines.kept(diagnostic.start_line)) is not None:
            shift = line - diagnostic.start_line
            first = max(1, min(line, len(new)))
            yield diagnostic.but(
                path=path,
                start_line=first,
                end_line=max(first, diagnostic.end_line + shift),
                message=_one_line(diagnostic.message, _MESSAGE_CHARS),
                source=_one_line(diagnostic.source, _NAME_CHARS),
                code=_one_line(diagnostic.code, _NAME_CHARS),
            )


def _one_line(words: str, max_chars: int) -> str:
    return " ".join(excerpt_of(words, max_chars).split())


def _repeats(finding: Finding, said: Diagnostic) -> bool:
    """Whether the two say the same. Their lines and the names on them do not tell, as two faults may share both."""
    if finding.start_line > said.end_line or said.start_line > finding.end_line:
        return False
    if finding.origin == "check":
        return said.severity == "error" and finding.quote in WORD.findall(said.message)
    code = stems(finding.before + finding.quote + finding.after)
    said_words = stems(f"{said.message} {said.code.replace('_', ' ')}") - code
    title_words = stems(finding.title) - code
    most_of_title_was_said = len(title_words & said_words) > len(title_words) / 2
    return most_of_title_was_said or share(title_words | (stems(finding.message) - code), said_words) >= _ALIKE
