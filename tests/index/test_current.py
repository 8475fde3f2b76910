"""The index follows the disk and the buffers, and parses only what it has not seen."""

import asyncio
import os
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidecar.errors import SidecarError
from sidecar.index import Index
from sidecar.workspace.git import Repository
from sidecar.workspace.policy import Policy
from sidecar.workspace.snapshot import Snapshot
from tests.support.files import Project
from tests.support.index import PATIENCE, fresh_knowledge, knowledge, places, write_steps


def test_a_restart_parses_only_what_changed(project, open_index):
    write_steps(project, 5)
    assert open_index().view(project.snapshot()).stats.parsed == 5
    assert open_index().view(project.snapshot()).stats.parsed == 0
    project.write_bytes("step0.py", b"def renamed(): pass\n")
    view = open_index().view(project.snapshot())
    assert view.stats.parsed == 1
    assert (places(view.definitions("renamed")), view.definitions("step_0")) == ([("step0.py", 1)], [])


def test_a_branch_switch_parses_only_content_that_is_new(project, open_index):
    write_steps(project, 5)
    project.commit()
    project.git("switch", "-q", "-c", "other")
    project.git("mv", "step1.py", "moved.py")
    project.commit("#- step0.py\ndef elsewhere(): pass\n")
    parsed = []
    for branch, name in [("main", "step_0"), ("other", "elsewhere")] * 2:
        project.git("switch", "-q", branch)
        view = open_index().view(project.snapshot())
        parsed.append(view.stats.parsed)
        assert places(view.definitions(name)) == [("step0.py", 1)]
    assert parsed == [5, 1, 0, 0]
    assert places(view.definitions("step_1")) == [("moved.py", 1)]


def test_a_commit_shares_what_the_disk_has_parsed_and_both_views_hold(project, index):
    write_steps(project, 3)
    commit = project.commit()
    now = index.view(project.write("#- step0.py\ndef newer(): pass\n").snapshot())
    with Repository(project.root) as repository:
        then = index.view(Snapshot(project.root, repository.tree(commit), Policy()))
        assert then.stats.parsed == 1
        assert [bool(view.definitions(name)) for view in (then, now) for name in ("step_0", "newer")] == [1, 0, 0, 1]


def test_the_same_content_in_another_language_is_parsed_as_that(project, index):
    index.view(project.write("#- a.txt\ndef walk(): pass\n").snapshot())
    (project.root / "a.txt").rename(project.root / "a.py")
    assert places(index.view(project.snapshot()).definitions("walk")) == [("a.py", 1)]


def test_the_same_content_is_masked_as_its_own_kind_of_file(project, index):
    paths = ["a.txt", "b.properties", "locales/c.properties"]
    for path in paths:
        snapshot = project.write_bytes(path, b"db.password=correcthorse\n").snapshot()
        index.view(snapshot)
    found = [match.text for match in index.grep(snapshot, "password").matches]
    assert found == [snapshot.read(path).strip() for path in paths] and len(set(found)) > 1


def test_a_rewrite_that_keeps_the_size_and_the_time_is_seen(project, index):
    file = project.write_bytes("a.py", b"def one(): pass\n").root / "a.py"
    before = file.stat()
    index.view(project.snapshot())
    file.write_bytes(b"def two(): pass\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert index.view(project.snapshot()).definitions("two")


def test_a_file_that_goes_after_the_listing_is_left_out(project, index):
    write_steps(project, 2)
    snapshot = project.snapshot()
    (project.root / "step0.py").unlink()
    assert [site.path for site in index.view(snapshot).uses("shared")] == ["step1.py"]


def test_unsaved_buffers_count(project, index):
    project.write("#- a.py\ndef saved(): pass\n")
    snapshot = project.snapshot({"a.py": "\r\ndef typed(): pass\r\n", "new/b.py": "typed()\n"})
    view = index.view(snapshot)
    assert (places(view.definitions("typed")), view.definitions("saved")) == ([("a.py", 2)], [])
    assert [(site.path, site.line) for site in view.uses("typed")] == [("new/b.py", 1)]
    assert {hit.path for hit in view.search("typed")} == {"a.py", "new/b.py"}
    assert [(match.path, match.line) for match in index.grep(snapshot, "typed|saved").matches] == [
        ("a.py", 2),
        ("new/b.py", 1),
    ]
    assert index.view(project.snapshot()).definitions("saved")


def test_buffers_and_secrets_never_reach_the_cache(project, index, cache):
    project.write("#- a.py\nzzsaved = 1\n#- .env\nzzsecret=1\n")
    view = index.view(project.snapshot({"b.py": "zzunsaved = 1\n"}, expose_secrets=(".env",)))
    assert [hit.path for word in ("zzunsaved", "zzsecret") for hit in view.search(word)] == ["b.py", ".env"]
    assert not index.view(project.snapshot()).search("zzsecret")
    index.close()
    stored = b"".join(file.read_bytes() for file in cache.rglob("*.db*"))
    assert [word in stored for word in (b"zzsav", b"zzunsav", b"zzsecret")] == [True, False, False]


def test_progress_counts_up_to_the_files_to_do(project, index):
    write_steps(project, 3)
    calls = []
    for _ in range(2):
        index.view(project.snapshot(), lambda *counts: calls.append(counts))
    assert calls == [(0, 3), (1, 3), (2, 3), (3, 3)]


async def test_reads_and_grep_work_during_the_first_build_while_symbols_wait(project, engine):
    write_steps(project, 3)
    begun, go_on = threading.Event(), threading.Event()

    def hold(done, total):
        begun.set()
        go_on.wait(PATIENCE)

    build = asyncio.create_task(engine.refresh(hold))
    await asyncio.to_thread(begun.wait, PATIENCE)
    symbols = [asyncio.create_task(engine.call_tool("find_symbol", {"name": "step_2"})) for _ in range(10)]
    try:
        assert "def step_1" in await engine.call_tool("file_read", {"path": "step1.py"})
        assert "step2.py" in await engine.call_tool("grep_search", {"pattern": "step_2"})
        assert not any(task.done() for task in (build, *symbols))
    finally:
        go_on.set()
    assert all("step2.py:1-2" in answer for answer in await asyncio.gather(*symbols))
    assert (await build).parsed == 3


def test_closing_ends_a_build_and_keeps_what_it_stored(project, open_index, monkeypatch):
    monkeypatch.setattr("sidecar.index.store.build._COMMIT_FILES", 1)
    monkeypatch.setattr("sidecar.index.store.build._JOB_BYTES", 1)
    write_steps(project, 10)
    index = open_index()
    with pytest.raises(SidecarError, match="closed"):
        index.view(project.snapshot(), lambda done, total: done == 4 and index.close())
    totals = set()
    open_index().view(project.snapshot(), lambda _, total: totals.add(total))
    assert totals == {6}


NAMES = ("alpha", "beta", "gamma")
PATHS = st.sampled_from(["a.py", "b.py", "lib/a.py", "lib/c.js", "notes.md"])
LINES = ["def {}(): pass", "{}()", "function {}() {{}}", "# {}", "from a import {}", "class {}(", "\0\1\2{}"]
TEXTS = st.lists(st.builds(str.format, st.sampled_from(LINES), st.sampled_from(NAMES)), max_size=3).map("\n".join)
KINDS = ["write", "write", "write", "type", "close", "delete", "move", "ignore", "restart"]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(KINDS), PATHS, PATHS, TEXTS), min_size=4, max_size=10), st.booleans())
def test_an_index_updated_step_by_step_equals_a_fresh_one(steps, prune_always):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        if prune_always:
            patch.setattr("sidecar.index.store.storage.SPARE_BYTES", -(10**9))
        project, cache, buffers = Project(Path(folder) / "project"), Path(folder) / "cache", {}
        index = Index(project.root, cache)
        for kind, path, other, text in steps:
            file = project.root / path
            if kind == "write":
                project.write_bytes(path, text.encode())
            elif kind == "type":
                buffers[path] = text
            elif kind == "close":
                buffers.pop(path, None)
            elif kind == "delete":
                file.unlink(missing_ok=True)
            elif kind == "move" and file.exists():
                (project.root / other).parent.mkdir(exist_ok=True)
                file.replace(project.root / other)
            elif kind == "ignore":
                project.write_bytes(".gitignore", f"/{path}\n".encode())
            elif kind == "restart":
                index.close()
                index = Index(project.root, cache)
            snapshot = project.snapshot(buffers)
            known, matches = knowledge(index.view(snapshot), NAMES), index.grep(snapshot, "alpha|beta")
        with closing(index):
            assert known == fresh_knowledge(snapshot, NAMES)
            assert matches == Index(project.root, cache).grep(snapshot, "alpha|beta")
