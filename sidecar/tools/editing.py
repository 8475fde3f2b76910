"""Tools that change a run's private view of the workspace, and never the disk."""

from pathlib import PurePosixPath

from pydantic import BaseModel, Field

from sidecar.errors import SidecarError, ToolError
from sidecar.tools.files import numbered, open_file
from sidecar.tools.tool import AnyTool, Tool, ToolContext
from sidecar.workspace.secrets import MARK, Proposed, unmask
from sidecar.workspace.text import line_at, normalize, split_lines


class CreateArguments(BaseModel):
    path: str
    content: str


class EditArguments(BaseModel):
    path: str
    old_text: str = Field(min_length=1, description="Exact text that occurs once in the file")
    new_text: str
    replace_all: bool = False


class DeleteArguments(BaseModel):
    path: str


def create_file(call: CreateArguments, context: ToolContext) -> str:
    snapshot = context.snapshot
    path = snapshot.resolve(call.path)
    if snapshot.exists(path):
        open_file(snapshot, path)  # This raises for a file that may not be read, and so may not be replaced.
    elif snapshot.under(path) or any(snapshot.exists(str(folder)) for folder in PurePosixPath(path).parents):
        raise ToolError(f"{path} clashes with a file or folder that exists.")
    _write(context, path, normalize(call.content))
    return f"Wrote {path}."


def edit_file(call: EditArguments, context: ToolContext) -> str:
    path, text = open_file(context.snapshot, call.path)
    old, new = normalize(call.old_text), normalize(call.new_text)
    if not (count := text.count(old)):
        raise ToolError(f"old_text is not in {path}. Read the lines again, and copy them exactly.")
    if count > 1 and not call.replace_all:
        raise ToolError(f"old_text occurs {count} times in {path}. Add lines around it, or pass replace_all.")
    changed = text.replace(old, new)
    _write(context, path, changed)
    first = line_at(text, text.index(old))
    shown = numbered(split_lines(changed), max(1, first - 2), first + min(new.count("\n"), 20) + 2)
    return "\n".join([f"Edited {path}.", *shown])


def delete_file(call: DeleteArguments, context: ToolContext) -> str:
    path, _ = open_file(context.snapshot, call.path)
    _write(context, path, None)
    return f"Deleted {path}."


def _write(context: ToolContext, path: str, text: str | None) -> None:
    """Gives the run a new snapshot with this text, or without the file. It refuses what could never be applied."""
    snapshot = context.snapshot
    if not (snapshot.root / path).is_relative_to(snapshot.root) or snapshot.tree.ignores(path):
        raise ToolError(f"{path} is ignored or outside the workspace, so it cannot be changed.")
    if not path.isprintable():
        raise ToolError("A path may not hold control characters.")
    text = None if text is None else Proposed(text)
    masked = snapshot.policy.admit(path, text or "")
    try:
        unmask(masked, snapshot.text_or_none(path) or "", path)
    except SidecarError as error:
        advice = f"Keep or remove a mask ({MARK}) with the name before it, and write nothing like a real key."
        raise ToolError(f"{error} {advice}") from error
    context.snapshot = snapshot.with_texts({path: text})


TOOLS: list[AnyTool] = [
    Tool(
        "create_file",
        "Propose a new file, or new content for one.",
        CreateArguments,
        create_file,
        lambda call: f"writing {call.path}",
    ),
    Tool(
        "edit_file", "Propose to replace text in a file.", EditArguments, edit_file, lambda call: f"editing {call.path}"
    ),
    Tool(
        "delete_file", "Propose to delete a file.", DeleteArguments, delete_file, lambda call: f"deleting {call.path}"
    ),
]
