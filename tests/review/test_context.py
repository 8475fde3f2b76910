"""The code that comes with a change: what it means is shown, and a namesake is not."""

import re

import pytest

from tests.support.api import reviewer
from tests.support.review import finders, review, verifiers

# Each case has a line that the change adds. WANTED marks the code that it uses, and NAMESAKE code that it does not.
CASES = {
    "python": """
        #- shop/cart.py
        import os
        import shop.tax as duty
        from shop.stock import Shelf, count as tally
        from elsewhere import fetch
        class Cart:
            def weight(self):
                return 'WANTED 1'


            def total(self, shelf, things, price):
                «return self.weight(), duty.rate(), tally(), shelf.take(), things.pop(), os.stat(), fetch(price)»
        #- shop/tax.py
        def rate():
            return 'WANTED 2'
        def stat():
            return 'NAMESAKE'
        def price():
            return 'NAMESAKE'
        #- shop/stock.py
        def count():
            return 'WANTED 3'
        def fetch():
            return 'NAMESAKE'
        class Shelf:
            def take(self):
                return 'WANTED 4'
            def pop(self):
                return 'NAMESAKE'
            def weight(self):
                return 'NAMESAKE'
        def outer():
            def things():
                return 'NAMESAKE'
    """,
    "go": """
        #- web/save.go
        package web
        import ("os"; "example.invalid/app/paths")
        func Save(c *Context) {
            «err := check(os.Open(paths.Clean(c.Name())))»
        }
        #- web/context.go
        package web
        func check() string { return "WANTED 1" }
        func (c *Context) Name() string { return "WANTED 2" }
        func (c *Context) Open() string { return "NAMESAKE" }
        func Err() string { return "NAMESAKE" }
        #- paths/clean.go
        package paths
        func Clean() string { return "WANTED 3" }
        #- web/save_test.go
        package web
        func check() string { return "NAMESAKE" }
    """,
    "typescript": """
        #- src/router.ts
        import { split } from './url.js'
        import * as text from './text'
        export function route(path: string) {
          «return [...split(path), text.trim(path), path.concat()]»
        }
        #- src/url.ts
        export const split = () => 'WANTED 1'
        export function concat() { return 'NAMESAKE' }
        export interface Options { path: 'NAMESAKE' }
        #- src/text.ts
        export function trim() { return 'WANTED 2' }
        export function split() { return 'NAMESAKE' }
    """,
    "java": """
        #- app/Cart.java
        class Cart {
            int total(Shelf from, List items) {
                «return weight() + from.take() + Tax.rate() + items.size() + Math.floorDiv(1, 2);»
            }



            String weight() { return "WANTED 1"; }
        }
        #- app/Shelf.java
        class Shelf { String take() { return "WANTED 2"; } }
        #- app/Tax.java
        class Tax { static String rate() { return "WANTED 3"; } }
        #- app/Box.java
        class Box { String size() { return "NAMESAKE"; } String floorDiv() { return "NAMESAKE"; } }
    """,
}


async def brief_of_adding_the_mark(engine, project, api, files):
    api.script(reviewer())
    [mark] = project.write(files).marks
    project.commit(files.replace(f"«{mark.quote}»", ""))
    project.write(files)
    await review(engine)
    return finders(api)[0].brief


@pytest.mark.parametrize("language", CASES)
async def test_a_namesake_is_not_shown_as_what_the_change_calls(engine, project, api, language):
    brief = await brief_of_adding_the_mark(engine, project, api, CASES[language])
    wanted = [f"WANTED {number + 1}" for number in range(CASES[language].count("WANTED"))]
    assert [words for words in wanted if words not in brief] == []
    assert "NAMESAKE" not in brief


async def test_a_caller_of_a_method_is_one_that_names_its_class(engine, project, api):
    files = """
        #- router.py
        class Router:
            def add(self, path):
                «self.paths.append(path)»
                return self
        #- app.py
        from router import Router
        def build(router):
            router.add('caller')
        def collect(seen):
            seen.add('stranger')
    """
    brief = await brief_of_adding_the_mark(engine, project, api, files)
    assert "## app.py (uses Router.add)" in brief
    assert "stranger" not in brief


async def test_a_new_method_brings_the_heading_of_its_class_and_not_the_other_methods(engine, project, api):
    methods = "".join(f"    def old_{number}(self):\n        return {number}\n\n" for number in range(20))
    files = f"#- cart.py\n@decorated\nclass Cart:\n{methods}«\n    def new(self):\n        return 0\n»"
    brief = await brief_of_adding_the_mark(engine, project, api, files)
    assert "   2 |class Cart:\n   ...\n" in brief
    assert brief.count("def old_") <= 1


async def test_a_file_s_callees_come_once_in_order_with_the_start_of_their_long_comments(engine, project, api):
    prose = "    Words.\n" * 30
    steps = "    step()\n" * 30
    library = f'#- lib.py\ndef one():\n    """Why.\n{prose}    """\n    return body\ndef two():\n{steps}'
    files = f"{library}#- app.py\nfrom lib import one, two\n«two(one())»\n"
    brief = await brief_of_adding_the_mark(engine, project, api, files)
    assert '## lib.py (defines one, the start of two)\n   1 |def one():\n   2 |    """Why.\n' in brief
    assert brief.count("Words.") == 7
    assert "return body" in brief


async def brief_of(engine, project, api, before, after):
    api.script(reviewer())
    project.commit(before)
    project.write(after)
    await review(engine)
    return finders(api)[0].brief


async def test_related_code_is_chosen_by_the_changed_lines_of_source(engine, project, api):
    before = """
        #- lib.py
        def old():
            return 'used by an unchanged line'
        def new():
            return 'used by the change'
        def check_access():
            return 'used by a removed line'
        def make_sample():
            return 'used by a test'
        #- app.py
        import lib
        def run():
            lib.check_access()
            lib.old()
    """
    test = "#- tests/test_app.py\nfrom lib import make_sample\ndef test_run():\n    make_sample()\n"
    after = "#- app.py\nimport lib\ndef run():\n    lib.old()\n    lib.new()\n"
    brief = await brief_of(engine, project, api, before, after + test)
    assert re.findall("'used by (.*)'", brief) == ["the change", "a removed line"]

    project.commit()
    project.write(test + "    assert make_sample()\n")
    await review(engine)
    assert "used by a test" in finders(api)[1].brief


async def test_a_function_that_only_loses_lines_comes_with_its_callers(engine, project, api):
    caller = "#- app.py\nfrom lib import save\nsave('caller')\n"
    lib = "#- lib.py\ndef save(name):\n    assert name\n    print(name)\n"
    assert "'caller'" in await brief_of(engine, project, api, caller + lib, lib.replace("    assert name\n", ""))


async def test_the_comments_on_what_changed_and_on_what_it_calls_are_shown(engine, project, api):
    files = """
        #- store.go
        package store
        // Load returns nil for a missing key.
        func Load() *int { return nil }
        #- get.go
        package store
        // Get never panics.
        //
        // It may be called
        // from any goroutine.
        func Get() int {
            «return *Load()»
        }
    """
    brief = await brief_of_adding_the_mark(engine, project, api, files)
    assert "Load returns nil" in brief
    assert "Get never panics" in brief


PYPROJECT = '#- pyproject.toml\n[project]\nname = "shop"\n[project.scripts]\nother = "shop.x:y"\n{}\n'
MAIN = "#- src/shop/cli.py\ndef main({}):\n    return 'entry'\n"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (PYPROJECT.format('shop = "shop.cli:main"') + MAIN.format(""), MAIN.format("argv"), "shop.cli:main"),
        (
            PYPROJECT.format('shop = "shop:main"') + MAIN.format(""),
            MAIN.format("").replace("main(", "run("),
            "shop:main",
        ),
        (PYPROJECT.format('plugin = "shop.cli"') + MAIN.format(""), MAIN.format("argv"), "[project.scripts]"),
        (PYPROJECT.format("") + MAIN.format(""), PYPROJECT.format('shop = "shop.cli:main"'), "return 'entry'"),
        ('#- web/package.json\n{"bin": "./cli.js"}\n#- web/cli.js\nrun(1)\n', "#- web/cli.js\nrun(2)\n", '"./cli.js"'),
    ],
)
async def test_an_entry_point_and_its_manifest_are_shown_together(engine, project, api, before, after, expected):
    related = (await brief_of(engine, project, api, before, after)).partition("# Related code")[2]
    assert expected in related
    assert "shop.x:y" not in related


async def test_a_verifier_gets_the_cited_lines_and_other_files_changes_with_their_marks(engine, project, api):
    files = """
        #- cart.py
        from tax import rate
        def total(price):
            «return price * {operator}rate()»
        #- tax.py
        def rate():
            return {rate}
        #- limits.yml
        shop:
          «most: {most}»
        #- notes.txt
        Before the quote.
        «Totals are gross.»
    """
    project.commit(files.format(operator="", rate="1.2", most=100))
    *_, claim, limit, note = project.write(files.format(operator="1 + ", rate="20", most=5)).marks
    api.script(reviewer(claim.finding(related=[limit.claim(), note.claim()])))
    await review(engine)
    [verifier] = verifiers(api)
    assert "    -|    return 1.2\n   2+|    return 20" in verifier.brief
    assert "   1 |shop:\n    -|  most: 100\n   2+|  most: 5" in verifier.brief
    assert "   1 |Before the quote.\n   2 |Totals are gross." in verifier.brief


async def test_a_verifier_gets_what_the_quoted_line_calls_even_if_it_has_not_changed(engine, project, api):
    files = "#- lib.py\ndef send(n):\n    return 'callee'\n"
    files += "#- a.py\nfrom lib import send\ndef f():\n    n = {}\n    «send(n)»\n"
    project.commit(files.format(1))
    api.script(reviewer(project.write(files.format(None)).marks[0].finding()))
    await review(engine)
    assert "'callee'" in verifiers(api)[0].brief


async def test_a_change_that_misses_its_stated_aim_is_put_to_both_agents_as_a_fault(engine, project, api):
    files = "#- mean.py\ndef mean(values):\n{}    «return sum(values) / len(values)»\n"
    project.commit(files.format(""))
    project.commit(files.format("    if values is None:\n        return 0\n"), "Fix the crash on an empty list")
    api.script(reviewer(project.marks[-1].finding(title="An empty list still crashes")))
    report = await review(engine, scope="commit")
    assert [finding.verified for finding in report.findings] == [True]
    assert all("Fix the crash on an empty list" in request.brief for request in api.requests)
    assert "fails to do what its author says" in finders(api)[0].system
    assert "fails its own stated aim is at fault" in verifiers(api)[0].system
