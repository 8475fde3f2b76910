import os
import subprocess
import sys
from pathlib import Path

import pytest

from sidecar.errors import Unreadable, UsageError
from sidecar.workspace import disk
from sidecar.workspace.disk import list_disk
from tests.support.files import Project
from tests.support.index import without_privilege

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and permissions")


def listed(project, max_files=100):
    return sorted(list_disk(project.root, max_files).entries)


@pytest.mark.parametrize("in_git", [False, True])
def test_ignored_files_and_folders_are_left_out(project, in_git):
    project.write("#- .gitignore\nbuild/\n*.log\n!keep.log\n#- lib/.ignore\nbig.txt\n")
    for path in ("build/a.py", "a.log", "keep.log", "lib/big.txt", "big.txt", "lib/node_modules/x.js", ".github/ci"):
        project.write_bytes(path, b"")
    if in_git:
        project.commit()
    listing = list_disk(project.root, 100)
    assert sorted(listing.entries) == [".github/ci", ".gitignore", "big.txt", "keep.log", "lib/.ignore"]
    assert listing.folders == {".", ".github", "lib"}
    paths = ("build/new.py", "a.log", ".git/config", "lib/new/a.py", "keep.log")
    assert [listing.ignores(path) for path in paths] == [True, True, True, False, False]


def test_rules_from_above_count_up_to_the_top_of_the_repository(home):
    (home / ".gitignore").write_text("*\n")
    project = Project(home / "project").write("#- .gitignore\n*.log\n#- lib/a.py\n#- lib/a.log\n")
    assert listed(project) == [".gitignore", "lib/a.py"]
    project.commit()
    assert listed(project) == [".gitignore", "lib/a.py"]
    assert listed(Project(project.root / "lib")) == ["a.py"]


@pytest.mark.parametrize("rules", [b"\xef\xbb\xbf*.log\r\n", b"[z-a\n*.log", b"# caf\xc3\xa9\n*.log  \n"])
def test_rules_are_read_as_people_save_them(project, rules, caplog):
    assert listed(project.write_bytes(".gitignore", rules).write_bytes("a.log", b"")) == [".gitignore"]
    assert not caplog.text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_rules_that_are_not_utf_8_are_named_once(project, encoding, caplog):
    project.write_bytes(".gitignore", "# café\n*.log\n".encode(encoding))
    assert listed(project) == listed(project)
    assert caplog.text.count(f"{project.root / '.gitignore'} are not obeyed") == 1


def test_links_that_dangle_loop_or_leave_the_root_are_not_indexed_or_read(project, tmp_path):
    outside = Project(tmp_path / "outside").write("#- far.py\nfar = 1\n").root
    project.write("#- a.py\nnear = 1\n")
    links = {"dangling.py": "none", "self.py": "self.py", "far.py": outside / "far.py", "out": outside, "up": "."}
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    snapshot = project.snapshot({"far.py": "typed = 1\n"})
    assert (snapshot.paths, snapshot.tree.folders) == (["a.py"], {"."})
    for path in ("dangling.py", "self.py", "far.py", "out/far.py"):
        with pytest.raises(Unreadable):
            snapshot.read(path)
    assert snapshot.read("up/up/a.py") == "near = 1\n"


@on_linux
@pytest.mark.parametrize("swap", ["link", "linked folder", "pipe"])
def test_what_takes_the_place_of_a_listed_file_is_not_read(project, tmp_path, swap):
    outside = Project(tmp_path / "outside").write("#- a.py\nfar = 1\n").root
    listing, file = list_disk(project.write("#- lib/a.py\n").root, 100), project.root / "lib/a.py"
    file.unlink()
    if swap == "link":
        file.symlink_to(outside / "a.py")
    elif swap == "pipe":
        os.mkfifo(file)
    else:
        file.parent.rmdir()
        file.parent.symlink_to(outside)
    with pytest.raises(Unreadable, match="no longer a regular file"):
        listing.data("lib/a.py")
    assert not listed(project)


@on_linux
def test_a_name_that_is_not_unicode_costs_only_its_file(project, caplog, capfd):
    project.write("#- a.py\n#- z.py\n").write_bytes(os.fsdecode(b"caf\xe9.py"), b"")
    project.write_bytes(os.fsdecode(b"caf\xe9/b.py"), b"")
    assert listed(project) == ["a.py", "z.py"]
    assert caplog.text.count("its name is not valid UTF-8") == 1
    assert not capfd.readouterr().err


@on_linux
def test_a_folder_that_may_not_be_read_costs_only_its_files(project):
    (project.write("#- a.py\n#- locked/b.py\n#- z.py\n").root / "locked").chmod(0)
    code = "import pathlib, sidecar.workspace.disk as d; print(*sorted(d.list_disk(pathlib.Path.cwd(), 9).entries))"
    output = subprocess.check_output(without_privilege([sys.executable, "-c", code]), cwd=project.root, text=True)
    (project.root / "locked").chmod(0o700)
    assert output.split() == ["a.py", "z.py"]


def test_the_limit_on_files_counts_those_that_are_not_ignored(project):
    project.write("#- .ignore\nbig\n#- a.py\n#- big/b.py\n#- big/c.py\n")
    assert len(listed(project, 2)) == 2
    with pytest.raises(UsageError, match=r"more than 2 files.*limits\.maxFiles"):
        listed(project.write("#- d.py\n"), 2)


def test_a_home_folder_and_those_above_it_are_not_listed(home):
    for folder in (home, home.parent, Path(home.anchor)):
        with pytest.raises(UsageError, match="holds your home folder"):
            list_disk(folder.resolve(), 100)


def test_a_root_that_has_gone_is_named(project):
    project.root.rmdir()
    with pytest.raises(UsageError, match="no longer a folder"):
        listed(project)


def test_a_folder_swapped_for_its_twin_is_a_change(project):
    before = list_disk(project.write("#- lib/a.py\none\n#- twin/a.py\ntwo\n").root, 100)
    (project.root / "lib").rename(project.root / "old")
    (project.root / "twin").rename(project.root / "lib")
    assert list_disk(project.root, 100).differences(before) == {"lib/a.py", "old/a.py", "twin/a.py"}


@pytest.mark.parametrize(("age", "differences"), [(0.5, {"a.py"}), (3, set())])
def test_where_times_are_whole_seconds_a_file_just_written_is_never_taken_as_unchanged(
    project, monkeypatch, age, differences
):
    status = os.stat_result((0o100644, *[0] * 9), {"st_mtime_ns": 10**12, "st_ctime_ns": 10**12})
    clock = iter(range(10**12 + int(age * 1e9), 10**13))
    monkeypatch.setattr(disk, "walk", lambda root: [(str(root / "a.py"), status)])
    monkeypatch.setattr(disk.time, "time_ns", lambda: next(clock))
    assert list_disk(project.root, 9).differences(list_disk(project.root, 9)) == differences


def test_a_tracked_file_is_listed_although_git_would_ignore_it(project, tmp_path):
    names = "build/deep/tool.py kept.log gone.log hidden.log node_modules/a.log moved/a.log prod.env"
    project.commit("".join(f"#- {name}\nx\n" for name in names.split()))
    project.write("#- .gitignore\nbuild/\n*.log\n*.env\n#- .ignore\nhidden.log\n#- build/out.py\n#- new.log\n")
    (project.root / "gone.log").unlink()
    (project.root / "moved").symlink_to((project.root / "moved").rename(tmp_path / "outside"))
    snapshot = project.snapshot(buffers={"kept.log": "typed", "build/out.py": "typed"})
    assert snapshot.paths == [".gitignore", ".ignore", "build/deep/tool.py", "kept.log"]
    assert snapshot.read("kept.log") == "typed"
    assert "build/deep" in snapshot.tree.folders
    assert list(list_disk(project.root / "build", 100).entries).count("deep/tool.py") == 1
