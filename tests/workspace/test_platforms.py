"""What differs on Windows, as far as another system can show it. tests/windows runs the rest under Wine."""

import os
import sys
from pathlib import Path, PureWindowsPath

import pytest

from sidecar.cli.paths import given_paths, relative_path
from sidecar.lsp.publishing import pages
from sidecar.workspace.git import Repository
from sidecar.workspace.shell import shell_line
from sidecar.workspace.writing import FileChange, write_all


@pytest.fixture
def as_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")


def test_a_hint_is_quoted_for_the_platform(monkeypatch):
    words = ["sidecar", "--root", "C:/My (old) work", "a&b", "it's", "C:\\a b\\", ""]
    assert shell_line(words[:4]) == "sidecar --root 'C:/My (old) work' 'a&b'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line(words) == r'''sidecar --root "C:/My (old) work" "a&b" "it's" "C:\a b\\" ""'''


def test_wildcards_are_expanded_and_brackets_are_part_of_a_name(project, as_on_windows):
    project.write("#- [id]/a.py\n#- [id]/b.py\n#- i/c.py\n")
    paths, _ = given_paths((f"{project.root}/[id]/*.py", f"{project.root}/*.rs"))
    assert paths == tuple(f"{project.root}/{path}" for path in ("[id]/a.py", "[id]/b.py", "*.rs"))


def test_a_file_on_another_drive_keeps_its_path():
    assert relative_path(PureWindowsPath("D:/lib/a.py"), PureWindowsPath("C:/work")) == "D:/lib/a.py"


def test_a_file_that_is_open_is_written_in_place(project, as_on_windows, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    project.write_bytes("a.py", b"longer")
    monkeypatch.setattr(os, "replace", refuse)
    write_all([FileChange("a.py", project.root / "a.py", b"longer", b"new")])
    assert [file.read_bytes() for file in project.root.iterdir()] == [b"new"]


def test_a_page_that_is_open_keeps_no_other_from_being_deleted(monkeypatch):
    def unlink(file):
        if file == held:
            raise PermissionError(13, "The file is being used by another process")
        os.remove(file)  # noqa: PTH107

    held, other = pages.write_page("held", ""), pages.write_page("other", "")
    os.utime(held, (1, 1))
    os.utime(other, (2, 2))
    pages.write_page("kept", "")
    monkeypatch.setattr(pages, "MAX_KEPT", 2)
    monkeypatch.setattr(Path, "unlink", unlink)
    pages.write_page("new", "")
    assert held.exists() and not other.exists()


def test_only_git_says_which_files_are_executable(project, monkeypatch):
    project.commit("#- a.py\n#- run.sh\n")
    project.git("update-index", "--chmod=+x", "run.sh")
    (project.root / "a.py").chmod(0o755)
    monkeypatch.setattr(sys, "platform", "win32")
    assert Repository(project.root).executables(["a.py", "run.sh"]) == {"run.sh"}
