"""The graph's questions, as the Python API, the agents' tool and an explore with no key put them."""

import pytest

from sidecar import Request
from sidecar.errors import UsageError
from tests.support.api import submit

SHOP = """
    #- shop/store.py
    from abc import ABC, abstractmethod
    class Store(ABC):
        @abstractmethod
        def save(self, order): ...
    class Disk(Store):
        retries = 3
        def __init__(self):
            self.folder = "."
        def save(self, order):
            return write_order_file(self.folder)
        def move(self, folder):
            self.folder = folder
    class Cloud(Disk): ...
    def write_order_file(folder): ...
    #- shop/app.py
    from shop.store import Store
    def submit_order(store: Store, order):
        store.save(order)
    def main(store):
        submit_order(store, 1)
    #- shop/cron.py
    from shop.app import submit_order
    def main(anything):
        submit_order(anything, 2)
        anything.save(2)
    #- tests/test_app.py
    from shop.app import main
    def test_main():
        main(None)
    def test_other(): ...
"""


def places(references):
    return [f"{one.path}:{one.start_line}" for one in references]


@pytest.fixture
def shop(project):
    project.commit(SHOP)
    return project


async def explore(engine, question):
    return await engine.run(Request(agent="explore", task=question, no_model=True))


async def test_callers_with_one_name_are_both_given(shop, engine):
    answer = await engine.graph("callers", "submit_order")
    assert [(one.path, one.within) for one in answer.references] == [("shop/app.py", "main"), ("shop/cron.py", "main")]


async def test_callers_follow_overrides_and_resolved_ones_come_first(shop, engine):
    answer = await engine.graph("callers", "Disk.save")
    found = [(one.path, one.certainty, one.through) for one in answer.references]
    assert found == [("shop/app.py", "resolved", "Store.save"), ("shop/cron.py", "name", None)]


async def test_a_name_of_several_definitions_answers_for_each(shop, engine):
    answer = await engine.graph("callees", "main", limit=1)
    assert (places(answer.symbols), len(answer.references)) == (["shop/app.py:4", "shop/cron.py:2"], 1)
    assert answer.total > 1
    assert places((await engine.graph("callers", "shop/app.py:4")).references) == ["tests/test_app.py:3"]


async def test_go_types_implement_an_interface_by_their_methods(project, engine):
    project.write("""
        #- a.go
        package a
        type Store interface { Get(id int) error }
        type Disk struct{}
        func (d *Disk) Get(id int) error { return nil }
        type Cached struct{ *Disk }
        type Other struct{}
        func (o Other) Get() {}
    """)
    assert [one.within for one in (await engine.graph("implementations", "Store")).references] == ["Disk", "Cached"]


async def test_the_impact_of_a_change_reaches_its_tests(shop, engine):
    assert (await engine.graph("impact")).notes == ("Nothing has changed.",)
    shop.write_bytes("shop/store.py", shop.read("shop/store.py").replace("def write_order_file", "def write").encode())
    answer = await engine.graph("impact")
    assert [one.within for one in answer.references if one.test] == ["test_main"]
    assert "removed function write_order_file" in [symbol.note for symbol in answer.symbols]


@pytest.mark.parametrize(
    ("symbol", "words"),
    [
        ("nowhere", "has no definition of nowhere"),
        ("shop/app.py:3", "Nothing is defined at"),
        ("shop/app.py:99", "has 5 lines"),
        ("../outside.py:1", "outside"),
        (" ", "between 1 and"),
    ],
)
async def test_a_symbol_that_names_nothing(shop, engine, symbol, words):
    with pytest.raises(UsageError, match=words):
        await engine.graph("references", symbol)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who calls submit_order?", ["shop/app.py:5", "shop/cron.py:3"]),
        ("where is the `submit_order()` function called", ["shop/app.py:5", "shop/cron.py:3"]),
        ("What implements the Store interface?", ["shop/store.py:5", "shop/store.py:13"]),
        ("which classes extend Disk", ["shop/store.py:13"]),
        ("Where is Disk.folder set?", ["shop/store.py:8", "shop/store.py:12"]),
        ("where is self.folder set?", ["shop/store.py:8", "shop/store.py:12"]),
        ("what does `this->save` call?", ["shop/store.py:10"]),
        ("where is the retries field of Disk assigned", ["shop/store.py:6"]),
        ("What does Disk.save call?", ["shop/store.py:10"]),
        ("Which tests cover write_order_file?", ["tests/test_app.py:3"]),
    ],
)
async def test_explore_answers_what_was_asked(shop, engine, question, expected):
    report = await explore(engine, question)
    assert places(report.references) == expected
    assert all(f"`{place}`" in report.summary for place in expected)


async def test_explore_gives_a_chain_of_calls_in_order(shop, engine):
    summary = (await explore(engine, "How does app.main reach write_order_file?")).summary
    assert summary.splitlines()[-4:] == [
        "1. `main` at `shop/app.py:4`",
        "2. `submit_order` at `shop/app.py:2` is called at `shop/app.py:5`",
        "3. `Disk.save` at `shop/store.py:9` overrides `Store.save`, which is called at `shop/app.py:3`",
        "4. `write_order_file` at `shop/store.py:14` is called at `shop/store.py:10`",
    ]


@pytest.mark.parametrize("question", ["How is an order written to a file?", "How does an order reach a file?"])
async def test_search_hits_are_not_joined_into_a_chain(shop, engine, api, question):
    summary = (await explore(engine, question)).summary
    assert "These are search hits" in summary
    assert "is called at" not in summary
    api.script(lambda _: submit())
    await engine.run(Request(agent="explore", task=question))
    assert "code_graph>" not in str(api.requests[0].body["messages"])


async def test_a_chain_passes_only_through_code_that_is_called(project, engine):
    project.write("""
        #- app.py
        def erase(): ...
        class Store:
            def wipe(self):
                erase()
        def build():
            def later():
                erase()
            return Store()
        def reset():
            build().wipe()
    """)
    assert "No chain of resolved calls" in (await explore(engine, "How does build reach erase?")).summary
    assert "2. `Store.wipe`" in (await explore(engine, "How does reset reach erase?")).summary


async def test_a_call_on_a_receiver_of_unknown_type_is_not_stated_as_fact(project, engine):
    project.write("""
        #- cache.py
        class Cache:
            def evict(self): ...
        #- app.py
        def tidy(pool):
            pool.evict()
    """)
    assert "No chain of resolved calls" in (await explore(engine, "How does tidy reach Cache.evict?")).summary
    assert "Used by" not in (await explore(engine, "cache eviction")).summary
    callers = (await explore(engine, "Who calls evict?")).summary
    assert "Found no call site for `Cache.evict` (`cache.py:2`) for certain, and 1 line by name only." in callers


async def test_a_long_list_is_whole_in_the_references_and_says_what_was_cut(project, engine):
    calls = "from lib import f\n" + "f()\n" * 70
    project.write(f"#- lib.py\ndef f(): ...\n#- a_test.py\n{calls}#- z.py\n{calls}")
    report = await explore(engine, "who calls f")
    assert [one.path for one in report.references] == ["z.py"] * 70 + ["a_test.py"] * 70
    assert "90 more are not listed here. The report's references hold them all." in report.summary
    first = await engine.call_tool("find_references", {"name": "f", "question": "callers"})
    last = await engine.call_tool("find_references", {"name": "f", "question": "callers", "offset": 120})
    assert first.endswith("[Cut: 80 more. Pass offset=60 for the next.]")
    assert last.count("f()") == 20


@pytest.mark.parametrize("name", ["send_order", "Nowhere", "nowhere"])
@pytest.mark.parametrize("question", ["who calls {}", "What implements {}?"])
async def test_a_question_about_an_unknown_name_says_so(shop, engine, question, name):
    assert f"defines nothing named `{name}`." in (await explore(engine, question.format(name))).summary


@pytest.mark.parametrize("symbol", ["(*Cart).Add", "(Cart).Add", "Cart.Add()"])
async def test_a_method_may_be_named_as_go_writes_it(project, engine, symbol):
    project.write("#- a.go\npackage a\ntype Cart struct{}\nfunc (c *Cart) Add() {}\nfunc f(c Cart) { c.Add() }")
    assert [one.start_line for one in (await engine.graph("callers", symbol)).references] == [4]


@pytest.mark.parametrize("symbol", ["Cart.addItem", "Cart.prototype.addItem"])
async def test_a_method_on_a_prototype_may_be_named_with_its_owner(project, engine, symbol):
    project.write("""
        #- a.js
        Cart.prototype.addItem = function () {}
        List.prototype.addItem = function () {}
        function fill(cart) { cart.addItem() }
    """)
    answer = await engine.graph("callers", symbol)
    assert [found.start_line for found in (*answer.symbols, *answer.references)] == [1, 3]


async def test_grep_shows_lines_around_its_matches(project, engine):
    project.write("#- a.txt\n" + "".join(f"line {n}\n" for n in range(1, 10)))
    found = await engine.call_tool("grep_search", {"pattern": "[129]", "context": 1})
    assert found == "a.txt\n1:\tline 1\n2:\tline 2\n3\tline 3\n--\n8\tline 8\n9:\tline 9"


async def test_a_review_names_the_files_that_no_check_covers(shop, engine):
    shop.write("#- a.lua\nprint(1)\n#- b.go\npackage b\n#- shop/cron.py\ndef main(:\n")
    report = await engine.run(Request(agent="review", no_model=True))
    reasons = {one.path: one.reason for one in report.unchecked}
    assert reasons == {"a.lua": "only its syntax was checked", "shop/cron.py": "it has a syntax error"}
    assert "did not cover a.lua (only its syntax was checked), shop/cron.py (it has a syntax error)" in report.summary
    assert report.status == "completed"


async def test_a_file_that_stops_parsing_keeps_its_findings(shop, engine):
    shop.write_bytes("shop/app.py", shop.read("shop/app.py").replace("submit_order", "send").encode())
    [before] = (await engine.run(Request(agent="review", no_model=True))).findings
    shop.write_bytes("shop/cron.py", b"x = (\n" + shop.read("shop/cron.py").encode())
    [syntax_error] = (await engine.run(Request(agent="review", no_model=True))).findings
    [after] = set(engine.board.current("shop/cron.py", shop.read("shop/cron.py"))) - {syntax_error}
    assert (after.id, after.start_line) == (before.id, before.start_line + 1)


async def test_a_wrapped_function_belongs_to_its_variable(project, engine):
    project.write("""
        #- auth.js
        function sign() {}
        const issue = wrap(() => sign())
        const login = wrap(async (request) => {
          return request.users.map(() => issue())
        })
        onStart(() => sign())
        const { logout } = make(() => sign())
    """)
    callers = (await engine.graph("callers", "sign")).references
    assert [(call.start_line, call.within) for call in callers] == [(2, "issue"), (6, ""), (7, "")]
    chain = await explore(engine, "How does login reach sign?")
    assert [step.name for step in chain.flow] == ["login", "issue", "sign"]


@pytest.mark.parametrize("owner", ["Cart.prototype", "schema.methods", "api"])
async def test_a_function_that_is_assigned_to_a_member_has_callers(project, engine, owner):
    project.write(f"""
        #- cart.js
        function Cart() {{}}
        const api = {{}}
        function check() {{}}
        {owner}.addItem = function (item) {{ check() }}
        #- app.js
        function buy(cart) {{ cart.addItem(1) }}
    """)
    answer = await engine.graph("callers", "addItem")
    assert places(answer.symbols) == ["cart.js:4"]
    assert [(call.within, call.certainty) for call in answer.references] == [("buy", "name")]
    assert [call.within for call in (await engine.graph("callers", "check")).references] == ["addItem"]


@pytest.mark.parametrize(("owner", "call"), [("window", "boot()"), ("Array.prototype", "[1].boot()")])
async def test_a_function_added_to_a_built_in_is_not_said_to_have_no_callers(project, engine, owner, call):
    project.write(f"#- app.js\n{owner}.boot = function () {{}};\n{call}\n")
    with pytest.raises(UsageError, match="The graph has no definition of boot"):
        await engine.graph("callers", "boot")


@pytest.mark.parametrize("place", ["my app/old cart.py:1", "line 1 of `my app/old cart.py`", "my app/old cart.py"])
async def test_the_history_of_a_file_whose_path_has_spaces(project, engine, place):
    project.write_bytes("my app/old cart.py", b"total = 1\n")
    project.commit("#- cart.py\ntotal = 2\n")
    answer = await explore(engine, f"Why was {place} changed?")
    assert places(answer.references) == ["my app/old cart.py:1"]


@pytest.mark.parametrize("target", ["api.visit", "const visit", "exports.visit"])
async def test_the_own_name_of_a_function_expression_hides_another(project, engine, target):
    project.write(f"#- app.js\nfunction walk() {{}}\n{target} = function walk() {{ walk() }}\nwalk()\n")
    assert places((await engine.graph("callers", "app.js:1")).references) == ["app.js:3"]
