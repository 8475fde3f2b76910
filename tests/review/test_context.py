"""The code that comes with a change: what it means is shown, and a namesake is not."""

import pytest

from tests.support.api import reviewer
from tests.support.review import finders, review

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


async def test_a_file_s_callees_come_once_in_order_without_their_long_comments(engine, project, api):
    prose = "    Words.\n" * 30
    steps = "    step()\n" * 30
    library = f'#- lib.py\ndef one():\n    """Why.\n{prose}    """\n    return body\ndef two():\n{steps}'
    files = f"{library}#- app.py\nfrom lib import one, two\n«two(one())»\n"
    brief = await brief_of_adding_the_mark(engine, project, api, files)
    assert '## lib.py (defines one, the start of two)\n   1 |def one():\n   2 |    """Why.\n   ...\n' in brief
    assert "return body" in brief
