import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.errors import SidecarError, StaleEdit
from sidecar.report import Edit
from sidecar.workspace.edits import apply_edits, diff_of
from sidecar.workspace.splice import splice
from sidecar.workspace.text import decode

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


JAPANESE = "# これは日本語のコメントです。名前を確認してから、合計を計算します。\r\n".encode("cp932") * 3


@pytest.mark.parametrize(
    "data",
    [
        *(f"\ufeff{OLD}".encode(name) for name in ("utf-16-be", "utf-16-le", "utf-32-be", "utf-32-le")),
        b"a\r\nx = 1\nb\r\n",
        b"a\nx = 1\r\nx = 1\rx = 1\nx = 1",
        JAPANESE + b"# \xfb\xfc\xee\xe0\r\nx = 1 # \xfb\xfc\xee\xe0\r\n",
    ],
    ids=range(7),
)
def test_only_the_fixed_bytes_change(project, data):
    project.write_bytes("a.py", data)
    apply_edits(project.root, [Edit(path="a.py", old_text=decode(data), new_text=decode(data).replace("1", "7"))])
    assert (project.root / "a.py").read_bytes() == data.replace(b"1", b"7")


@pytest.mark.parametrize(
    "line", ["\x01" + " " * 200, "\x1b[31m\x1b[0m", "\x1b$B\x1b(B", '<meta charset="windows-1251">', "coding: latin-1"]
)
def test_valid_utf8_is_utf8_whatever_it_holds(project, line):
    old = f"# {line}\nx = 1\n"
    project.write_bytes("a.py", old.encode())
    apply_edits(project.root, [Edit(path="a.py", old_text=old, new_text=old + "é")])
    assert (project.root / "a.py").read_bytes() == f"{old}é".encode()


texts = st.text("ab é😀\n", max_size=30)


@given(texts, texts, st.sampled_from(["utf-8", "utf-16-be", "utf-32-le"]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_change_is_written_in_the_files_own_way(old, new, encoding, line_end):
    def saved(text):
        return f"\ufefffirst\n{text}".replace("\n", line_end).encode(encoding)

    assert splice(saved(old), encoding, f"first\n{new}") == saved(new)


def test_mode_and_links_are_kept(project):
    project.write_bytes("a.sh", b"a\n").write_bytes("b.sh", b"long\n")
    (project.root / "a.sh").chmod(0o750)
    (project.root / "soft").symlink_to("a.sh")
    (project.root / "hard").hardlink_to(project.root / "b.sh")
    edits = [Edit(path="a.sh", old_text="a\n", new_text="A\n"), Edit(path="b.sh", old_text="long\n", new_text="B\n")]
    apply_edits(project.root, edits)
    assert (project.root / "a.sh").stat().st_mode & 0o777 == 0o750
    assert (project.read("soft"), project.read("hard")) == ("A\n", "B\n")
    assert not list(project.root.glob(".sidecar-*"))


def test_a_file_that_cannot_be_replaced_undoes_the_others(project, monkeypatch):
    def replace(source, target):
        if target.name == "b.py":
            raise PermissionError(1, "Operation not permitted")
        source.rename(target)

    project.write_bytes("a.py", b"a\n").write_bytes("b.py", b"a\n")
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(SidecarError, match=r"Nothing was changed: b\.py could not be written"):
        apply_edits(project.root, [Edit(path=path, old_text="a\n", new_text="") for path in ("a.py", "b.py")])
    assert project.read("a.py") == project.read("b.py") == "a\n"


APPLY_WITH_LITTLE_ROOM = """
import pathlib, resource, signal, sys
from sidecar.report import Edit
from sidecar.workspace.edits import apply_edits
old = pathlib.Path("big.py").read_text()
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
apply_edits(pathlib.Path(), [
    Edit(path="a.py", old_text="a", new_text="b"),
    Edit(path="new/b.py", old_text=None, new_text="b"),
    Edit(path="big.py", old_text=old, new_text="y" + old),
])
"""


@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_or_a_kill_leaves_every_file_whole(project, killed):
    project.write_bytes("a.py", b"a").write_bytes("big.py", b"x = 1\n" * 5000)
    before = set(project.root.iterdir())
    command = [sys.executable, "-B", "-c", APPLY_WITH_LITTLE_ROOM, "SIG_DFL" if killed else "SIG_IGN"]
    ran = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert (project.read("a.py"), project.read("big.py")) == ("a", "x = 1\n" * 5000)
    if killed:
        assert ran.returncode == -signal.SIGXFSZ
    else:
        assert "Nothing was changed: big.py could not be written (File too large)." in ran.stderr
        assert set(project.root.iterdir()) == before
