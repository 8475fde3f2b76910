"""Code actions: act on a finding, and review a file or a selection. Offering them spends nothing."""

import re
from collections.abc import Iterator

from lsprotocol import types

from sidecar.lsp.protocol.capabilities import SOURCE_ACTION, EditorInfo
from sidecar.lsp.protocol.params import CodeActionParams, Position, Range
from sidecar.lsp.publishing.diagnostics import PlacedFinding
from sidecar.lsp.publishing.edits import fix_edit
from sidecar.lsp.publishing.pages import LINK
from sidecar.lsp.state.documents import Document
from sidecar.lsp.state.roots import is_answer
from sidecar.workspace.text import clip


def code_actions(
    params: CodeActionParams, document: Document, findings: list[PlacedFinding], client: EditorInfo
) -> list[types.CodeAction] | list[types.Command]:
    only = params.context.only
    if is_answer(document.file):
        actions = _jumps(params.range.start, document)
    else:
        first, last = params.range.lines
        here = [placed for placed in findings if placed.finding.start_line <= last and first <= placed.finding.end_line]
        actions = [action for placed in here for action in _for_finding(placed, document, client)]
        if only or params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
            actions.append(_review(params))
    wanted = [action for action in actions if not only or any(_is_kind(action.kind or "", kind) for kind in only)]
    return wanted if client.takes_action_literals else [action.command for action in wanted if action.command]


def _jumps(cursor: Position, page: Document) -> list[types.CodeAction]:
    """The links on a line of an answer, nearest first, for editors that cannot follow one to its line."""

    def distance(link: re.Match[str]) -> int:
        place = page.range_of(cursor.line + 1, link.string[: link.start()], link[0])
        return max(place.start.character - cursor.character, cursor.character - place.end.character + 1, 0)

    def jump(link: re.Match[str]) -> types.CodeAction:
        title = f"Go to {link['label']}"
        command = types.Command(title=title, command="sidecar.open", arguments=[link["uri"], int(link["line"])])
        return types.CodeAction(title=title, kind=SOURCE_ACTION, command=command)

    line = "".join(page.lines[cursor.line : cursor.line + 1])
    return [jump(link) for link in sorted(LINK.finditer(line), key=distance)]


def _for_finding(placed: PlacedFinding, document: Document, client: EditorInfo) -> Iterator[types.CodeAction]:
    root, finding, diagnostic = placed
    subject = clip(" ".join(finding.title.split()), 60)

    def action(verb: str, command: str, **options: bool) -> types.CodeAction:
        title, arguments = f"{verb}: {subject}", [{"findingId": finding.id, "root": root.uri, **options}]
        return types.CodeAction(
            title=title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic],
            command=types.Command(title=title, command=f"sidecar.{command}", arguments=arguments),
        )

    if finding.fix:
        fix = action("Fix", "apply")
        if client.takes_action_literals:
            fix.edit, fix.command, fix.is_preferred = fix_edit({document: [finding]}, client), None, True
        yield fix
        if finding.origin == "check":
            yield action("Fix all uses", "apply", all=True)
    if finding.proof:
        yield action("Show proof", "showProof")
        if finding.proof.reproduction.path:
            yield action("Add as a test", "addTest")
    yield action("Explain", "explain")
    yield action("Dismiss", "dismiss")


def _review(params: CodeActionParams) -> types.CodeAction:
    selected = _is_selection(params.range)
    title = f"Review this {'selection' if selected else 'file'} with Sidecar"
    arguments = [{"uri": params.text_document.uri, **({"range": params.range.to_json()} if selected else {})}]
    command = types.Command(title=title, command="sidecar.reviewFile", arguments=arguments)
    return types.CodeAction(title=title, kind=SOURCE_ACTION, command=command)


def _is_selection(asked: Range) -> bool:
    """Whether text is selected. Helix's cursor is a range of one character, which may be two units or a line end."""
    start, end = asked.start, asked.end
    if start.line == end.line:
        return end.character - start.character > 2
    return end.line - start.line > 1 or end.character > 0 or start.character == 0


def _is_kind(kind: str, wanted: str) -> bool:
    """Whether a kind is wanted. They form a tree: `source` holds `source.sidecar`, and the empty kind holds all."""
    return not wanted or kind == wanted or kind.startswith(wanted + ".")
