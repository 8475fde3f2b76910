"""Turns the params of a run, which speak of URIs and positions, into the engine's request on one root."""

from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from sidecar import slash
from sidecar.errors import UsageError
from sidecar.lsp.handlers.targets import agents_for, find_finding, find_task
from sidecar.lsp.protocol.params import FindingParams, RootParams, RunParams
from sidecar.lsp.state.documents import Documents
from sidecar.lsp.state.roots import Root, Roots
from sidecar.request import Diagnostic, Request, Scope
from sidecar.threads import in_thread

# The other fields of a request have the same name and meaning in the params.
_CONVERTED_FIELDS = {"scope", "lines", "diagnostics"}


async def request_for(asked: RunParams, roots: Roots, documents: Documents) -> tuple[Root, Request]:
    """The request, and the root that is to run it. Raises `UsageError`."""
    if asked.slash:
        asked = await _with_slash_command(asked, roots)
    field, names = ("uris", asked.uris) if asked.uris else ("uri", [asked.uri] if asked.uri else [])
    named = {name: roots.file(name, asked.root, field) for name in names}
    files = [file for file in named.values() if file]
    is_review = asked.agent == "review"
    scope = _review_scope(asked, named, field) if is_review else asked.scope
    root = await _root_of(asked, roots, files)
    # With any other scope, a lone `uri` only says which folder is meant.
    if is_review and scope != "files" and not asked.uris:
        files = []
    fields = asked.model_dump(by_alias=False, include=Request.model_fields.keys() - _CONVERTED_FIELDS)
    # The editor has diagnostics of what is checked out, which a pull request need not be.
    if is_review and asked.pull_request is None:
        fields["diagnostics"] = await in_thread(_diagnostics, asked, roots, root)
    lines = asked.selection if files else None
    if asked.column and lines:
        fields["columns"] = asked.column, asked.column
    elif asked.range and len(named) == len(files) == 1 and asked.range.start.line == asked.range.end.line:
        document = await in_thread(documents.read, files[0], names[0])
        fields["columns"] = [document.column(types.Position(end.line, end.character)) for end in asked.range.ends]
    return root, Request(**fields, scope=scope, paths=tuple(map(root.relative, files)), lines=lines)


def _review_scope(asked: RunParams, named: dict[str, Path | None], field: str) -> Scope:
    """The scope that was given or is implied. `named` has the file of each URI, or None if it is no project's."""
    is_of_branch = asked.pull_request is not None or (asked.uncommitted and asked.ref)
    implied: Scope = "files" if named else "changes"
    scope = asked.scope or ("branch" if is_of_branch else implied)
    unsaved = [name for name, file in named.items() if not file]
    if scope == "files" and unsaved:
        raise UsageError(f"{unsaved[0]} is not a file of a project. Save it in one first.", field)
    if scope == "files" and not named:
        raise UsageError("The scope files needs uris.", "uris")
    if asked.selection and len(named) - len(unsaved) != 1:
        raise UsageError("A range needs exactly one file.", "range")
    return scope


async def _root_of(asked: RunParams, roots: Roots, files: list[Path]) -> Root:
    """A run that goes on from a task or a finding belongs to that one's root, unless it names another."""
    if asked.follow_up and not asked.root:
        root, _ = await find_task(roots, RootParams(), asked.follow_up, "followUp")
    elif asked.finding_id and not asked.root:
        root, _ = await find_finding(roots, FindingParams(finding_id=asked.finding_id))
    else:
        root = await roots.pick(asked.root, files[0] if files else None)
    return root


async def _with_slash_command(asked: RunParams, roots: Roots) -> RunParams:
    name, _ = slash.split_command(asked.task)
    if not name:
        return asked
    if name == slash.APPLY.name:
        raise UsageError("Edits are applied by the editor. Use the button under the answer.", "task")
    typed = slash.request_for(asked.task, await agents_for(roots, asked))
    if typed.agent == "review":  # It reviews changes, and not the file that is in view.
        scope = typed.scope or "changes"
        asked = asked.but(scope=scope, run=typed.run, range=None, lines=None, finding_id=None)
    return asked.but(agent=typed.agent, task=typed.task, finding_id=typed.finding_id or asked.finding_id)


def _diagnostics(asked: RunParams, roots: Roots, root: Root) -> list[Diagnostic]:
    """Other servers' diagnostics of the root's files. An editor sends all that it has."""
    paths = {}
    for uri in {diagnostic.uri for diagnostic in asked.diagnostics}:
        with suppress(UsageError):
            if (file := roots.file(uri, asked.root, "diagnostics")) and root.holds(file):
                paths[uri] = root.relative(file)
    return [diagnostic.at(paths[diagnostic.uri]) for diagnostic in asked.diagnostics if diagnostic.uri in paths]
