"""Edits that are sound only because of how a project's own tools read it, and their twins that do break something."""

from tests.support.checks import check

PACKAGE = """#- package.json
{"name": "shop", "exports": {"./*": "./src/*.ts", "./tax": "./src/v2/tax.ts"}}
#- src/tax.ts
export function rate() {}
#- src/v2/tax.ts
export function rate() {}
"""
MEMBERS = """#- pyproject.toml
[tool.uv.workspace]
members = ["packages/*"]
#- packages/core/pyproject.toml
#- packages/core/src/shop/cart.py
from shop.tax import rate
#- packages/core/src/shop/tax.py
def rate(): ...
#- packages/rates/pyproject.toml
#- packages/rates/src/shop/zones.py
"""


def test_only_the_file_that_a_package_exports_can_break_its_users(project):
    check(project, PACKAGE + '#- app.ts\nimport { rate } from "shop/tax"\n', "#- src/tax.ts\nexport {}\n")
    check(project, '#- app.ts\nimport { «rate» } from "shop/tax"\n', "#- src/v2/tax.ts\nexport {}\n")


def test_a_module_moves_to_another_member_of_a_workspace(project):
    new_path = "packages/rates/src/shop/tax.py"
    check(project, MEMBERS, f"#- {new_path}\ndef rate(): ...\n", moved={new_path: "packages/core/src/shop/tax.py"})


def test_an_extension_method_becomes_a_member_of_an_extension_block(project):
    before = """
        #- More.cs
        static class More { public static char Head(this string text) => text[0]; }
        #- App.cs
        class App { char Run(string name) => name.Head(); char Static(string name) => More.Head(name); }
    """
    after = "#- More.cs\nstatic class More { extension(string text) { public char Head() => text[0]; } }\n"
    check(project, before, after)


def test_a_getter_that_lombok_takes_over_and_then_loses(project):
    app = "#- App.java\nclass App {{ int run(Cart cart) {{ return cart.{}(); }} }}\n"
    by_hand = "#- Cart.java\nclass Cart { int total; int getTotal() { return total; } }\n"
    check(project, by_hand + app.format("getTotal"), "#- Cart.java\nclass Cart { @Getter int total; }\n")
    check(project, app.format("«getTotal»"), "#- Cart.java\nclass Cart { @Getter int amount; }\n")


def test_a_module_that_git_ignores_is_written_by_a_build(project):
    before = '#- client.ts\nexport const api = 1\n#- a.ts\nimport { api } from "./client"\n'
    after = '#- .gitignore\n/client.ts\nlib/\n#- b.ts\nimport "./client.ts"\nimport "«./lib»"\n'
    check(project, before, after, deleted=["client.ts"])


def test_an_abstract_class_gains_a_primary_constructor(project):
    before = "#- A.cs\nabstract class Page {}\nclass Login : Page {}\n"
    check(project, before, "#- A.cs\nabstract class Page(int id) {}\nclass Login(int id) : Page(id) {}\n")
