import pytest

from sidecar.errors import ToolError
from sidecar.tools import memory
from sidecar.tools.tool import MAX_RESULT_CHARS, Workbench


class KeptNotes(dict):
    def read(self):
        return dict(self)

    def write(self, name, text):
        self[name] = text
        if not text:
            del self[name]


@pytest.fixture
def bench():
    return Workbench(None, None, notes=KeptNotes())


def read(bench, name=None):
    return memory.memory_read(memory.ReadArguments(name=name), bench)


def write(bench, name, text):
    return memory.memory_write(memory.WriteArguments(name=name, text=text), bench)


def test_notes_are_written_replaced_and_deleted(bench):
    assert read(bench) == "You have no notes in this workspace."
    write(bench, "auth", "Old.")
    write(bench, " auth\n", "Tokens are checked in guard.py.")
    write(bench, "tests", "Run with make.")
    assert read(bench) == "## auth\nTokens are checked in guard.py.\n\n## tests\nRun with make."
    assert read(bench, "tests") == "## tests\nRun with make."
    assert write(bench, "tests", " ") == "Deleted the note 'tests'."
    assert list(bench.notes) == ["auth"]


def test_a_wrong_name_is_told_so(bench):
    write(bench, "auth", "Text.")
    with pytest.raises(ToolError, match="Your notes: auth"):
        read(bench, "login")
    with pytest.raises(ToolError, match="none was deleted"):
        write(bench, "login", "")
    with pytest.raises(ToolError, match="needs a name"):
        write(bench, " ", "Text.")


def test_full_notes_refuse_more_lose_nothing_and_fit_in_one_read(bench):
    size = memory.MAX_TOTAL_CHARS // memory.MAX_NOTES
    for number in range(memory.MAX_NOTES):
        write(bench, f"{number:080}", "x" * size)
    before = read(bench)
    for name, text in (("one more", "x"), (f"{0:080}", "x" * (size + 1))):
        with pytest.raises(ToolError, match="Not saved"):
            write(bench, name, text)
    assert read(bench) == before
    assert len(before) <= MAX_RESULT_CHARS
    write(bench, f"{0:080}", "Shorter.")


def test_a_run_with_no_notes():
    with pytest.raises(ToolError, match="keeps no notes"):
        read(Workbench(None, None))
