"""Ranked search. In each tree, the signal under test is all that sets the wanted file apart."""

import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.index.layout import role_of
from sidecar.index.search import ranking, signals
from sidecar.index.search.history import history_of
from sidecar.index.search.query import MAX_QUERY, read_query

RETRY = "def run():\n    return retry\n"

# For each signal of a file: a tree, and a query for which the last file has more of it than the first, and wins.
FILE_SIGNALS = {
    "text": ("#- a.py\ndef f(): retry\n#- b.py\ndef f(): retry, retry\n", "retry logic"),
    "title": ("#- a.py\ndef f(): cache\n#- b.py\ndef f(): socket\n", "socket\n\nthe cache, the cache"),
    "file_name": (f"#- a.py\n{RETRY}#- retry.py\n{RETRY}", "retry logic"),
    "folder": (f"#- a/x.py\n{RETRY}#- network/x.py\n{RETRY}", "network retry"),
    "tests": (f"#- a.py\n{RETRY}#- test_b.py\nretry(retry)\n#- b.py\n{RETRY}", "retry logic"),
    "mention": (f"#- a.py\n{RETRY}#- b.py\n{RETRY}", "retry is wrong in b.py"),
    "frame": (f"#- a.py\n{RETRY}#- b.py\n{RETRY}", 'retry\n  File "/app/b.py", line 2, in run'),
    "passages": (f"#- a.py\n{RETRY}def f(): 0\n#- b.py\n{RETRY}def f(): retry\n", "retry logic"),
    "coverage": (
        "#- a.py\ndef f(): socket\ndef g(): close\n#- b.py\ndef f(): close, 0, socket\ndef g(): 0\n",
        "socket close",
    ),
    "phrase": (
        "#- a.py\ndef f(): 'full again, disk'\n#- b.py\ndef f(): 'disk full again'\n",
        'it says "disk full"',
    ),
    "name": ("#- a.py\ndef run(): retry\n#- b.py\ndef retry(): run\n", "retry logic"),
    "functions": ("#- a.lua\nlocal run = retry, end_\n#- b.lua\nfunction run() retry() end\n", "retry logic"),
    "source": (f"#- examples/a.py\n{RETRY}#- src/b.py\n{RETRY}", "retry logic"),
}

# For each signal of a passage: a file, and a query for which the last definition has more of it, and wins.
PASSAGE_SIGNALS = {
    "body": ("def f(): retry, other, more\ndef g(): retry, other, retry\n", "retry logic"),
    "coverage": ("def f(): socket, socket\ndef g(): close, socket\n", "socket close"),
    "phrase": ("def f(): 'full disk'\ndef g(): 'disk full'\n", 'it says "disk full"'),
    "name": ("def run(): retry\ndef retry(): run\n", "retry logic"),
    "owner": ("def f(): close\nclass Pool:\n def g(): close\n", "close the pool"),
    "named": ("def sendAll(): 0\ndef send_all(): 0\n", "`send_all` hangs"),
    "size": ("def f(): retry\ndef g(): retry, " + "other, " * 30, "retry logic"),
    "not_test": ("class TestA:\n def f(): retry\nclass Plain:\n def g(): retry\n", "retry logic"),
}

# A source file, and a trace of a failure in its marked line that came by way of `caller`.
TRACES = {
    "py": (
        "def first():\n    pass\n\ndef fail():\n    «pass»\n",
        'Traceback (most recent call last):\n  File "/srv/lib/caller.py", line 2, in first\n'
        '  File "/srv/lib/worker.py", line {line}, in fail\n  File "/usr/lib/json/caller.py", line 2, in loads',
    ),
    "js": (
        "function first() {}\nfunction fail() {\n  «x()»\n}\n",
        "TypeError: x\n    at fail (file:///srv/lib/worker.js:{line}:3)\n    at first (/srv/lib/caller.js:1:9)",
    ),
    "go": (
        "package lib\nfunc first() {}\nfunc fail() {\n  «x()»\n}\n",
        "panic: x\n\nlib.fail()\n\t/srv/lib/worker.go:{line} +0x1d\nlib.first()\n\t/srv/lib/caller.go:2 +0x17",
    ),
    "rs": (
        "fn first() {}\nfn fail() {\n  «x();»\n}\n",
        "thread 'main' panicked at lib/worker.rs:{line}:3:\n   1: first\n      at ./lib/caller.rs:1:4",
    ),
    "java": (
        "class A {\n  void first() {}\n  void fail() {\n    «x();»\n  }\n}\n",
        "java.lang.Error\n\tat lib.A.fail(worker.java:{line})\n\tat lib.A.first(caller.java:2)",
    ),
    "cs": (
        "class A {\n  void first() {}\n  void fail() {\n    «x();»\n  }\n}\n",
        "at A.fail() in C:\\My app\\lib\\worker.cs:line {line}\r\n  at A.first() in C:\\lib\\caller.cs:line 2",
    ),
    "rb": (
        "def first\nend\ndef fail\n  «x»\nend\n",
        "lib/worker.rb:{line}:in `fail': no (Error)\n\tfrom lib/caller.rb:1:in `first'",
    ),
    "php": (
        "<?php\nfunction first() {}\nfunction fail() {\n  «x();»\n}\n",
        "Stack trace:\n#0 /srv/lib/worker.php({line}): x()\n#1 /srv/lib/caller.php(2): fail()",
    ),
}


@pytest.fixture
def search(project, index):
    def search(files, query, limit=10, **options):
        hits = index.view(project.write(files).snapshot(**options)).search(query, limit)
        return [(hit.path, hit.definition.qualified_name) for hit in hits]

    return search


@pytest.fixture
def measured(project, index):
    def measured(files, query):
        view = index.view(project.write(files).snapshot())
        return view._read(lambda corpus: signals.measure(corpus, read_query(query), 10, history_of(view.snapshot)))

    return measured


def test_every_signal_has_a_weight_and_a_case(measured):
    [file] = measured(f"#- a.py\n{RETRY}", "retry logic").values()
    words, meaning = ranking.WEIGHTS["words"], ranking.WEIGHTS["meaning"]
    assert file.signals.keys() == words.file.keys() == FILE_SIGNALS.keys() | {"commits"}
    assert file.passages[0].keys() == words.passage.keys() == PASSAGE_SIGNALS.keys()
    assert [set(weights) for weights in meaning] == [{*weights, "meaning"} for weights in words]


@pytest.mark.parametrize("signal", FILE_SIGNALS)
def test_each_signal_of_a_file_decides_a_case(measured, search, signal):
    files, query = FILE_SIGNALS[signal]
    other, *_, wanted = re.findall(r"#- (\S+)", files)
    found = measured(files, query)
    assert found[wanted].signals[signal] > found[other].signals[signal]
    paths = [path for path, _ in search("", query)]
    assert paths.index(wanted) < paths.index(other)


@pytest.mark.parametrize("signal", PASSAGE_SIGNALS)
def test_each_signal_of_a_passage_decides_a_case(measured, signal):
    source, query = PASSAGE_SIGNALS[signal]
    found = measured(f"#- a.py\n{source}", query)
    passages = found["a.py"].passages
    other, wanted = min(passages), max(passages)
    assert passages[wanted][signal] > passages[other][signal]
    numbers = [passage.number for passage in ranking.order(found, ranking.WEIGHTS["words"], 10)]
    assert numbers.index(wanted) < numbers.index(other)


def test_a_file_is_found_by_what_its_commits_said(project, search):
    project.commit(f"#- a.py\n{RETRY}", "Begin")
    assert search(f"#- b.py\n{RETRY}", "retry on a flaky network")[0][0] == "a.py"
    project.commit(message="Ride out a flaky network")
    assert search("", "retry on a flaky network")[0][0] == "b.py"


@pytest.mark.parametrize("damage", ["no commit", "no objects"])
def test_search_does_without_a_history_that_git_cannot_give(project, search, damage):
    project.git("init")
    if damage == "no objects":
        project.commit(f"#- a.py\n{RETRY}")
        shutil.rmtree(project.root / ".git/objects")
    assert search(f"#- a.py\n{RETRY}", "retry logic") == [("a.py", "run")]


def test_a_name_puts_its_definition_above_any_match_of_words(search):
    assert search("#- pool.py\ndef pools(): Pool(Pool)\n#- z.py\nclass Pool: ...\n", "Pool")[0] == ("z.py", "Pool")


@pytest.mark.parametrize(
    ("name", "path", "line"),
    [
        ("APP_URL", ".env.example", "APP_URL=http://localhost"),
        ("APP_URL", "Dockerfile", "ENV APP_URL=http://localhost"),
        ("APP_URL", "compose.yaml", "environment:\n  - APP_URL=http://localhost"),
        ("app.base-url", "application.properties", "app.base-url = http://localhost"),
    ],
)
def test_a_setting_comes_where_it_is_set_then_where_it_is_read_then_by_its_words(search, name, path, line):
    files = f"#- app/url.py\ndef base(): app_url, app.base_url\n#- z.py\ndef read(): env('{name}')\n#- {path}\n{line}\n"
    assert [path for path, _ in search(files, name)] == [path, "z.py", "app/url.py"]


def test_a_files_name_is_not_taken_for_a_setting(search):
    assert search(f"#- a.py\nrun('retry.py')\n#- retry.py\n{RETRY}", "retry.py")[0][0] == "retry.py"


@pytest.mark.parametrize("ending", TRACES)
def test_a_trace_leads_to_the_innermost_definition_of_this_project(project, search, ending):
    source, trace = TRACES[ending]
    project.write(f"#- lib/caller.{ending}\n{source}#- lib/worker.{ending}\n{source}")
    path, name = search("", trace.format(line=project.marks[0].start_line))[0]
    assert (path, name.removeprefix("A.")) == (f"lib/worker.{ending}", "fail")


def test_a_frame_from_another_version_is_placed_by_its_name(search):
    files = "#- a.py\ndef first():\n    fail(fail)\n\ndef fail():\n    pass\n"
    assert search(files, 'File "a.py", line 2, in fail')[0] == ("a.py", "fail")


@pytest.mark.parametrize("query", ["src/a.py:5", "https://example.invalid/x/blob/main/src/a.py#L5", "src\\a.py:900"])
def test_a_path_and_line_lead_to_the_definition_there(search, query):
    assert search("#- src/a.py\ndef first():\n    src\n\ndef second():\n    pass\n", query)[0] == ("src/a.py", "second")


def test_a_hit_is_a_definition_with_its_exact_lines(project, index):
    project.write("""
        #- a.py
        class Client:
            def open(self):
                pass

            «def send(self):
                # Follows redirects.
                pass»
    """)
    [hit], [mark] = index.view(project.snapshot()).search("how is a redirect followed?"), project.marks
    assert (hit.definition.start_line, hit.definition.end_line) == (mark.start_line, mark.end_line)


def test_one_file_does_not_fill_the_page_unless_nothing_else_matches(search):
    many = "#- a.py\n" + "".join(f"def retry_{letter}(): pass\n" for letter in "abcdefghijkl")
    assert len(search(many, "retry logic")) == 10
    assert ("b.py", "run") in search(f"#- b.py\n{RETRY}", "retry logic", limit=4)


@pytest.mark.parametrize("query", ["parseHeaders", "parse_headers", "parsing a header", "PARSE-HEADERS"])
def test_words_match_across_spellings(search, query):
    assert search("#- a.py\ndef other(): pass\ndef parse_headers(): pass\n", query) == [("a.py", "parse_headers")]


@pytest.mark.parametrize(("query", "path"), [("authentication", "auth.py"), ("pool size", "threadpool.py")])
def test_a_file_name_may_be_shortened_or_run_together(search, query, path):
    assert search(f"#- auth.py\n{RETRY}#- threadpool.py\n{RETRY}", query) == [(path, "run")]


@pytest.mark.parametrize("name", ["g", "_", "it", "B.run", "größe", "`B::run()`"])
def test_any_name_finds_its_definition(search, name):
    files = """
        #- a.js
        class A { run() { B.run(it, g) } }
        class B { run() {} }
        function g() {}
        function it() {}
        function größe() {}
    """
    expected = [] if name == "_" else [("a.js", name.strip("`()").replace("::", "."))]
    assert search(files, name)[:1] == expected


def test_text_without_spaces_is_searchable(search):
    assert search("#- a.py\ndef f():\n    '解析配置文件'\ndef g():\n    '发送请求'\n", "配置") == [("a.py", "f")]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("retry logic", "a.py"),
        ("tests of retry", "tests/b.py"),
        ("retry documentation", "guide.md"),
        ("retry in guide.md", "guide.md"),
        ("retry breaks\nand so does its documentation", "a.py"),
    ],
)
def test_side_files_come_first_when_one_line_asks_for_them(search, query, path):
    files = f"#- a.py\n{RETRY}#- tests/b.py\ndef retry(): pass\n#- guide.md\n# Retry\n"
    assert search(files, query)[0][0] == path


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        ("", "src/contest.py latest/a.go app/testing.py import/spec.py docker/a.sh src/document.ts Inspect.java"),
        ("", "api_spec.py pod_spec.go OpenApiSpec.java src/main/scala/JobSpec.scala src/main/java/AbTest.java"),
        ("test", "cart_spec.rb cart_spec.lua cart.e2e-spec.ts CartSpec.scala test_spec.py spec_test.go"),
        ("test", "tests/a.py a_test.go a.spec.ts src/FooTest.java conftest.py __tests__/a.js App.Tests/A.cs"),
        ("", "src/main/java/com/example/demo/App.java lib/shop.ex Cart.vue"),
        ("test", "src/test/java/com/example/demo/Support.java shop_test.exs"),
        ("doc", "README.md docs/conf.py guide.rst"),
        ("data", "package.json Makefile"),
        ("vendor", "third_party/a.c lib/vendor/a.js"),
    ],
)
def test_a_path_gives_its_role(role, paths):
    assert {role_of(path) for path in paths.split()} == {role}


def test_unsaved_text_is_ranked_like_saved_text(search):
    assert search(f"#- a.py\n{RETRY}", "retry", buffers={"a.py": "", "b.py": RETRY}) == [("b.py", "run")]


def test_an_empty_workspace_or_file_has_no_hits(search):
    assert search("", "retry.py") == []
    assert search("#- retry.py\n", "retry.py:3") == []


def test_both_ends_of_a_very_long_query_are_read(search):
    files = "#- a.py\ndef opening(): pass\ndef middle(): pass\ndef closing(): pass\n"
    padding = " ." * MAX_QUERY
    assert {name for _, name in search(files, f"opening{padding} middle{padding} closing")} == {"opening", "closing"}


@pytest.mark.parametrize("piece", ["a", "a.", "a/", "a.py:1 ", "<!--", "a-", "\n", "配置", "aB", "a.py:" + "9" * 5000])
def test_a_query_that_repeats_itself_is_answered(search, piece):
    assert ("a.py", "run") in search(f"#- a.py\n{RETRY}", f"retry {piece * (MAX_QUERY // len(piece))}(")


PIECES = [
    "a.py",
    "retry",
    "run",
    ":2",
    '", line ',
    "#L0",
    "../",
    "\\",
    ".",
    "\0",
    "\ud800",
    "\n",
    "\x85",
    " ",
    "<!--",
    "-->",
]


def test_any_text_is_a_safe_query(project, index):
    view = index.view(project.write(f"#- a.py\n{RETRY}#- lib/__init__.py\n#- .py\nretry\n").snapshot())

    @given(st.lists(st.sampled_from([*PIECES, *"'\"*()%_`", " OR "]) | st.text(max_size=4), max_size=12).map("".join))
    def check(query):
        hits = view.search(query, 3)
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        assert len({hit[:2] for hit in hits}) == len(hits) <= 3
        assert all(site.line > 0 for site in view.uses(query))

    check()
