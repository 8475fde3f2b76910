"""Which tests a change reaches. Nothing runs here: the preview says what would."""

import pytest

from sidecar import Request

SHOP = """
    #- shop/__init__.py
    #- shop/prices.py
    RATE = 2


    def tax(price):
        return price * RATE


    def rounded(price):
        return round(price)
    #- shop/cart.py
    from shop.prices import tax


    class Cart:
        def __len__(self):
            return 1

        @property
        def total(self):
            return tax(1)
    #- shop/web.py
    from flask import Flask, render_template

    app = Flask(__name__)


    @app.route("/about")
    def about():
        return render_template("about.html")
    #- shop/templates/about.html
    <p>A shop</p>
    #- README.md
    A shop
    #- tests/test_cart.py
    from shop.cart import Cart


    def test_total():
        assert len(Cart()) and Cart().total
    #- tests/test_rounding.py
    from shop.prices import rounded


    def test_rounded():
        assert rounded(1.2) == 1
    #- tests/test_pages.py
    def test_page(client):
        assert client.get("/about")
"""
PYTEST = "python -m pytest"


async def planned(engine):
    preview = await engine.preview(Request(agent="review", run=True, no_model=True))
    return [(command.folder, command.command) for command in preview.commands]


def edit(project, path, old, new):
    assert old in project.read(path)
    project.write_bytes(path, project.read(path).replace(old, new).encode())


@pytest.mark.parametrize(
    ("path", "old", "new", "chosen"),
    [
        ("shop/prices.py", "round(price)", "int(price)", "tests/test_rounding.py"),
        ("shop/prices.py", "price * RATE", "price + RATE", "tests/test_cart.py"),
        ("shop/prices.py", "RATE = 2", "RATE = 3", "tests/test_cart.py"),
        ("shop/prices.py", "def rounded(", "def whole(", "tests/test_cart.py, tests/test_rounding.py"),
        ("shop/cart.py", "return 1", "return 0", "tests/test_cart.py"),
        ("shop/cart.py", "    @property\n", "", "tests/test_cart.py"),
        ("shop/web.py", '"about.html"', '"other.html"', "tests/test_pages.py"),
        ("tests/test_rounding.py", "1.2", "1.7", "tests/test_rounding.py"),
    ],
)
async def test_the_tests_that_an_edit_reaches(project, engine, path, old, new, chosen):
    project.commit(SHOP)
    edit(project, path, old, new)
    assert await planned(engine) == [(".", f"{PYTEST}  # {chosen}")]


@pytest.mark.parametrize("path", ["shop/templates/about.html", "tests/conftest.py", "requirements.txt"])
async def test_what_cannot_be_traced_runs_the_whole_suite(project, engine, path):
    project.commit(SHOP)
    project.write(f"#- {path}\nchanged\n")
    assert await planned(engine) == [(".", PYTEST)]


async def test_a_handler_leads_to_the_tests_that_ask_for_its_whole_path(project, engine):
    project.commit(SHOP)
    project.commit(
        """
        #- shop/help.py
        from shop.web import app
        PATH = "/help"
        @app.route(PATH + "/<topic>")
        def explain(topic):
            return "soon"
        #- tests/test_topics.py
        def test_topic(client):
            assert client.get("/help/returns")
        """
    )
    edit(project, "shop/help.py", "soon", "later")
    assert await planned(engine) == [(".", f"{PYTEST}  # tests/test_topics.py")]


async def test_prose_runs_nothing(project, engine):
    project.commit(SHOP)
    edit(project, "README.md", "shop", "store")
    assert await planned(engine) == []


async def test_only_the_changed_project_of_a_monorepo_is_tested(project, engine):
    for folder in ("orders", "billing"):
        project.commit(SHOP.replace("#- ", f"#- {folder}/") + f"    #- {folder}/setup.cfg\n")
    project.write("#- billing/requirements.txt\nflask\n")
    assert await planned(engine) == [("billing", PYTEST)]


async def test_a_project_that_depends_on_an_untraced_change_is_tested(project, engine):
    for folder, needs in (("orders", '"billing"'), ("billing", "")):
        manifest = (
            f'    #- {folder}/pyproject.toml\n    [project]\n    name = "{folder}"\n    dependencies = [{needs}]\n'
        )
        project.commit(SHOP.replace("#- ", f"#- {folder}/") + manifest)
    project.write("#- billing/shop/rates.csv\n1,2\n")
    assert await planned(engine) == [("billing", PYTEST), ("orders", PYTEST)]


async def test_a_name_that_other_code_happens_to_spell_widens_nothing(project, engine):
    project.commit(SHOP)
    project.commit(
        """
        #- static/library.js
        on("click.rounded");
        #- shop/templates/unused.html
        <script>box.rounded = true</script>
        """
    )
    edit(project, "shop/prices.py", "round(price)", "int(price)")
    assert await planned(engine) == [(".", f"{PYTEST}  # tests/test_rounding.py")]


async def test_a_member_is_followed_through_a_template_to_its_page(project, engine):
    project.commit(SHOP.replace("<p>A shop</p>", "<p>{{ cart.total }}</p>"))
    edit(project, "shop/prices.py", "price * RATE", "price + RATE")
    assert await planned(engine) == [(".", f"{PYTEST}  # tests/test_cart.py, tests/test_pages.py")]


@pytest.mark.parametrize("name", ["tests", "pytest"])
async def test_a_suite_can_be_skipped(project, engine, user_settings, name):
    user_settings(run={"skip": [name]})
    project.commit(SHOP)
    edit(project, "shop/prices.py", "round(price)", "int(price)")
    assert await planned(engine) == []
