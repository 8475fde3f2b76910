"""What a failing test says about a change, with real runs of Python's runners."""

import socket
from contextlib import closing

import pytest

from sidecar.findings.board import Board
from sidecar.folders import state_folder
from sidecar.review.running.regressions.failures import Trial, judge
from sidecar.review.running.regressions.runs import SuiteResult
from sidecar.runner.suites import Case
from sidecar.store import Store
from tests.support.review import finders, review
from tests.support.toolchains import install

SHOP = """
    #- pytest.ini
    [pytest]
    addopts = --disable-plugin-autoload
    #- cart.py
    def total(prices):
        return sum(prices)


    def count(prices):
        return len(prices)


    def cheapest(prices):
        return min(prices)
    #- test_cart.py
    from cart import count, total

    def test_total():
        assert total([1, 2]) == 3

    def test_count():
        assert count([1, 2]) == 2
"""


@pytest.fixture
def shop(project, monkeypatch):
    project.commit(SHOP)
    install("python", project, monkeypatch)
    return project


def edit(project, old, new, path="cart.py"):
    assert old in project.read(path)
    project.write_bytes(path, project.read(path).replace(old, new).encode())


def commit_test(project, body):
    """Makes this the only test, and then changes the function that it calls without breaking it."""
    project.commit(f"#- test_cart.py\nfrom cart import total\n\ndef test_total():\n    total([])\n    {body}\n")
    edit(project, "sum(prices)", "sum(prices, 0)")


def standing(project):
    with closing(Store(state_folder() / "store.sqlite")) as store:
        return [finding.title for finding in Board(store, project.root).current("cart.py", project.read("cart.py"))]


async def run(engine, **fields):
    return await review(engine, run=True, no_model=True, **fields)


async def test_a_harmless_change_runs_once_and_names_what_no_test_reaches(shop, engine):
    edit(shop, "sum(prices)", "sum(prices, 0)")
    edit(shop, "min(prices)", "max(prices)")
    report = await run(engine)
    assert (report.status, report.findings) == ("completed", ())
    assert [ran.outcome for ran in report.ran] == ["passed"]
    assert "No test reaches cheapest (cart.py:9)." in report.summary


async def test_each_failure_stands_at_the_edit_that_caused_it(shop, engine):
    edit(shop, "sum(prices)", "sum(prices[1:])")
    edit(shop, "len(prices)", "len(prices) - 1")
    edit(shop, "min(prices)", "min(prices, default=0)")
    report = await run(engine)
    assert {finding.title: finding.quote for finding in report.findings} == {
        "Breaks test_total": "return sum(prices[1:])",
        "Breaks test_count": "return len(prices) - 1",
    }
    assert all("goes away when this edit is undone" in finding.message for finding in report.findings)


async def test_an_edit_is_undone_in_the_true_text_and_no_secret_is_shown(shop, engine):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    edit(shop, "def total(prices):\n", f'TOKEN = "{token}"\n\n\ndef total(prices):\n    assert TOKEN[5] == "1"\n')
    shop.commit()
    edit(shop, "sum(prices)", "int(TOKEN)")
    edit(shop, "min(prices)", "min(prices, default=0)")
    report = await run(engine)
    [finding] = report.findings
    assert "goes away when this edit is undone" in finding.message
    assert token not in report.model_dump_json()


async def test_a_file_that_no_longer_loads_is_a_finding(shop, engine):
    edit(shop, "def total(", "LIMIT = 1 / 0\ndef total(")
    [finding] = (await run(engine)).findings
    assert (finding.title, finding.quote) == ("Keeps test_cart.py from running", "LIMIT = 1 / 0")
    assert "ZeroDivisionError" in finding.message


async def test_a_new_test_that_fails_is_a_finding(shop, engine):
    shop.write("#- test_more.py\nfrom cart import cheapest\n\ndef test_none():\n    assert cheapest([1]) == 0\n")
    [finding] = (await run(engine)).findings
    assert (finding.title, finding.path, finding.start_line) == ("The new test test_none fails", "test_more.py", 4)


async def test_a_new_test_is_not_blamed_where_no_test_can_pass(shop, engine):
    edit(shop, "def total(", "KEY = __import__('os').environ['SHOP_KEY']\ndef total(")
    shop.commit()
    shop.write("#- test_more.py\nfrom cart import cheapest\n\ndef test_one():\n    assert cheapest([1]) == 1\n")
    report = await run(engine)
    assert (report.status, report.findings) == ("partial", ())
    assert "no test passes on the base either" in report.summary
    assert "Ran pytest" not in report.summary


async def test_a_file_with_no_test_in_it_is_no_pass(project, engine, monkeypatch):
    project.commit("#- package.json\n{}\n")
    install("node", project, monkeypatch)
    project.write('#- cart.test.mjs\nimport "node:test";\n')
    report = await run(engine)
    assert (report.status, "no test was collected" in report.summary) == ("partial", True)


async def test_tests_of_an_unknown_runner_are_pointed_out(project, engine):
    project.commit("#- package.json\n{}\n#- cart.js\nlet a;\n#- test/cart.js\nit('adds', () => {});\n")
    project.write("#- cart.js\nlet b;\n")
    assert "no known test runner" in (await run(engine)).summary


def test_an_old_panic_hides_the_tests_after_it():
    panic = Case("cart_test.go", "TestOld", "failed", "panic: runtime error [recovered]")
    trial = Trial(
        [panic.path], {}, "", [panic.path], True, lambda _: SuiteResult([panic]), lambda _: SuiteResult([panic])
    )
    assert list(judge([panic], trial).unjudged.values()) == [[panic]]


async def test_a_changed_fixture_runs_the_tests(shop, engine):
    shop.write("#- price.json\n3\n")
    commit_test(shop, "assert open('price.json').read() == '3\\n'")
    shop.commit()
    shop.write("#- price.json\n4\n")
    [finding] = (await run(engine)).findings
    assert (finding.title, finding.path) == ("Breaks test_total", "price.json")


async def test_a_flaky_test_is_no_finding(shop, engine):
    mark = "__import__('pathlib').Path(__import__('os').environ['XDG_CACHE_HOME'], 'has run')"
    commit_test(shop, f"mark = {mark}; has_run = mark.exists(); mark.touch(); assert has_run")
    report = await run(engine)
    assert not report.findings
    assert "may be flaky: test_total (test_cart.py)" in report.summary


async def test_the_base_is_run_once(shop, engine):
    edit(shop, "== 2", "== 5", "test_cart.py")
    shop.commit()
    edit(shop, "sum(prices)", "sum(prices, 0)")
    first, second = await run(engine), await run(engine)
    assert [[ran.version for ran in report.ran] for report in (first, second)] == [["change", "base"], ["change"]]
    assert "1 test failed before the change too: test_count" in second.summary


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("import pytest; pytest.skip('There is no database.')", "every test was skipped"),
        ("import os; os._exit(0)", "no test was collected"),
        ("raise OSError(101, 'Network is unreachable')", "the sandbox has no network"),
        ("import os; os.environ['DATABASE_URL']", "the sandbox has none of your environment variables"),
        ("raise ValueError", "its tests fail with and without the change"),
        ("pass\nimport a_package_that_is_missing", "the tests do not load on the base"),
    ],
)
async def test_what_could_not_run_is_no_pass(shop, engine, body, said):
    commit_test(shop, body)
    report = await run(engine)
    assert (report.status, report.findings) == ("partial", ())
    assert said in report.summary


async def test_a_test_that_needs_a_server_is_no_pass(shop, engine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        commit_test(shop, f"import socket; socket.create_connection({server.getsockname()})")
        report = await run(engine)
    assert (report.status, report.findings) == ("partial", ())
    assert "no database or other server" in report.summary


async def test_a_hang_is_no_pass(shop, engine, user_settings):
    user_settings(run={"timeoutSeconds": 2})
    edit(shop, "return sum(prices)", "__import__('time').sleep(600)")
    report = await run(engine)
    assert (report.status, [ran.outcome for ran in report.ran]) == ("partial", ["stopped"])
    assert "A test may hang" in report.summary


async def test_a_dependency_that_the_change_adds_is_no_finding(shop, engine):
    shop.write("#- requirements.txt\nprice-tables\n")
    edit(shop, "def total(", "import price_tables\ndef total(")
    report = await run(engine)
    assert (report.status, report.findings) == ("partial", ())
    assert "a dependency is not installed" in report.summary


async def test_a_finding_stays_until_its_test_passes(shop, engine):
    edit(shop, "sum(prices)", "sum(prices[1:])")
    await run(engine)
    shop.commit()
    shop.write("#- README.md\nA shop.\n")
    await run(engine)
    assert standing(shop) == ["Breaks test_total"]
    edit(shop, "== 3", "== 2", "test_cart.py")
    await run(engine)
    assert not standing(shop)


async def test_the_reviewer_is_told(shop, api, engine):
    edit(shop, "sum(prices)", "sum(prices[1:])")
    edit(shop, "min(prices)", "max(prices)")
    await review(engine, run=True)
    brief = finders(api)[0].brief
    assert "Breaks test_total" in brief
    assert "assert 2 == 3" in brief
    assert "No test reaches cheapest" in brief


async def test_a_review_that_runs_nothing_says_that_there_are_tests(shop, engine):
    edit(shop, "sum(prices)", "sum(prices[1:])")
    report = await review(engine, no_model=True)
    assert not report.ran
    assert "Not run: the tests." in report.summary
