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
from sidecar.lsp.protocol.capabilities import Client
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


class Standing(NamedTuple):
    """A finding at its place in a document."""

    root: Root
    finding: Finding
    diagnostic: types.Diagnostic


class Diagnostics:
    def __init__(self, connection: Connection, client: Client, documents: Documents, roots: Roots) -> None:
        self._connection = connection
        self._takes_related = bool(client.offers("textDocument.publishDiagnostics.relatedInformation"))
        self._documents = documents
        self._roots = roots
        self._problems: dict[Root, dict[Path, list[Problem]]] = {}
        self._published: dict[Path, dict[str, tuple[Document | None, list[types.Diagnostic]]]] = {}
        # Typing waits neither for a sweep of many files, nor for threads that agents' tools keep busy.
        self._typed = BatchedWork(connection, self._publish_files)
        self._swept = BatchedWork(connection, self._sweep)
        # Both publish, and what one made from older findings must not land after the other's.
        self._turn = asyncio.Lock()
        self._threads = ThreadPoolExecutor(3, "diagnostics")

    def touch(self, file: Path) -> None:
        """The editor's text of a file has changed."""
        self._typed.add([file])

    def refresh(self, changed: Iterable[Root | Path] = ()) -> asyncio.Event:
        """The findings of these roots, or these files on disk, have changed. The event says that all is published."""
        return self._swept.add(changed)

    def set_problems(self, root: Root, problems: Iterable[Problem]) -> None:
        before = self._problems.pop(root, {})
        for problem in problems:
            if problem.file:
                self._problems.setdefault(root, {}).setdefault(real(problem.file), []).append(problem)
        if before != (after := self._problems.get(root, {})):
            self.refresh([*before, *after])

    async def standing(self, document: Document) -> list[Standing]:
        return await self._off_loop(self._standing, document, self._roots.holding(document.file))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _sweep(self, changed: set[Root | Path]) -> None:
        named = {each for each in changed if isinstance(each, Path)}
        whole = [each for each in changed if isinstance(each, Root)]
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
            async with self._turn:
                opened, roots = self._documents.of(file), self._roots.holding(file)
                problems = [each for problems in self._problems.values() for each in problems.get(file, ())]
                made = await self._off_loop(self._make, file, opened, roots, list(dict.fromkeys(problems)))
                # If the text has changed meanwhile, another round is on its way.
                if set(opened) == set(self._documents.of(file)):
                    self._publish(file, made)

    def _publish(self, file: Path, made: dict[Document, list[types.Diagnostic]]) -> None:
        before = self._published.pop(file, {})
        after = {doc.uri: (None if doc.version is None else doc, found) for doc, found in made.items() if found}
        versions = {document.uri: document.version for document in made}
        # Clearing comes first, for an editor to which the old and the new spelling of a URI are one.
        for uri in [*(before.keys() - after.keys()), *(uri for uri in after if after[uri] != before.get(uri))]:
            found = after[uri][1] if uri in after else []
            params = types.PublishDiagnosticsParams(uri=uri, diagnostics=found, version=versions.get(uri))
            self._connection.text_document_publish_diagnostics(params)
        if after:
            self._published[file] = after

    def _make(
        self, file: Path, opened: list[Document], roots: list[Root], problems: list[Problem]
    ) -> dict[Document, list[types.Diagnostic]]:
        uri = roots[0].uri_of(roots[0].relative(file)) if roots else file.as_uri()
        return {
            document: [each.diagnostic for each in self._standing(document, roots)]
            + [_problem(problem, document) for problem in problems if opened or problem.severity != "info"]
            for document in opened or [self._documents.read(file, uri)]
        }

    def _standing(self, document: Document, roots: list[Root]) -> list[Standing]:
        standing: dict[tuple[int, str, str, str], Standing] = {}
        for root in roots:
            for finding in root.engine.board.current(root.relative(document.file), document.text):
                key = finding.start_line, finding.before, finding.quote, finding.title
                standing.setdefault(key, Standing(root, finding, self._diagnostic(root, finding, document)))
        return list(standing.values())

    def _diagnostic(self, root: Root, finding: Finding, document: Document) -> types.Diagnostic:
        """The first line is short and plain, as pickers show no more and Markdown is not rendered."""
        title = clip(" ".join(_quoted(finding.title).split()), 200) + (finding.flag and f" ({finding.flag})")
        details = [_quoted(finding.message), finding.doubt, _in_brief(finding.proof) if finding.proof else ""]
        return types.Diagnostic(
            range=document.range_of(finding.start_line, finding.before, finding.quote),
            severity=_SEVERITIES[finding.severity],
            source=SOURCE,
            code=finding.category,
            message="\n".join(filter(None, [title, *details])).strip(),
            related_information=[self._related(root, each) for each in finding.related if self._takes_related] or None,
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
    """With quotation marks around code, as compilers have it, in place of backticks."""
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
