"""The fixes for a rename. In each case `⟦old|new⟧` is the rename, and `⟨old|new⟩` is what the fixes must change."""

import asyncio
import re
import sys
import threading

import pytest

from sidecar.errors import SidecarError
from sidecar.grounding.ground import finding_at
from sidecar.index import Index
from sidecar.review.checks import run_checks
from sidecar.workspace.edits import apply_edits, edits_for_fixes
from tests.support.checks import check, checked
from tests.support.files import Project
from tests.support.review import review

CASES = {
    "python": """
        #- lib.py
        def ⟦format_price|fmt⟧(price):
            return str(price)
        class Cart:
            def ⟦add|put⟧(self, item):
                return item
        #- dotted.py
        import lib
        print("é😀", lib.⟨format_price|fmt⟩(1), lib.Cart().⟨add|put⟩(2), lib.⟨format_price|fmt⟩(3))
        #- imported.py
        from lib import Cart, ⟨format_price|fmt⟩
        def show(other):
            return ⟨format_price|fmt⟩(other.format_price) + ⟨format_price|fmt⟩(Cart().⟨add|put⟩(1))
        def shadow(format_price):
            return format_price
        #- clashing.py
        from lib import ⟨format_price|fmt as format_price⟩
        fmt = format_price(1)
        #- twins.py
        from lib import ⟨format_price|fmt as format_price⟩
        def show():
            return format_price(1)
        def shadow(format_price):
            return format_price(1)
        #- package/__init__.py
        from lib import ⟨format_price|fmt as format_price⟩
    """,
    "python: a body that spells its own name": """
        #- lib.py
        class ⟦Genre|Category⟧:
            error = "Genre already exists"
            def copy(self):
                return ⟨Genre|Category⟩()
        #- app.py
        from lib import ⟨Genre|Category⟩
        ⟨Genre|Category⟩()
    """,
    "typescript": """
        #- lib.ts
        export function ⟦total|sum⟧(prices: number[]) { return prices.length }
        #- app.ts
        import { ⟨total|sum⟩ } from "./lib"
        ⟨total|sum⟩([])
        #- shorthand.ts
        import { ⟨total|sum as total⟩ } from "./lib"
        export const all = { total }
        #- index.ts
        export { ⟨total|sum as total⟩ } from "./lib"
    """,
    "go": """
        #- a.go
        package shop
        func ⟦total|sum⟧(prices []int) int { return len(prices) }
        type ⟦key|contextKey⟧ struct {
            name string
        }
        func (k *⟨key|contextKey⟩) String() string { return k.name }
        var user = &⟨key|contextKey⟩{"user"}
        #- b.go
        package shop
        func run() int { return ⟨total|sum⟩(nil) }
    """,
    "rust": """
        #- src/lib.rs
        mod app;
        pub fn ⟦total|sum⟧(count: u8) -> u8 { count }
        #- src/app.rs
        use crate::⟨total|sum⟩;
        fn run() -> u8 { ⟨total|sum⟩(1) }
    """,
    "csharp": """
        #- German.cs
        namespace Shop;
        class ⟦German|Deutsch⟧ {
          public const string Culture = "de";
          public static string Word(string key) => key;
        }
        #- App.cs
        namespace Shop;
        class App {
          string Run(string culture) => culture switch { ⟨German|Deutsch⟩.Culture => ⟨German|Deutsch⟩.Word("a") };
        }
    """,
    "java": """
        #- Cart.java
        class Cart {
          int ⟦total|sum⟧(int tax) { return tax; }
        }
        #- App.java
        class App { int run(Cart cart) { return cart.⟨total|sum⟩(1); } }
    """,
}


def version(case, is_renamed, is_fixed):
    renamed = re.sub(r"⟦(.*?)\|(.*?)⟧", lambda both: both[1 + is_renamed], case)
    return re.sub(r"⟨(.*?)\|(.*?)⟩", lambda both: both[1 + is_fixed], renamed)


def texts(project):
    snapshot = project.snapshot()
    return {path: snapshot.read(path) for path in snapshot.paths}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_fixes_finish_the_rename(project, tmp_path_factory, case):
    findings = checked(project, version(case, False, False), version(case, True, False)).findings
    assert [finding.message for finding in findings if not finding.fix] == []
    apply_edits(project.root, edits_for_fixes(findings, project.snapshot()))
    assert texts(project) == texts(Project(tmp_path_factory.mktemp("fixed")).write(version(case, True, True)))


def test_no_fix_where_the_new_name_takes_other_parameters(project):
    before = "#- lib.py\ndef total(prices): ...\n#- app.py\nimport lib\nlib.total([])\n"
    [finding] = checked(project, before, "#- lib.py\ndef totals(prices, tax): ...\n").findings
    assert "renamed to `totals`" in finding.message and not finding.fix


@pytest.mark.parametrize(
    "use", ["from lib import total, tax", "from lib import tax, total", "lib.total(lib.tax(1, 2))"]
)
def test_no_fix_for_a_line_that_would_stay_broken(project, use):
    before = f"#- lib.py\ndef total(prices): ...\ndef tax(price, rate): ...\n#- app.py\nimport lib\n{use}\n"
    [finding] = checked(project, before, "#- lib.py\ndef totals(prices): ...\n").findings
    assert "`tax` was removed" in finding.message and not finding.fix


def test_no_fix_that_would_bypass_an_override(project):
    base = "#- lib.py\nclass Store:\n    def fetch(self): ...\n"
    users = "#- app.py\nfrom lib import Store\nclass Cached(Store):\n    def fetch(self): ...\nStore().fetch()\n"
    override, call = checked(project, base + users, base.replace("fetch", "load")).findings
    assert "first rename `Cached.fetch`" in call.message and not call.fix
    assert override.title == "`fetch` no longer overrides anything"


@pytest.mark.parametrize(
    ("base", "heir"),
    [
        (
            "#- lib.py\nclass Store:\n    def fetch(self): ...\n",
            "#- app.py\nfrom lib import Store\nclass Cached(Store):\n    def «fetch»(self): ...\n"
            "class Logged(Cached):\n    def «fetch»(self): ...\n",
        ),
        (
            "#- lib.js\nexport class Store { fetch() {} }\n",
            '#- app.js\nimport { Store } from "./lib.js"\nclass Cached extends Store { «fetch»() {} }\n',
        ),
        (
            "#- Store.java\nclass Store { void fetch() {} }\n",
            "#- C.java\nclass C extends Store { void «fetch»() {} }\n",
        ),
        (
            "#- store.rb\nclass Store\n  def fetch\n  end\nend\n",
            "#- c.rb\nclass C < Store\n  def «fetch»\n  end\nend\n",
        ),
        (
            "#- Store.php\n<?php\nclass Store { function fetch() {} }\n",
            "#- C.php\n<?php\nclass C extends Store { function «fetch»() {} }\n",
        ),
    ],
    ids=["python", "javascript", "java", "ruby", "php"],
)
def test_an_override_that_is_left_behind_gets_a_warning(project, base, heir):
    findings = check(project, base + heir, base.replace("fetch", "load"), severity="warning")
    assert "`Store.fetch` seems to be `load` now" in findings[0].message


@pytest.mark.parametrize(
    ("library", "members"), [("dict", ""), ("", "    def load(self): ...\n")], ids=["a library's", "has both"]
)
def test_a_method_that_still_serves_is_not_left_behind(project, library, members):
    base = f"#- lib.py\nclass Store({library}):\n    def get(self): ...\n"
    heir = f"#- app.py\nfrom lib import Store\nclass Cached(Store):\n    def get(self): ...\n{members}"
    check(project, base + heir, base.replace("get", "load"))


def test_a_shorthand_keeps_its_key_when_its_value_is_renamed(project):
    library = "#- lib.js\nexport function oldName() {}\n"
    users = '#- app.js\nimport { «oldName» } from "./lib.js"\nexport const api = { oldName }\napi.oldName()\n'
    check(project, library + users, library.replace("oldName", "newName"))


def broken_calls(project, count):
    """Old and new calls, at the top and in functions, of a function that was renamed and of one that never was."""
    old = "".join(f"lib.total({n})\ndef f{n}():\n    total({n})\n" for n in range(count))
    project.commit(f"#- lib.py\ndef total(price): ...\n#- app.py\nimport lib\nfrom lib import *\n{old}")
    new = "".join(f"missing{n}()\nlib.totals(1, {n})\n" for n in range(count))
    project.write(f"#- lib.py\ndef totals(price): ...\n#- new.py\nimport lib\n{new}")


def steps_of_checks(folder, count):
    """Every call that the checks make, of Python or C. Unlike a time, their number is the same on any machine."""
    project, steps = Project(folder / "project"), 0
    broken_calls(project, count)
    new, index = project.snapshot(), Index(project.root, folder / "cache")
    old = new.with_texts({"lib.py": "def total(price): ...\n", "new.py": None})

    def step(*_):
        nonlocal steps
        steps += 1

    sys.setprofile(step)
    try:
        findings = run_checks(old, new, {"lib.py": "lib.py", "new.py": None}, index).findings
    finally:
        sys.setprofile(None)
        index.close()
    assert len(findings) == 4 * count
    return steps


def test_many_broken_calls_take_work_in_proportion(tmp_path):
    steps_of_checks(tmp_path / "imports", 1)
    assert steps_of_checks(tmp_path / "many", 160) < 4.2 * steps_of_checks(tmp_path / "few", 40)


async def test_cancelling_a_review_stops_its_checks(engine, project, monkeypatch):
    broken_calls(project, 50)
    begun, cancelled, ended = threading.Event(), threading.Event(), threading.Event()
    made, outcomes = [], []

    def slowly(*arguments, **fields):
        begun.set()
        cancelled.wait(60)
        made.append(finding_at(*arguments, **fields))
        return made[-1]

    def watched(*arguments):
        try:
            return run_checks(*arguments)
        except SidecarError as error:
            outcomes.append(str(error))
            raise
        finally:
            ended.set()

    monkeypatch.setattr("sidecar.review.checks.uses.finding_at", slowly)
    monkeypatch.setattr("sidecar.review.checks.step.run_checks", watched)
    running = asyncio.create_task(review(engine, no_model=True))
    assert await asyncio.to_thread(begun.wait, 60)
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)
    cancelled.set()
    assert await asyncio.to_thread(ended.wait, 60)
    assert (len(made), outcomes) == (1, ["The checks were cancelled."])
