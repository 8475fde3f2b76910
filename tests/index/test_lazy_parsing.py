"""After a long build each file is parsed once, when a question first needs it. The answers are the whole index's."""

import threading
from pkgutil import resolve_name

import pytest

from sidecar.errors import SidecarError
from sidecar.index import workers
from sidecar.index.catalog import family_of, name_in_folder
from sidecar.index.store import parsing
from tests.index.linked_projects import PROJECTS
from tests.index.test_stored_links import answers, defined_names, fresh_answers
from tests.support.index import fresh_knowledge, knowledge, write_steps

NET = "#- net.py\ndef retry_later():\n    'The libraries time out.'\n#- app.py\nfrom net import retry_later\n"


@pytest.fixture
def make_builds_long(monkeypatch):
    """Gives a function after whose call every build counts as long. It returns the paths that are parsed from then."""

    def start():
        paths, parse = [], parsing.facts_from_worker
        monkeypatch.setattr("sidecar.index.view._FEW_TERMS", -1)
        monkeypatch.setattr(parsing, "facts_from_worker", lambda path, text: paths.append(path) or parse(path, text))
        return paths

    return start


@pytest.mark.parametrize("query", ["which library times out?", "net.py:2"])
def test_a_search_parses_only_its_candidates_and_the_next_process_none(project, open_index, make_builds_long, query):
    write_steps(project, 30)
    snapshot, parsed = project.write(NET).snapshot(), make_builds_long()
    for _ in range(2):
        hit = open_index().view(snapshot).search(query)[0]
        assert (hit.path, hit.definition.name) == ("net.py", "retry_later")
    assert "net.py" in parsed and len(set(parsed)) == len(parsed) <= 2


def test_callers_parse_only_the_files_that_spell_the_name(project, index, make_builds_long):
    write_steps(project, 30)
    snapshot, parsed = project.write(NET).snapshot(), make_builds_long()
    [use] = answers(index, snapshot, ["retry_later"])["retry_later", "references"].references
    assert (use.path, sorted(parsed)) == ("app.py", ["app.py", "net.py"])


def test_the_whole_index_parses_each_file_once(project, index, make_builds_long):
    write_steps(project, 10)
    snapshot = project.write(NET).snapshot()
    expected, parsed = fresh_knowledge(snapshot), make_builds_long()
    index.view(snapshot).search("a library")
    index.link(snapshot)
    assert knowledge(index.view(snapshot)) == expected
    assert sorted(parsed) == sorted(snapshot.paths)


@pytest.mark.parametrize("language", PROJECTS)
def test_the_graph_answers_as_if_all_were_parsed(project, index, make_builds_long, language):
    snapshot = project.write(PROJECTS[language]).snapshot()
    names = defined_names(snapshot)
    expected = fresh_answers(snapshot, names)
    make_builds_long()
    assert answers(index, snapshot, names) == expected


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("a.py", "def parseHeaders(): ...", "parseheaders"),
        ("a.py", "def x(): ...", "x"),
        ("a.py", "(size,  # in bytes\n *rest) = 1, 2", "size"),
        ("a.py", "class A:\n    size: int", "size"),
        ("a.py", "a = size = 1", "size"),
        ("a.py", "def größe(): ...", "größe"),
        ("a.py", "def 价格(): ...", "价格"),
        ("a.js", "function $() {}", "$"),
        ("a.rb", "def ok?; end", "ok?"),
        ("a.md", "# Getting started", "Getting started"),
    ],
)
def test_any_name_is_found_in_a_file_that_is_not_parsed_yet(project, index, make_builds_long, path, text, name):
    make_builds_long()
    view = index.view(project.write_bytes(path, text.encode()).snapshot())
    assert [hit.path for hit in view.definitions(name)] == [path]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("A.java", "public final class /* new */\n  Cart {}"),
        ("A.java", "@interface Cart {}"),
        ("a.kt", "fun <T> List<T>.Cart() {}"),
        ("a.kt", "val `Cart` = 1"),
        ("a.kt", "data object Cart"),
        ("a.cs", "public delegate (int, int) Cart();"),
        ("a.cs", "record struct Cart(int A);"),
        ("a.php", "<?php function &Cart() {}"),
        ("a.php", "<?php const A = 1, Cart = 2;"),
        ("a.php", "<?php define('Cart', 1);"),
        ("a.rb", "class Shop::Cart; end"),
        ("a.rb", "Cart = Struct.new(:a)"),
    ],
)
def test_a_language_s_pattern_spares_its_users_and_finds_its_definitions(project, index, make_builds_long, path, text):
    user = f"user.{path.partition('.')[2]}"
    project.write_bytes(path, text.encode()).write_bytes(user, b"<?php total(Cart);")
    parsed = make_builds_long()
    with index.view(project.snapshot()).graph() as graph:
        family = family_of(path)
        rules = resolve_name(name_in_folder(family, "rules:RULES"))(graph.parts.files)
        assert rules.defining("Cart", family) == parsed == [path]


def test_a_search_for_a_name_and_the_map_do_not_parse_all_its_users(project, index, make_builds_long):
    write_steps(project, 60)
    snapshot, parsed = project.write("#- base.py\ndef shared(number): ...\n").snapshot(), make_builds_long()
    assert index.view(snapshot).search("shared")[0].path == "base.py"
    assert "step_" in index.view(snapshot).repo_map(1000)
    assert len(parsed) < 60


def test_unsaved_text_is_searched_too(project, index, make_builds_long):
    make_builds_long()
    snapshot = project.write(NET).snapshot(buffers={"net.py": "def wait_longer(): pass\n"})
    assert [hit.definition.name for hit in index.view(snapshot).search("a long wait")] == ["wait_longer"]


def test_a_cancelled_question_stops_parsing_and_keeps_what_is_done(project, index, make_builds_long, monkeypatch):
    write_steps(project, 30)
    parsed, stopped = make_builds_long(), threading.Event()
    view = index.view(project.snapshot())
    call = workers.call
    monkeypatch.setattr(workers, "call", lambda *arguments: stopped.set() or call(*arguments))
    monkeypatch.setattr(parsing, "_AHEAD_CHARS", 1)
    with pytest.raises(SidecarError, match="cancelled"), view.graph(stopped) as graph:
        graph.ask("callers", "shared")
    assert 0 < view.stats.definitions <= len(parsed) < 30


def test_a_file_that_is_set_aside_late_is_named(project, index, make_builds_long, monkeypatch):
    def crash(*_):
        raise workers.WorkerLost("crashed")

    make_builds_long()
    view = index.view(project.write(NET).snapshot())
    monkeypatch.setattr(workers, "call", crash)
    assert view.search("the libraries time out")[0].path == "net.py"
    assert index.problems() == ["net.py crashed the parser, so it is searched as plain text."]
