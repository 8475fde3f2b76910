"""Links are stored, and are made again only where an edit reaches. No history changes an answer."""

import itertools
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from sidecar.errors import UsageError
from sidecar.index import Index
from sidecar.index.graph.links import Linker
from tests.index.linked_projects import PROJECTS
from tests.support.index import PATIENCE

QUESTIONS = ("references", "callers", "implementations")
STEPS = 14

# Links the project, and prints a line as each file is done.
LINK = """
import pathlib, sys
from sidecar.index import Index, linking
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.policy import Policy
root, cache = map(pathlib.Path, sys.argv[1:])
linking._JOB_BYTES = 1
Index(root, cache).link(take_snapshot(root, Policy()), lambda done, total: print(done, flush=True))
"""


def answers(index, snapshot, names):
    found = {}
    with index.view(snapshot).graph() as graph:
        for name, question in itertools.product(names, QUESTIONS):
            with suppress(UsageError):
                found[name, question] = graph.ask(question, name)
    return found


def fresh_answers(snapshot, names):
    with TemporaryDirectory() as cache, closing(Index(snapshot.root, Path(cache))) as index:
        index.view(snapshot).parse_all()
        return answers(index, snapshot, sorted(names))


def defined_names(snapshot):
    words = {word for path in snapshot.paths for word in re.findall(r"\w+", snapshot.read(path))}
    return sorted({name for name, _ in fresh_answers(snapshot, words)})


def edited(text, names, chance):
    """With a line dropped, doubled or pushed down, or with one name in the place of another."""
    lines = text.splitlines(keepends=True) or ["\n"]
    at = chance.randrange(len(lines))
    words = [word for word in re.findall(r"\w+", lines[at]) if word in names] or [""]
    renamed = lines[at].replace(chance.choice(words), chance.choice(names), 1)
    lines[at] = chance.choice(["", "", lines[at] * 2, "\n" + lines[at], renamed, renamed, renamed])
    return "".join(lines)


def play(project, open_index, seed, steps=STEPS):
    """Takes random steps, and compares the answers with a fresh index's after each."""
    chance, index, buffers = random.Random(seed), open_index(), {}
    first = project.snapshot()
    originals, names = {path: first.read(path) for path in first.paths}, defined_names(first)
    index.link(first)
    for step in range(steps):
        path = chance.choice(sorted(originals))
        text = edited(originals[path], names, chance)
        match chance.choice(["write", "write", "write", "type", "type", "delete", "undo"]):
            case "write":
                project.write_bytes(path, text.encode())
            case "type":
                buffers[path] = text
            case "delete":
                (project.root / path).unlink(missing_ok=True)
            case "undo":
                buffers.clear()
                for path, text in originals.items():
                    project.write_bytes(path, text.encode())
        snapshot = project.snapshot(buffers)
        if chance.random() < 0.3:
            index.close()
            index = open_index()
        if chance.random() < 0.2:
            index.link(snapshot)
        asked = chance.sample(names, chance.choice([2, len(names), len(names)]))
        assert answers(index, snapshot, asked) == fresh_answers(snapshot, asked), f"seed {seed}, step {step}"


@pytest.fixture
def linked(monkeypatch):
    """The path and the name of each row that this process links."""
    rows, link = [], Linker.link
    monkeypatch.setattr(
        Linker, "link", lambda self, file, name: rows.append((file.path, name)) or link(self, file, name)
    )
    return rows


@pytest.mark.parametrize("language", PROJECTS)
def test_after_any_edits_questions_and_restarts_the_answers_are_a_fresh_index_s(project, open_index, language):
    play(project.write(PROJECTS[language]), open_index, seed=1)


@pytest.mark.parametrize("language", ["python", "java"])
def test_so_they_are_when_each_file_is_parsed_only_on_demand(project, open_index, monkeypatch, language):
    monkeypatch.setattr("sidecar.index.view._FEW_TERMS", -1)
    play(project.write(PROJECTS[language]), open_index, seed=2)


@pytest.mark.parametrize("names", [("A.x", "A.y"), ("A.y", "A.x")])
def test_functions_that_return_each_other_s_results_resolve_in_any_order(project, index, names):
    project.write("""
        #- a.py
        class A:
            def x(self): ...
            def y(self): ...
        def f(n): return g(n) if n else A()
        def g(n): return f(n - 1)
        f(1).x()
        g(1).y()
    """)
    found = answers(index, project.snapshot(), names)
    assert [use.certainty for name in names for use in found[name, "callers"].references] == ["resolved"] * 2


def test_what_a_question_links_serves_the_next_process(project, open_index, linked):
    snapshot = project.write(PROJECTS["python"]).snapshot()
    first = answers(open_index(), snapshot, ["add"])
    assert ("app.py", "add") in linked
    linked.clear()
    assert (answers(open_index(), snapshot, ["add"]), linked) == (first, [])


@pytest.mark.parametrize("saved", [True, False], ids=["saved", "typed"])
@pytest.mark.parametrize(
    ("old", "new", "relinked"),
    [
        ("def spare()", "# A comment moves the lines.\ndef spare()", set()),
        ("def spare()", "def unrelated(): ...\ndef spare()", set()),
        ("make(0).spare", "make(0)", {"app.py"}),
    ],
)
def test_an_edit_relinks_only_the_files_that_it_reaches(project, index, linked, saved, old, new, relinked):
    index.link(project.write(PROJECTS["python"]).snapshot())
    text = project.read("shop/make.py").replace(old, new)
    if saved:
        project.write_bytes("shop/make.py", text.encode())
    answers(index, project.snapshot({} if saved else {"shop/make.py": text}), ["add"])
    assert {path for path, _ in linked} - {"shop/make.py"} == relinked


def test_what_rests_on_a_buffer_outlasts_the_next_edit(project, index, linked):
    text = project.write(PROJECTS["python"]).read("shop/make.py").replace("make(0).spare", "make(0)")
    answers(index, project.snapshot({"shop/make.py": text}), ["add"])
    linked.clear()
    answers(index, project.snapshot({"shop/make.py": f"{text}# More is typed.\n"}), ["add"])
    assert {path for path, _ in linked} <= {"shop/make.py"}


def test_no_name_of_a_buffer_reaches_the_stored_links(project, index, cache):
    project.write("#- a.py\ndef make(): ...\n#- b.py\nimport a\na.make().add()\n")
    typed = project.snapshot({"a.py": "class Zzunsaved:\n    def add(self): ...\ndef make(): return Zzunsaved()\n"})
    assert answers(index, typed, ["add"])["add", "callers"].references[0].certainty == "resolved"
    with closing(sqlite3.connect(*cache.rglob("*.db"))) as db:
        assert not db.execute("SELECT * FROM links WHERE name = 'add'").fetchall()


def test_two_processes_link_at_once_and_one_is_killed(project, index, cache):
    snapshot = project.write(PROJECTS["python"]).snapshot()
    command = [sys.executable, "-c", LINK, project.root, cache]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as killed, subprocess.Popen(command) as other:
        killed.stdout.readline()
        killed.kill()
        assert other.wait(PATIENCE) == 0
    names = defined_names(snapshot)
    assert answers(index, snapshot, names) == fresh_answers(snapshot, names)


def test_a_file_that_cannot_be_linked_ahead_is_left_to_the_questions(project, index, linked, monkeypatch):
    snapshot, link = project.write(PROJECTS["python"]).snapshot(), Linker.link
    expected = fresh_answers(snapshot, ["add"])
    with monkeypatch.context() as patch:
        patch.setattr("sidecar.index.workers.call", lambda function, *arguments: function(*arguments))
        patch.setattr(
            Linker, "link", lambda self, file, name: 1 / 0 if file.path == "app.py" else link(self, file, name)
        )
        index.link(snapshot)
    linked.clear()
    assert answers(index, snapshot, ["add"]) == expected
    assert {path for path, _ in linked} == {"app.py"}


def test_links_that_find_no_room_are_only_not_stored(project, index, monkeypatch):
    def fail(*_, **__):
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        raise error

    snapshot = project.write(PROJECTS["python"]).snapshot()
    expected = fresh_answers(snapshot, ["add"])
    monkeypatch.setattr("sidecar.index.store.graph_tables.add_links", fail)
    assert answers(index, snapshot, ["add"]) == expected
    assert not index.problems()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE links SET links = x'0102'",
        "UPDATE links SET lookups = 7",
        "UPDATE units SET unit = x'0102', interface = x'0102'",
        "DELETE FROM units",
        "DELETE FROM summaries",
        "DROP TABLE links",
    ],
)
def test_damaged_links_are_made_again(project, open_index, cache, statement):
    snapshot = project.write(PROJECTS["python"]).snapshot()
    with closing(open_index()) as index:
        index.link(snapshot)
    with closing(sqlite3.connect(*cache.rglob("*.db"), isolation_level=None)) as db:
        db.execute(statement)
    assert answers(open_index(), snapshot, ["add"]) == fresh_answers(snapshot, ["add"])
