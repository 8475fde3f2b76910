"""A newcomer's questions with no key: the overview, the commands, and why a line changed."""

import subprocess

import pytest

from sidecar import Engine, Request
from tests.support.api import submit
from tests.support.cli import run

SHOP = """
    #- README.md
    # Shop

    [![build](https://example.invalid/b.svg)](https://example.invalid/)

    Shop sells [tea](https://example.invalid/tea) to people who are far from a kettle.

    ## Testing

    ```sh
    $ pip install pytest
    $ make test  # all of them
    ```
    #- Makefile
    test:
    \tpytest
    #- pyproject.toml
    [project]
    keywords = ["django"]
    dependencies = ["Flask>=3", "flask-login"]
    #- web/package.json
    {
      "scripts": {
        "dev": "vite"
      }
    }
    #- web/yarn.lock
    #- shop/app.py
    from flask import Flask
    app = Flask(__name__)
    @app.get("/teas")
    def list_teas():
        return []
    def run_tests(): ...
    #- tests/test_app.py
    def test_nothing(): ...
"""


@pytest.fixture(autouse=True)
def shop(project):
    project.commit(SHOP)


async def explore(engine, task, **fields):
    return await engine.run(Request(agent="explore", task=task, no_model=True, **fields))


def places(report):
    return [f"{place.path}:{place.start_line}" for place in report.references]


def test_the_overview_gives_each_fact_with_its_source(project):
    summary = run("overview", "--root", project.root, "--format", "json").json["summary"]
    for fact in (
        "Shop sells tea to people who are far from a kettle. (`README.md:5`)",
        "- Flask (`pyproject.toml:3`)\n",
        "`shop/`: 1 source file",
        "`GET /teas`: `shop/app.py:4`",
        "To run the tests: `make test` (`README.md:11`)",
        "To run it: `cd web && yarn run dev`, which runs `vite` (`web/package.json:3`)",
    ):
        assert fact in summary


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("give me an overview", "README.md:5"),
        ("I'm new here. What does this project do?", "README.md:5"),
        ("how do I run the tests?", "README.md:11"),
        ("What's the command to start the dev server?", "web/package.json:3"),
        ("How do I run this locally?", "web/package.json:3"),
        ("What are the main parts of this app?", "README.md:5"),
        ("what's the command for the test suite?", "README.md:11"),
        ("How is the code organised?", "README.md:5"),
        ("who calls run_tests?", None),
        ("how does list_teas build the list?", "shop/app.py:4"),
    ],
)
async def test_a_question_is_told_from_one_that_only_shares_its_words(engine, question, first):
    assert next(iter(places(await explore(engine, question))), None) == first


async def test_a_command_that_nothing_gives_is_not_guessed(engine):
    assert "It is not clear how to lint it" in (await explore(engine, "how do I run the linter?")).summary


async def test_a_model_is_told_the_same_facts(engine, api):
    api.script(submit())
    await engine.run(Request(agent="explore", task="how do I run the tests?"))
    assert "`make test` (`README.md:11`)" in api.requests[0].brief


@pytest.mark.parametrize(
    ("question", "in_view"),
    [
        ("why was app.py:6 changed?", {}),
        ("Who last touched line 6 of shop/app.py?", {}),
        ("when was `list_teas` changed?", {}),
        ("why was this changed?", {"paths": ("shop/app.py",), "lines": (6, 6)}),
    ],
)
async def test_a_line_leads_to_its_commit_through_later_edits(project, engine, question, in_view):
    app = project.root / "shop/app.py"
    app.write_text(app.read_text().replace("return []", "return ['green']"))
    project.git("commit", "-qam", 'Offer green tea\n\nCustomers asked. DB_PASSWORD = "Zq8v!T3m#K9x"')
    commit = project.git("rev-parse", "HEAD")[:10]
    app.write_text("# Not committed.\n" + app.read_text())
    summary = (await explore(engine, question, **in_view)).summary
    assert f"was last changed in commit `{commit}`" in summary and "> Customers asked." in summary
    assert "Zq8v" not in summary


async def test_a_line_with_no_history_says_why(project, engine, tmp_path):
    project.commit("#- other.py\n")
    subprocess.run(["git", "clone", "-q", "--depth=1", project.root.as_uri(), tmp_path / "cut"], check=True)
    async with Engine(tmp_path / "cut") as shallow:
        assert "history stops at" in (await explore(shallow, "why was app.py:5 changed?")).summary
    project.write("#- new.py\nx = 1\n")
    assert "is not committed yet" in (await explore(engine, "why was new.py:1 added?")).summary
    assert "has no line 300" in (await explore(engine, "why was app.py:300 changed?")).summary


async def test_a_catch_all_does_not_hide_that_a_path_lacks_the_method(project, engine):
    project.write("""
        #- shop/pages.py
        from shop.app import app
        @app.post("/<path:rest>")
        def anything(rest): ...
    """)
    report = await explore(engine, "what handles POST /teas?")
    assert "`/teas` has no POST of its own" in report.summary and "shop/pages.py:3" in report.summary
    assert places(report)[0] == "shop/app.py:4"


async def test_a_variable_that_a_helper_reads_is_not_left_out(project, engine):
    project.write("""
        #- shop/flags.py
        import os
        def flag(name): return os.environ.get(name)
        FAST = os.environ["TEA_FAST"]
        SLOW = not flag("TEA_FAST")
    """)
    assert places(await explore(engine, "what reads TEA_FAST?")) == ["shop/flags.py:3", "shop/flags.py:4"]


async def test_a_name_that_the_code_uses_is_not_said_to_be_absent(project, engine):
    project.write("#- shop/billing.py\ndef end_of(user):\n    return user.period_end\n")
    assert "It is not clear where `period_end` is defined" in (await explore(engine, "who uses period_end?")).summary


async def test_the_heading_of_a_chain_names_the_ends_that_it_has(project, engine):
    project.write("""
        #- a.py
        class Agent:
            def locate(self): ...
        #- b.py
        class Quotes:
            def locate(self): ...
        class Grounds:
            def idle(self): ...
            def check(self):
                Quotes().locate()
    """)
    summary = (await explore(engine, "How does Grounds reach locate?")).summary
    assert "The shortest chain of calls from `Grounds.check` to `Quotes.locate`:" in summary


async def test_the_overview_has_a_tagline_and_no_command_whose_name_is_computed(project, engine):
    project.write("""
        #- README.md
        # Shop
        ### A small shop for green tea.
        ## Installing
        Shop is a Python program that needs nothing else.
        #- shop/app.py
        import click
        def command_for(verb):
            @click.command(verb)
            def run(): ...
        @click.command()
        def brew(): ...
    """)
    summary = (await explore(engine, "give me an overview")).summary
    assert "A small shop for green tea." in summary and "`command brew`" in summary and "${" not in summary


async def test_a_variable_is_read_where_the_constant_with_its_name_is_used(project, engine):
    project.write("""
        #- Dockerfile
        CMD serve $TEA_PORT
        #- shop/flags.py
        PORT_KEY = "TEA_PORT"
        port = read(PORT_KEY)
    """)
    report = await explore(engine, "I see TEA_PORT in the Dockerfile, what is it for?")
    assert places(report)[:2] == ["shop/flags.py:2", "Dockerfile:1"] and "not certain" in report.summary


async def test_an_inherited_member_goes_before_a_namesake_in_a_folder_of_the_types_name(project, engine):
    project.write("""
        #- shop/models.py
        class Dated:
            def made_on(self): ...
        class Note(Dated): ...
        #- shop/note/views.py
        class NoteView:
            def made_on(self): ...
    """)
    assert "for `Dated.made_on`" in (await explore(engine, "who uses a note's made_on?")).summary


async def test_uses_in_a_template_come_before_those_in_tests(project, engine):
    project.write("""
        #- shop/tea.py
        class Tea:
            def steep_time(self): ...
        #- shop/templates/tea.html
        {{ tea.steep_time }}
        #- tests/test_tea.py
        from shop.tea import Tea
        def test_tea(): Tea().steep_time()
    """)
    report = await explore(engine, "Where is a tea's steep_time used?")
    assert places(report) == ["shop/templates/tea.html:1", "tests/test_tea.py:2"]
    assert report.summary.index("tea.html") < report.summary.index("test_tea.py")
