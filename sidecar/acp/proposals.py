"""Offers edits to the client, and applies them only if it permits that."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import acp
from acp import schema

from sidecar.errors import SidecarError, StaleEdit
from sidecar.markdown import code
from sidecar.report import Edit
from sidecar.threads import in_thread
from sidecar.workspace.edits import apply_edits, with_secrets
from sidecar.workspace.text import counted, line_end_of, normalize

_OPTIONS = [
    schema.PermissionOption(option_id="apply", name="Apply", kind="allow_once"),
    schema.PermissionOption(option_id="reject", name="Reject", kind="reject_once"),
]


@dataclass(frozen=True)
class Proposer:
    """Shows one session's edits to the client as a tool call that needs permission."""

    session_id: str
    root: Path
    client: acp.Client
    files: schema.FileSystemCapabilities

    async def propose(self, edits: Sequence[Edit]) -> str:
        """Asks for permission, applies the edits if it is given, and says in Markdown what happened."""
        call = schema.ToolCallStart(
            tool_call_id=uuid.uuid4().hex,
            title=f"Change {counted(len(edits), 'file')}",
            kind="edit",
            status="pending",
            content=[self._diff(edit) for edit in edits],
            locations=[schema.ToolCallLocation(path=self._file(edit)) for edit in edits],
        )
        await self.client.session_update(self.session_id, call)
        asked = schema.ToolCallUpdate(**{name: getattr(call, name) for name in schema.ToolCallUpdate.model_fields})
        applied, words = False, "The edits were not applied. `/apply` offers them again."
        try:
            outcome = (await self.client.request_permission(self.session_id, asked, _OPTIONS)).outcome
            if isinstance(outcome, schema.AllowedOutcome) and outcome.option_id == "apply":
                await self._apply(edits)
                applied, words = True, f"Applied the edits to {', '.join(code(edit.path) for edit in edits)}."
        except (SidecarError, acp.RequestError) as error:
            words = f"The edits could not be applied: {code(str(error))}"
        ending = schema.ToolCallProgress(tool_call_id=call.tool_call_id, status="completed" if applied else "failed")
        await self.client.session_update(self.session_id, ending)
        return words

    async def _apply(self, edits: Sequence[Edit]) -> None:
        """Writes through the editor, so that its undo follows, unless it cannot write or a file is to be deleted."""
        editor_has_files = self.files.read_text_file and self.files.write_text_file
        if not editor_has_files or any(edit.new_text is None for edit in edits):
            await in_thread(apply_edits, self.root, edits)
            return
        texts = [await self._new_text(edit) for edit in edits]
        for edit, text in zip(edits, texts, strict=True):
            await self.client.write_text_file(self.session_id, self._file(edit), text)

    async def _new_text(self, edit: Edit) -> str:
        """The text to write, with the file's secrets and line ends. Raises `StaleEdit` if the file has changed."""
        if edit.old_text is None:
            if (self.root / edit.path).exists():
                raise StaleEdit(f"{edit.path} exists now.")
            return edit.new_text or ""
        current = (await self.client.read_text_file(self.session_id, self._file(edit))).content
        unmasked = with_secrets(edit, normalize(current))
        if unmasked.old_text != normalize(current):
            raise StaleEdit(f"{edit.path} has changed since the edit was proposed.")
        return (unmasked.new_text or "").replace("\n", line_end_of(current))

    def _diff(self, edit: Edit) -> schema.FileEditToolCallContent:
        return schema.FileEditToolCallContent(
            path=self._file(edit), old_text=edit.old_text, new_text=edit.new_text or ""
        )

    def _file(self, edit: Edit) -> str:
        return str(self.root / edit.path)
