import pytest

from sidecar.errors import SidecarError, StaleEdit
from sidecar.report import Edit
from sidecar.workspace.edits import apply_edits, diff_of

OLD = "# Vérifie que l’élément a déjà été créé\nx = 1\ny = 2\n"
NEW = OLD.replace("x = 1\n", "x = 'é'\nz = 3\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_keeps_the_encoding_and_the_line_ends(project, encoding, line_end):
    project.write_bytes("a.py", OLD.replace("\n", line_end).encode(encoding))
    apply_edits(project.root, [Edit(path="a.py", old_text=OLD, new_text=NEW)])
    assert (project.root / "a.py").read_bytes() == NEW.replace("\n", line_end).encode(encoding)


def test_mixed_line_ends_stay_and_plain_text_takes_accents(project):
    project.write_bytes("a.py", b"a\r\nb\nc\r\n")
    apply_edits(project.root, [Edit(path="a.py", old_text="a\nb\nc\n", new_text="é\nb\nc\n")])
    assert project.read("a.py") == "é\r\nb\nc\r\n"


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        (Edit(path="b.py", old_text="other\n", new_text=""), StaleEdit),
        (Edit(path="b.py", old_text=None, new_text=""), StaleEdit),
        (Edit(path="gone.py", old_text="", new_text=None), StaleEdit),
        (Edit(path="../out.py", old_text=None, new_text=""), StaleEdit),
        (Edit(path="up/out.py", old_text=None, new_text=""), StaleEdit),
        (Edit(path="b.py", old_text=OLD, new_text="😀"), SidecarError),
        (Edit(path="b.py/x.py", old_text=None, new_text=""), SidecarError),
    ],
)
def test_one_edit_that_cannot_be_made_stops_them_all(project, bad, error):
    project.write_bytes("a.py", b"a\n").write_bytes("b.py", OLD.encode("cp1252"))
    (project.root / "up").symlink_to("..")
    with pytest.raises(error, match="Nothing was changed"):
        apply_edits(project.root, [Edit(path="a.py", old_text="a\n", new_text=None), bad])
    assert project.read("a.py") == "a\n"


def test_git_can_apply_the_diff(project):
    project.commit("#- a.py\none\n\x0ctwo\n#- b.py\nb\n")
    edits = [
        Edit(path="a.py", old_text="one\n\x0ctwo\n", new_text="one\n\x0cthree"),
        Edit(path="b.py", old_text="b\n", new_text=None),
        Edit(path="c/d.py", old_text=None, new_text="d\n"),
    ]
    project.write_bytes("change.diff", diff_of(edits).encode()).git("apply", "change.diff")
    assert [project.snapshot().text_or_none(edit.path) for edit in edits] == [edit.new_text for edit in edits]
