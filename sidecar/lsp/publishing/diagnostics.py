"""Publishes the findings of each file, and the problems in settings, at their places in its current text."""

import asyncio
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from lsprotocol import types

from sidecar.config.problems import Problem
from sidecar.lsp.protocol.batching import BatchedWork
from sidecar.lsp.protocol.capabilities import EditorInfo
from sidecar.lsp.protocol.connection import Connection
from sidecar.lsp.protocol.uris import real
from sidecar.lsp.state.documents import Document, Documents
from sidecar.lsp.state.roots import Root, Roots
from sidecar.report import Finding, Proof, Reference
from sidecar.workspace.text import clip, split_lines

SOURCE = "sidecar"

T = TypeVar("T")

_PROOF_LINES = 5
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
}


class PlacedFinding(NamedTuple):
    """A finding at its place in a document."""

    root: Root
    finding: Finding
    diagnostic: types.Diagnostic


class _Published(NamedTuple):
    """What the editor was last sent for a URI. `document` is the version that it fits, if the file is open."""

    document: Document | None
    diagnostics: list[types.Diagnostic]


class Diagnostics:
    def __init__(self, connection: Connection, client: EditorInfo, documents: Documents, roots: Roots) -> None:
        self._connection = connection
        self._takes_related = bool(client.offers("textDocument.publishDiagnostics.relatedInformation"))
        self._documents = documents
        self._roots = roots
        self._problems: dict[Root, dict[Path, list[Problem]]] = {}
        self._published: dict[Path, dict[str, _Published]] = {}
        # Typing waits neither for a sweep of many files, nor for threads that agents' tools keep busy.
        self._after_typing = BatchedWork(connection, self._publish_files)
        self._sweeps = BatchedWork(connection, self._sweep)
        # Both publish, and what one made from older findings must not land after the other's.
        self._publishing = asyncio.Lock()
        self._threads = ThreadPoolExecutor(3, "diagnostics")

    def touch(self, file: Path) -> None:
        """Publishes a file again, since the editor's text of it has changed."""
        self._after_typing.add([file])

    def refresh(self, changed: Iterable[Root | Path] = ()) -> asyncio.Event:
        """Publishes these roots or files again, since their findings have changed. The event marks the end."""
        return self._sweeps.add(changed)

    def set_problems(self, root: Root, problems: Iterable[Problem]) -> None:
        before = self._problems.pop(root, {})
        for problem in problems:
            if problem.file:
                self._problems.setdefault(root, {}).setdefault(real(problem.file), []).append(problem)
        if before != (after := self._problems.get(root, {})):
            self.refresh([*before, *after])

    async def findings_in(self, document: Document) -> list[PlacedFinding]:
        return await self._off_loop(self._place_findings, document, self._roots.holding(document.file))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _sweep(self, changed: set[Root | Path]) -> None:
        named = {file for file in changed if isinstance(file, Path)}
        whole = [root for root in changed if isinstance(root, Root)]
        files = {file for file in self._published if file in named or any(root.holds(file) for root in whole)}
        files.update(file for problems in self._problems.values() for file in problems if file in named)
        for root in self._roots:
            if root in changed or any(map(root.holds, named)):
                stored = {root.path / path for path in await self._off_loop(root.engine.board.paths)}
                # Of a root that the user has only looked into, only the open files are shown.
                shown = {file for file in stored if root.wanted.is_set() or self._documents.of(file)}
                files |= shown if root in changed else shown & named
        await self._publish_files(files)

    async def _publish_files(self, files: set[Path]) -> None:
        for file in sorted(files):
            async with self._publishing:
                opened, roots = self._documents.of(file), self._roots.holding(file)
                problems = [problem for by_file in self._problems.values() for problem in by_file.get(file, ())]
                made = await self._off_loop(self._make, file, opened, roots, list(dict.fromkeys(problems)))
                # If the text has changed meanwhile, another round is on its way.
                if set(opened) == set(self._documents.of(file)):
                    self._publish(file, made)

    def _publish(self, file: Path, made: dict[Document, list[types.Diagnostic]]) -> None:
        before = self._published.pop(file, {})
        after = {
            document.uri: _Published(None if document.version is None else document, found)
            for document, found in made.items()
            if found
        }
        versions = {document.uri: document.version for document in made}
        # Clearing comes first, for an editor to which the old and the new spelling of a URI are one.
        cleared, changed = before.keys() - after.keys(), [uri for uri in after if after[uri] != before.get(uri)]
        for uri in [*cleared, *changed]:
            found = after[uri].diagnostics if uri in after else []
            params = types.PublishDiagnosticsParams(uri=uri, diagnostics=found, version=versions.get(uri))
            self._connection.text_document_publish_diagnostics(params)
        if after:
            self._published[file] = after

    def _make(
        self, file: Path, opened: list[Document], roots: list[Root], problems: list[Problem]
    ) -> dict[Document, list[types.Diagnostic]]:
        uri = roots[0].uri_of(roots[0].relative(file)) if roots else file.as_uri()
        shown = [problem for problem in problems if opened or problem.severity != "info"]
        made = {}
        for document in opened or [self._documents.read(file, uri)]:
            made[document] = [placed.diagnostic for placed in self._place_findings(document, roots)]
            made[document] += [_problem(problem, document) for problem in shown]
        return made

    def _place_findings(self, document: Document, roots: list[Root]) -> list[PlacedFinding]:
        """The findings that stand in a document. One that two nested roots have is taken once."""
        placed: dict[object, PlacedFinding] = {}
        for root in roots:
            for finding in root.engine.board.current(root.relative(document.file), document.text):
                key = finding.start_line, finding.before, finding.quote, finding.title
                placed.setdefault(key, PlacedFinding(root, finding, self._diagnostic(root, finding, document)))
        return list(placed.values())

    def _diagnostic(self, root: Root, finding: Finding, document: Document) -> types.Diagnostic:
        """A finding as a diagnostic. Its first line is short and plain, as pickers show no more, and no Markdown."""
        title = clip(" ".join(_quoted(finding.title).split()), 200) + (finding.flag and f" ({finding.flag})")
        details = [_quoted(finding.message), finding.doubt, _in_brief(finding.proof) if finding.proof else ""]
        related = [self._related(root, reference) for reference in finding.related if self._takes_related]
        return types.Diagnostic(
            range=document.range_of(finding.start_line, finding.before, finding.quote),
            severity=_SEVERITIES[finding.severity],
            source=SOURCE,
            code=finding.category,
            message="\n".join(filter(None, [title, *details])).strip(),
            related_information=related or None,
            data={"findingId": finding.id},
        )

    def _related(self, root: Root, reference: Reference) -> types.DiagnosticRelatedInformation:
        document = self._documents.read(root.path / reference.path, root.uri_of(reference.path))
        lines = document.range_of_excerpt(reference.start_line, reference.end_line, reference.excerpt)
        location = types.Location(uri=document.uri, range=lines)
        return types.DiagnosticRelatedInformation(location=location, message=reference.note or "Related code")

    async def _off_loop(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)


def _quoted(markdown: str) -> str:
    """The text with quotation marks around code, as compilers have it, in place of backticks."""
    return re.sub(r"(?<!`)`([^`\n]+)`(?!`)", r"'\1'", markdown)


def _in_brief(proof: Proof) -> str:
    ending = split_lines(proof.output)[-_PROOF_LINES:]
    return "\n".join([proof.sentence, f"$ {clip(proof.reproduction.command, 200)}", *ending])


def _problem(problem: Problem, document: Document) -> types.Diagnostic:
    return types.Diagnostic(
        range=document.range_of_lines(problem.line, problem.line),
        severity=_SEVERITIES[problem.severity],
        source=SOURCE,
        code="settings",
        message=problem.message,
    )
