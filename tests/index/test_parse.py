"""Each file in samples/ is source, a rule, and the facts that the source gives. Its name is its path plus `.txt`."""

import pickle
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.index.catalog import LANGUAGES, language_of
from sidecar.index.facts import BrokenLanguage
from sidecar.index.facts import parse as parsing
from sidecar.index.facts.parse import count_errors, parse
from sidecar.index.store.packed_facts import parse_and_pack
from sidecar.workspace.text import split_lines

RULE = "=" * 20 + "\n"
SAMPLES = {file.stem: file.read_text("utf-8").split(RULE) for file in Path(__file__).with_name("samples").iterdir()}
CODE = sorted(path for path in SAMPLES if language_of(path).code)


def facts_of(path, text=None):
    return parse(language_of(path).name, SAMPLES[path][0] if text is None else text)


def shown(facts):
    rows = [
        [f"{found.start_line}-{found.end_line} {found.kind} {found.qualified_name}", found.signature, found.doc]
        for found in facts.definitions
    ]
    rows += [
        [f"{found.line} import {found.module}", found.name, found.alias and f"as {found.alias}"]
        for found in facts.imports
    ]
    return "".join(" | ".join(filter(None, row)) + "\n" for row in rows)


def names(facts):
    return [found.qualified_name for found in facts.definitions]


def test_every_language_has_a_sample():
    embedded = {"notebook", "svelte", "vue"}  # see test_notebooks.py and test_resolution.py
    assert {language_of(path).name for path in SAMPLES} == set(LANGUAGES) - embedded


@pytest.mark.parametrize("path", sorted(SAMPLES))
def test_definitions_and_imports(path):
    facts = facts_of(path)
    assert shown(facts) == SAMPLES[path][1]
    assert all(found.qualified_name.endswith(found.name) for found in facts.definitions)
    assert pickle.loads(pickle.dumps(facts)) == facts


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "a = b = 1\n(c, d) = 1, 2\n", "a b c d"),
        ("a.py", "try:\n    a = 1\nexcept E:\n    b = 1\nelse:\n    c = 1\n", "a b c"),
        ("a.js", "export const { a, b: c } = make()", "a c"),
        ("a.ts", "class A { constructor(private b?: string) {} }", "A A.constructor A.b"),
        ("a.c", "void (*hook)(int);\nTEST(opens) {\n  int local;\n}\n", "hook opens"),
        ("a.h", "class API Env {\n public:\n  Env();\n  ~Env();\n};", "Env Env.Env Env.~Env"),
        ("a.h", "class IO final {\n  Q_OBJECT\n  int a GUARDED_BY(m);\n  void f() NO_LOCKS(m);\n};", "IO IO.a IO.f"),
        ("a.cpp", "BEGIN_NAMESPACE\nstruct A { operator bool() { return 1; } };\nEND_NAMESPACE\n", "A A.operator"),
        ("a.cs", "class A { public static implicit operator int(A a) => 1; }", "A A.operator"),
    ],
)
def test_less_usual_definitions(path, text, expected):
    facts = facts_of(path, text)
    assert (names(facts), facts.errors) == (expected.split(), 0)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "from __future__ import annotations", "1 import __future__ | annotations\n"),
        ("a.js", "require('a')(1)\nuse(require('b'))", "1 import a\n2 import b\n"),
        ("a.js", "module.exports = {...require('./a')}", "1 import ./a\n"),
        ("a.js", "import a, * as b from 'm'", "1 import m | default | as a\n1 import m | as b\n"),
        ("a.rs", "use a::{b::{self, C}, d::*};", "1 import a::b | self\n1 import a::b | C\n1 import a::d | *\n"),
        ("a.ts", "export * as b from './a'", "1 import ./a | as b\n"),
        ("a.php", "<?php require __DIR__ . '/a.php';", "1 import /a.php\n"),
        ("a.sh", ". $HERE/a.sh", "1 import $HERE/a.sh\n"),
    ],
)
def test_less_usual_imports(path, text, expected):
    assert shown(facts_of(path, text)) == expected


@pytest.mark.parametrize(
    ("path", "text", "doc"),
    [
        ("a.py", "#: The size.\nsize = 1", "The size."),
        ("a.py", 'def f():\n    """Opens a\n    door. Then shuts\n    it."""', "Opens a door."),
        ("a.py", 'def f():\n    """Opens a door\n\n    Then shuts it."""', "Opens a door"),
        ("a.rs", "/// Opens a\n/// door.\n/// Then shuts it.\nfn f() {}", "Opens a door."),
        ("a.js", "/**\n * Opens a\n * door\n * @param a\n */\nfunction f(a) {}", "Opens a door"),
    ],
)
def test_a_doc_line_ends_with_its_sentence(path, text, doc):
    assert facts_of(path, text).definitions[0].doc == doc


@pytest.mark.parametrize("path", CODE)
def test_uses_are_in_code_and_never_in_comments_or_strings(path):
    lines = split_lines(SAMPLES[path][0])
    uses = facts_of(path).words
    assert uses["wanted"] == [number for number, line in enumerate(lines, 1) if "wanted" in line]
    assert "hidden" in SAMPLES[path][0]
    assert "hidden" not in uses


@pytest.mark.parametrize(
    ("path", "text", "name", "lines"),
    [
        ("a.py", "def walk():\n    walk()\nrun(walk)\n", "walk", [2, 3]),
        ("a.py", "def größe(): pass\ngröße()\n", "größe", [2]),
        ("a.js", "function $el() {}\n`${$el}`\n", "$el", [2]),
        ("a.rb", "def ok?; end\nok\nok?\n", "ok?", [3]),
        ("a.sh", "add-item() { :; }\nadd-item --now\n", "add-item", [2]),
    ],
)
def test_a_name_is_used_where_it_is_not_defined(path, text, name, lines):
    assert facts_of(path, text).words[name] == lines


@pytest.mark.parametrize("path", CODE)
def test_syntax_errors_are_counted_and_what_precedes_them_is_kept(path):
    clean = facts_of(path)
    broken = facts_of(path, SAMPLES[path][0].removesuffix("return M\n") + "\n) oops ( ]\n")
    assert clean.errors == 0
    assert broken.errors > clean.errors
    assert set(names(clean)) <= set(names(broken))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def one():\n    pass\n\ndef two(a,\n"),
        ("a.py", "def one():\n    x = = 1\n\ndef two():\n    pass\n"),
        ("a.js", "function one() {}\nfunction two(a,\n"),
        ("a.ts", "function one() { if ( }\nfunction two() {}\n"),
        ("a.go", "package a\nfunc one() {}\nfunc two(a int,\n"),
        ("a.rs", "fn one() {}\nfn two(a: u8,\n"),
        ("a.c", "int one() { return 1 }\nint two() { return 2; }\n"),
        ("a.rb", "def one; end\ndef two(a,\n"),
        ("a.lua", "function one() end\nfunction two(a,\n"),
    ],
)
def test_half_typed_source(path, text):
    facts = facts_of(path, text)
    assert names(facts) == ["one", "two"]
    assert facts.errors


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.rb", "class Cart\n  def add\n    push(a,\n"),
        ("a.java", "class Cart {\n  void add() {\n    push(a,\n"),
        ("a.cs", "class Cart {\n  void Add() {\n    Push(a,\n"),
        ("a.kt", "class Cart {\n  fun add() {\n    push(a,\n"),
    ],
)
def test_a_class_outlasts_a_half_typed_call(path, text):
    assert "Cart" in names(facts_of(path, text))


@pytest.mark.parametrize(("path", "text"), [("a.json", '{"a": 1'), ("a.toml", "a = [1")])
def test_a_broken_document_has_an_error_and_its_keys(path, text):
    facts = facts_of(path, text)
    assert (names(facts), facts.errors) == (["a"], 1)


@pytest.mark.parametrize(
    ("language", "good", "bad"),
    [
        ("python", "def f():\n    return 1\n", "def f():\nreturn 1\n"),
        ("yaml", "a: !Ref [1]\n", "a: !Ref [1\n"),
        ("go", "package a\nfunc f() {}\n", "package a\nfunc f() {\n"),
    ],
)
def test_the_strict_count_of_errors(language, good, bad):
    assert count_errors(language, good) == 0 < count_errors(language, bad)


@pytest.mark.parametrize("path", sorted(SAMPLES))
def test_no_last_line_feed_and_no_text(path):
    assert facts_of(path, SAMPLES[path][0].rstrip("\n")) == facts_of(path)
    assert not facts_of(path, "").definitions


@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_any_damage_gives_lines_that_exist(path, data):
    source = SAMPLES[path][0]
    start = data.draw(st.integers(0, len(source)))
    end = data.draw(st.integers(start, len(source)))
    text = source[:start] + data.draw(st.text("é😀\f\u2028\ud800\0\"'({\n", max_size=3)) + source[end:]
    facts = facts_of(path, text)
    count = len(split_lines(text))
    assert all(found.name and 1 <= found.start_line <= found.end_line <= count for found in facts.definitions)
    assert all(1 <= line <= count for lines in facts.words.values() for line in lines)


def test_minified_source_has_short_signatures():
    facts = facts_of("a.js", "".join(f"function f{number}(){{return {'1+' * 200}1}}" for number in range(200)))
    assert len(facts.definitions) == 200
    assert max(len(found.signature) for found in facts.definitions) == 200


@pytest.mark.parametrize("fault", [{"queries": ("python",)}, {"grammar": "no_such_grammar:language"}])
def test_a_language_that_does_not_load_leaves_the_others_working(monkeypatch, fault):
    monkeypatch.setitem(LANGUAGES, "go", LANGUAGES["go"]._replace(**fault))
    for cached in ("_grammar", "_query"):
        monkeypatch.setattr(parsing, cached, getattr(parsing, cached).__wrapped__)
    with pytest.raises(BrokenLanguage, match="go cannot be parsed"):
        parse("go", "package a")
    assert names(parse("python", "def f(): pass")) == ["f"]
    as_text = parse_and_pack("a.go", "package shop")
    assert "go cannot be parsed" in as_text.summary.problem
    assert b" shop " in as_text.terms


@pytest.mark.parametrize(
    ("path", "name"),
    [("src/A.PY", "python"), ("types.d.ts", "typescript"), ("lib/Rakefile", "ruby"), ("a.py/notes", None), ("c", None)],
)
def test_the_language_of_a_path(path, name):
    assert language_of(path) == LANGUAGES.get(name)
