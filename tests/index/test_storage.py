"""The cache under faults: damage, a kill, no room, other processes, and time."""

import json
import os
import random
import shutil
import sqlite3
import sys
import time
from contextlib import closing

import psutil
import pytest

from sidecar.index import Index
from sidecar.index.store import files, storage
from tests.support.files import Project
from tests.support.index import PATIENCE, fresh_knowledge, has_ended, knowledge, start_build, wait_until, write_steps

PAGE = files.PAGE_BYTES
DAMAGE = {
    "not a database": lambda data: b"rubbish" * 1000,
    "a garbled schema": lambda data: data.replace(b"CREATE TABLE parts", b"CREATE T\xffBLE parts"),
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "all but the header zeroed": lambda data: data[:100].ljust(len(data), b"\0"),
}


def outcome(process):
    output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, errors
    return json.loads(output.splitlines()[-1])


@pytest.fixture
def built(project, open_index, cache):
    """The file of a finished index, and what it knew."""
    write_steps(project, 30)
    with closing(open_index()) as index:
        known = knowledge(index.view(project.snapshot()))
    [file] = cache.rglob("*.db")
    return file, known


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_index_rebuilds(project, open_index, built, kind):
    file, known = built
    file.write_bytes(DAMAGE[kind](file.read_bytes()))
    index = open_index()
    assert knowledge(index.view(project.snapshot())) == known
    assert not index.problems()
    assert open_index().view(project.snapshot()).stats.parsed == 0


@pytest.mark.parametrize("filler", [bytes, random.Random(1).randbytes], ids=["zeros", "noise"])
def test_whichever_page_is_damaged_the_answers_hold(project, open_index, built, filler):
    file, known = built
    data, snapshot = file.read_bytes(), project.snapshot()
    for start in range(0, len(data), PAGE):
        file.write_bytes(data[:start] + filler(PAGE) + data[start + PAGE :])
        with closing(open_index()) as index:
            assert knowledge(index.view(snapshot)) == known
            assert not index.problems()


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE versions",
        "DELETE FROM parts",
        "DELETE FROM summaries",
        "DELETE FROM generation",
        "DELETE FROM digests",
        "UPDATE digests SET length = 'long'",
        "UPDATE parts SET outline = x'0102'",
        "UPDATE versions SET path = x'ff' WHERE rowid = 1",
    ],
)
def test_a_sound_file_with_wrong_rows_rebuilds(project, open_index, built, statement):
    file, known = built
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute(statement)
    assert knowledge(open_index().view(project.snapshot())) == known


@pytest.mark.parametrize("moment", [0, 3, 25, 58])
def test_after_a_kill_in_mid_build_the_rest_is_done(project, index, cache, moment):
    write_steps(project, 60)
    with start_build(project.root, cache, before="import atexit, time; atexit.register(time.sleep, 300)") as process:
        next(line for line in process.stdout if int(line) == moment)
        workers = psutil.Process(process.pid).children()
        process.kill()
    wait_until(lambda: all(map(has_ended, workers)))
    snapshot, totals = project.snapshot(), [0]
    view = index.view(snapshot, lambda _, total: totals.append(total))
    assert totals[-1] <= 60 - moment
    assert knowledge(view) == fresh_knowledge(snapshot)


def test_after_a_kill_in_mid_parse_the_rest_is_parsed(project, index, cache):
    write_steps(project, 60)
    long_build = "import atexit, time, sidecar.index.view as v; v._FEW_TERMS = -1; atexit.register(time.sleep, 300)"
    with start_build(project.root, cache, before=long_build) as process:
        next(line for line in process.stdout if line == "parsed 25\n")
        workers = psutil.Process(process.pid).children()
        process.kill()
    wait_until(lambda: all(map(has_ended, workers)))
    snapshot = project.snapshot()
    assert index.view(snapshot).stats.parsed <= 60 - 25
    assert knowledge(index.view(snapshot)) == fresh_knowledge(snapshot)


def test_four_processes_share_one_cache(project, index, cache):
    write_steps(project, 80)
    for result in map(outcome, [start_build(project.root, cache) for _ in range(4)]):
        assert (result["files"], result["found"], result["problems"]) == (80, ["step0.py"], [])
    snapshot = project.snapshot()
    assert index.view(snapshot).stats.parsed == 0
    assert knowledge(index.view(snapshot)) == fresh_knowledge(snapshot)


def test_a_view_outlives_another_process_pruning_its_files(project, open_index, monkeypatch):
    monkeypatch.setattr(storage, "SPARE_BYTES", -(10**9))
    write_steps(project, 3)
    view = open_index().view(project.snapshot())
    known = knowledge(view)
    write_steps(project, 3, "other")
    open_index().view(project.write("#- .ignore\nstep*\n").snapshot())
    assert knowledge(view) == known


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("room", [0, 200_000], ids=["from the start", "in mid-build"])
def test_with_a_full_disk_the_index_is_kept_in_memory(project, index, cache, room):
    write_steps(project, 30)
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    result = outcome(start_build(project.root, cache, before=f"sys.dont_write_bytecode = True; {limit}"))
    assert (result["files"], result["found"]) == (30, ["step0.py"])
    [problem] = result["problems"]
    assert str(cache) in problem and "kept in memory" in problem
    assert index.view(project.snapshot()).stats.files == 30
    assert not index.problems()


def test_a_cache_folder_that_cannot_be_made_is_named(project, index, cache, caplog):
    write_steps(project, 2)
    cache.write_text("in the way")
    assert index.view(project.snapshot()).definitions("step_0")
    [problem] = index.problems()
    assert str(cache) in problem and "kept in memory" in problem
    assert problem in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's permissions")
def test_a_read_only_cache_is_named_and_left_as_it_was(project, cache, built):
    file, _ = built
    data = file.read_bytes()
    project.write("#- new.py\nnew = 1\n")
    for path in (*file.parent.iterdir(), file.parent):
        path.chmod(0o500)
    result = outcome(start_build(project.root, cache, obeying_permissions=True))
    assert (result["files"], result["found"]) == (31, ["step0.py"])
    [problem] = result["problems"]
    assert "Permission denied" in problem or "readonly" in problem or "unable to open" in problem
    assert file.read_bytes() == data


def test_the_cache_does_not_grow_without_bound(project, index, cache, monkeypatch):
    monkeypatch.setattr(storage, "SPARE_BYTES", 0)
    write_steps(project, 2)
    words, pages = random.Random(1), []
    for _ in range(80):
        project.write_bytes("notes.txt", " ".join(words.randbytes(6).hex() for _ in range(500)).encode())
        assert index.view(project.snapshot()).stats.parsed in (1, 3)
        with closing(sqlite3.connect(next(cache.rglob("*.db")))) as db:
            pages += db.execute("PRAGMA page_count").fetchone()
    assert pages[-1] < 1.3 * pages[39]
    assert index.view(project.snapshot()).definitions("step_0")


def test_an_index_that_is_long_unused_is_deleted(project, cache, built, tmp_path):
    file, _ = built
    for days, stays in ((files.KEEP_UNUSED_DAYS - 1, True), (files.KEEP_UNUSED_DAYS + 1, False)):
        os.utime(file.with_suffix(".used"), (0, time.time() - days * 86_400))
        with closing(Index(tmp_path / "another", cache)) as other:
            other.view(project.snapshot())
        assert file.exists() == stays


@pytest.fixture
def clone(project, built, tmp_path):
    """Another checkout of the project that is built, with one file changed and one gone."""
    clone = Project(shutil.copytree(project.root, tmp_path / "clone"))
    (clone.root / "step1.py").unlink()
    return clone.write("#- step0.py\ndef step_0(): pass\n")


def test_a_second_clone_parses_only_what_differs(project, open_index, cache, built, clone):
    with closing(Index(clone.root, cache)) as index:
        view = index.view(clone.snapshot())
        assert view.stats.parsed == 1
        assert knowledge(view) == fresh_knowledge(clone.snapshot())
    assert knowledge(open_index().view(project.snapshot())) == built[1]


@pytest.mark.parametrize("kind", [*DAMAGE, "parts"])
def test_a_second_clone_does_not_suffer_from_damage_to_the_first(cache, built, clone, kind):
    file, _ = built
    if kind in DAMAGE:
        file.write_bytes(DAMAGE[kind](file.read_bytes()))
    else:
        with closing(sqlite3.connect(file, isolation_level=None)) as db:
            db.execute("DELETE FROM parts")
    with closing(Index(clone.root, cache)) as index:
        assert knowledge(index.view(clone.snapshot())) == fresh_knowledge(clone.snapshot())
        assert not index.problems()


def test_an_unrelated_project_gets_nothing_of_another(cache, built, tmp_path):
    other = Project(tmp_path / "other")
    write_steps(other, 5, "other")
    with closing(Index(other.root, cache)) as index:
        index.view(other.snapshot())
    [file] = set(cache.rglob("*.db")) - {built[0]}
    assert b"step0.py" not in file.read_bytes()


@pytest.mark.parametrize("source", ["index/facts/new.py", "index/languages/queries/new.scm", "workspace/rules.toml"])
def test_any_file_that_may_shape_a_digest_changes_the_name_of_the_cache(tmp_path, source):
    before = files.format_of(tmp_path)
    Project(tmp_path).write_bytes(source, b"new").write_bytes("index/__pycache__/new.pyc", b"")
    after = files.format_of(tmp_path)
    (tmp_path / "index/__pycache__/new.pyc").unlink()
    assert before != after == files.format_of(tmp_path)
