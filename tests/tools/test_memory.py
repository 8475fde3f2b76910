import pytest

from sidecar.errors import ToolError
from sidecar.tools import memory
from sidecar.tools.tool import MAX_RESULT_CHARS, ToolContext


class KeptNotes(dict):
    def read(self):
        return dict(self)

    def write(self, name, text):
        self[name] = text
        if not text:
            del self[name]


@pytest.fixture
def context():
    return ToolContext(None, None, notes=KeptNotes())


def read(context, name=None):
    return memory.memory_read(memory.ReadNoteArguments(name=name), context)


def write(context, name, text):
    return memory.memory_write(memory.WriteNoteArguments(name=name, text=text), context)


def test_notes_are_written_replaced_and_deleted(context):
    assert read(context) == "You have no notes in this workspace."
    write(context, "auth", "Old.")
    write(context, " auth\n", "Tokens are checked in guard.py.")
    write(context, "tests", "Run with make.")
    assert read(context) == "## auth\nTokens are checked in guard.py.\n\n## tests\nRun with make."
    assert read(context, "tests") == "## tests\nRun with make."
    assert write(context, "tests", " ") == "Deleted the note 'tests'."
    assert list(context.notes) == ["auth"]


def test_a_wrong_name_is_told_so(context):
    write(context, "auth", "Text.")
    with pytest.raises(ToolError, match="Your notes: auth"):
        read(context, "login")
    with pytest.raises(ToolError, match="none was deleted"):
        write(context, "login", "")
    with pytest.raises(ToolError, match="needs a name"):
        write(context, " ", "Text.")


def test_full_notes_refuse_more_lose_nothing_and_fit_in_one_read(context):
    size = memory.MAX_TOTAL_CHARS // memory.MAX_NOTES
    for number in range(memory.MAX_NOTES):
        write(context, f"{number:080}", "x" * size)
    before = read(context)
    for name, text in (("one more", "x"), (f"{0:080}", "x" * (size + 1))):
        with pytest.raises(ToolError, match="Not saved"):
            write(context, name, text)
    assert read(context) == before
    assert len(before) <= MAX_RESULT_CHARS
    write(context, f"{0:080}", "Shorter.")


def test_a_run_with_no_notes():
    with pytest.raises(ToolError, match="keeps no notes"):
        read(ToolContext(None, None))
