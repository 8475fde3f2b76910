"""A new syntax error is a finding at its line, and the only one that it causes. Valid code is never an error."""

import re

import pytest

from sidecar.index import new_syntax_fault
from sidecar.review.checks.syntax import SYNTAX_ERROR
from tests.support.review import review

# Each line names a file, and marks what the change drops from its text. A ¶ is a line break.
BREAKS = r"""
a.py | x = 1¶if x«:»¶    pass
a.py | x = max(1, 2«)»¶y = 2¶z = 3
a.py | type A = int¶def f[T](a: T)«:»¶    pass
a.py | def f():¶«    »return 1
a.py | def f():¶    x = 1¶«    »return x
a.py | for x in y:¶    print(x)¶«    »continue
a.py | def f(a, a«b»): pass
a.py | f(a=1, a«b»=2)
a.py | try: pass¶except« A»: pass¶except B: pass
package.json | {¶  "name": "a"«,»¶  "private": true¶}
package.json | {¶  "name": "a",«"private": true»¶}
tsconfig.json | {¶  // Strict.¶  "a": [1«]»,"b": 2,¶}
a.yml | a: 1¶b«:» 2¶c: 3
a.toml | a = 1¶b = "x«"»¶c = 2
pom.xml | <a>¶  <b><«/»b></a>
a.js | let a = 1¶if (a«)» {¶  go()¶}
a.tsx | const a = 1¶const b = () => <p>It's {a«}»</p>
a.ts | let a = 1¶let b = "x«"»¶let c = 2
a.vue | <template><p>:)</p></template>¶<script>¶go(1«)»¶</script>
a.go | package a¶func f() «{»¶  g()¶}
a.rs | fn f() {¶    let a = 1«;»¶    let b = 2;¶}
A.java | class A {¶  int a = 1«;»¶  int b;¶}
A.cs | class A {¶  void F() {¶  «}»¶}
a.php | <?php¶$a = 1«;»¶$b = 2;
a.rb | a = 1¶puts(a«)»¶b = 2
a.c | int f(void) {¶  return g(1«)»;¶}
a.cpp | int f() {¶  return g(1«)»;¶}
a.kt | fun f() {¶  g(1«)»¶}
a.swift | func f() {¶  g(1«)»¶}
a.sh | if true; then echo a; «fi»¶echo b
a.sh | for a in b; do echo a; «done»¶echo b
a.lua | local a = 1¶print(a«)»¶local b = 2
"""
# Each line is added to a file that parses. Some are newer than the grammar, or than the Python that runs the test.
VALID = r"""
a.py | type Pair[T = int] = tuple[T, T]
a.py | text = f"{names["a"]}" + t"{x}"
a.py | try: pass¶except A, B: pass
a.py | await main()
a.toml | b = {¶  c = "\e",¶}
a.yml | b: !Ref c¶---¶d: ${{ e }}
a.ts | import defer * as b from "b"¶export type * as c from "c"¶await using d = open()
a.js | import b from "b" with { type: "json" }¶const c = /[\p{L}--[(]]/v
a.go | type Set[T comparable] = map[T]bool¶var b = new(1 + 2)
a.rs | unsafe extern "C" { pub safe fn f(); }¶fn g() -> impl Sized + use<> { if let A = b && c { '(' } }
A.java | void main() { if (a instanceof P(int _, var b) when b > 0) {} }
A.cs | static class E { extension(string s) { public bool Empty => s is []; } }
a.php | class B { public private(set) int $c { get => 1; } }¶$d = $e |> f(...);
a.kt | context(a: A) fun f() = when (b) { is C if d -> $$"(" }
a.cpp | auto f(this auto self) -> void pre(true) { return args...[0]; }
a.swift | func f() throws(E) -> sending [3 of Int] { unsafe g() }
"""
_STARTS = {"a.go": "package a\n", "a.php": "<?php\n"}


def cases(table):
    return [line.replace("¶", "\n").split(" | ", 1) for line in table.strip().split("\n")]


def found(report):
    return [(finding.path, finding.start_line, finding.severity, finding.title) for finding in report.findings]


@pytest.mark.parametrize(("path", "marked"), cases(BREAKS))
def test_a_break_is_certain_and_at_its_line(path, marked):
    fault = new_syntax_fault(path, re.sub("[«»]", "", marked), re.sub("«.*»", "", marked))
    assert (fault.line, fault.certain) == (marked.partition("«")[0].count("\n") + 1, True)


@pytest.mark.parametrize(("path", "code"), cases(VALID))
def test_recent_syntax_is_never_an_error(path, code):
    start = _STARTS.get(path, "\n")
    for old_text in (start, None):
        fault = new_syntax_fault(path, old_text, start + code)
        assert not (fault and fault.certain)


def test_await_needs_an_async_function():
    fault = new_syntax_fault("a.py", "def f():\n    g()\n", "def f():\n    await g()\n")
    assert fault == (2, "'await' outside async function", True)


def test_a_script_that_always_returned_at_its_top_is_still_parsed():
    assert new_syntax_fault("a.py", "return 1\n", "return 2\n") is None
    assert new_syntax_fault("a.py", "return 1\n", "return (2\n").line == 1


def test_what_only_the_grammar_refuses_is_a_doubt():
    fault = new_syntax_fault("a.go", "package a\nvar b = 1\n", "package a\nvar b = = 1\n")
    assert (fault.line, fault.certain) == (2, False)


LIBRARY = "#- lib.py\ndef first(\n    a,\n):\n    return a\n\ndef second():\n    return 2\n"
APP = "#- app.py\nfrom lib import first, second\nfirst(1)\nsecond()\n"


async def test_a_syntax_error_is_the_only_finding_that_it_causes(engine, project):
    project.commit(LIBRARY + APP)
    project.write(LIBRARY.replace("a,\n):", "a,\n    b,\n)") + "def third(): ...\n")
    project.write(APP.replace("first(1)", "first(1, 2)") + "from lib import third\n")
    assert found(await review(engine, no_model=True)) == [("lib.py", 4, "error", SYNTAX_ERROR)]


async def test_a_syntax_error_hides_no_other_break(engine, project):
    project.commit(LIBRARY + APP + "#- b.py\nx = 1\n")
    project.write(LIBRARY.replace("second", "other") + "#- b.py\nif x\n")
    assert {finding.path for finding in (await review(engine, no_model=True)).findings} == {"app.py", "b.py"}


async def test_a_doubt_about_syntax_neither_hides_a_removal_nor_invents_one(engine, project):
    library = "#- lib.go\npackage a\nfunc first() {}\nfunc second() {}\n"
    project.commit(library + "#- app.go\npackage a\nfunc run() {\n\tfirst()\n\tsecond()\n}\n")
    project.write(library.replace("func first", "fun first").replace("second", "other"))
    places = [finding[:3] for finding in found(await review(engine, no_model=True))]
    assert sorted(places) == [("app.go", 4, "error"), ("lib.go", 2, "warning")]


async def test_a_conflict_is_not_also_a_syntax_error(engine, project):
    project.commit(LIBRARY + APP)
    project.write(LIBRARY.replace("def first(", "<" * 7 + " ours\ndef first("))
    assert [finding.title for finding in (await review(engine, no_model=True)).findings] == [
        "Unresolved merge conflict"
    ]


async def test_files_that_need_not_parse_are_no_finding(engine, project):
    project.commit("#- old.py\nprint 'a'\n")
    project.write("""
        #- old.py
        print 'b'
        #- tests/fixtures/bad.json
        {
        #- chart/templates/pod.yaml
        {{- if .Values.on }}
        a: {{ .b }}: c
        #- a.c
        #if A
        int f(int a) {
        #else
        int f(void) {
        #endif
        }
        #- .template.config/template.json
        {"a": 1,}
        #- Query.cs
        //#if (hasResult)
        class Query : IRequest<Result> {
        //#else
        class Query : IRequest {
        //#endif
        }
        #- .vscode/settings.json
        {"a": 1,}
        #- tests/torture/input.json
        0 12 true
        #- copyright.xml
        <!-- All rights reserved. -->
        #- rows.json
        {"a": 1}
        {"a": 2}
    """)
    assert found(await review(engine, no_model=True)) == []


async def test_the_finding_stays_after_a_commit_and_goes_with_its_cause(engine, project):
    project.commit("#- a.py\nif True:\n    x = 1\n")
    project.write("#- a.py\nif True:\nx = 1\n")
    [finding] = (await review(engine, no_model=True)).findings
    project.commit()
    await review(engine, no_model=True)
    assert engine.board.current("a.py", project.read("a.py")) == [finding]
    project.commit("#- a.py\npass\nx = 1\n")
    await review(engine, no_model=True)
    assert engine.board.current("a.py", project.read("a.py")) == []


async def test_a_password_that_lost_its_quote_is_still_masked(engine, project):
    project.commit("#- a.py\nx = 1\n")
    project.write('#- a.py\nx = 1\npassword = "sunflower\n')
    report = await review(engine, no_model=True)
    assert found(report) == [("a.py", 2, "error", SYNTAX_ERROR)] and "sunflower" not in str(report)
