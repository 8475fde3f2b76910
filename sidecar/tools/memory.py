"""The tools with which an agent keeps notes from one run to the next, in one workspace."""

from pydantic import BaseModel, Field

from sidecar.errors import ToolError
from sidecar.tools.tool import AnyTool, Notes, Tool, ToolContext

# All the notes fit in one tool result, so one read recalls everything.
MAX_NOTES = 50
MAX_NOTE_CHARS = 4_000
MAX_TOTAL_CHARS = 18_000


class ReadNoteArguments(BaseModel):
    name: str | None = Field(default=None, description="One note to read. Leave it out to read them all.")


class WriteNoteArguments(BaseModel):
    name: str = Field(max_length=80, description="A short title. A note of the same name is replaced.")
    text: str = Field(max_length=MAX_NOTE_CHARS, description="An empty text deletes the note.")


def memory_read(arguments: ReadNoteArguments, context: ToolContext) -> str:
    notes = _notes(context).read()
    if name := _title(arguments.name or ""):
        if name not in notes:
            raise ToolError(f"No note is named {name[:80]!r}. Your notes: {', '.join(notes) or 'none'}.")
        notes = {name: notes[name]}
    return "\n\n".join(f"## {name}\n{text}" for name, text in notes.items()) or "You have no notes in this workspace."


def memory_write(arguments: WriteNoteArguments, context: ToolContext) -> str:
    notes, name, text = _notes(context), _title(arguments.name), arguments.text.strip()
    if not name:
        raise ToolError("A note needs a name.")
    before = notes.read()
    after = before | {name: text}
    if not text and name not in before:
        raise ToolError(f"No note is named {name!r}, so none was deleted.")
    grows = len(text) > len(before.get(name, ""))
    if grows and (len(after) > MAX_NOTES or sum(map(len, after.values())) > MAX_TOTAL_CHARS):
        raise ToolError(
            f"Not saved: you may keep {MAX_NOTES} notes, of {MAX_TOTAL_CHARS:,} characters in all. "
            "Delete or shorten some first."
        )
    notes.write(name, text)
    return f"{'Saved' if text else 'Deleted'} the note {name!r}."


def _notes(context: ToolContext) -> Notes:
    if context.notes is None:
        raise ToolError("This run keeps no notes.")
    return context.notes


def _title(name: str) -> str:
    return " ".join(name.split())


TOOLS: list[AnyTool] = [
    Tool(
        "memory_read",
        "Reads the notes that you kept in earlier runs in this workspace. The code may have changed since: "
        "check a note before you rely on it.",
        ReadNoteArguments,
        memory_read,
        lambda _: "reading its notes",
    ),
    Tool(
        "memory_write",
        "Keeps a note for your later runs in this workspace. Note what took work to find and will stay true.",
        WriteNoteArguments,
        memory_write,
        lambda arguments: f"noting {_title(arguments.name)}",
    ),
]
