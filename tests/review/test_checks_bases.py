"""A method is renamed, and still called, in a type that may get members from outside the project."""

import pytest

from tests.support.checks import check, checked
from tests.support.review import review

SITE = ".venv/lib/python3.11/site-packages"
WEB = f"""#- .gitignore
.venv/
node_modules/
#- .venv/pyvenv.cfg
#- {SITE}/web/__init__.py
from web.db import Model, Proxy
#- {SITE}/web/db.py
class Saving:
    def save(self): ...
class Model(Saving): ...
class Proxy:
    def __getattr__(self, name): ...
"""


def order(method, base="web.Model", body=""):
    imports = "import collections, json, web"
    return f"#- order.py\n{imports}\nclass Order({base}):\n    def {method}(self): ...\n{body}"


def app(call):
    return f"#- app.py\nfrom order import Order\nOrder().{call}()\n"


@pytest.mark.parametrize(
    ("base", "method", "call"),
    [
        ("web.Model", "total", "«total»"),
        ("web.Model", "save", "save"),
        ("json.JSONEncoder", "total", "«total»"),
        ("json.JSONEncoder", "encode", "encode"),
        ("dict", "total", "«total»"),
        ("dict", "keys", "keys"),
    ],
)
def test_a_base_that_can_be_read_decides(project, base, method, call):
    check(project, WEB + order(method, base) + app(call), order("amount", base))


@pytest.mark.parametrize(
    ("installed", "base", "body", "doubt"),
    [
        ("", "web.Model", "", "the base `web.Model` could not be read"),
        (WEB, "web.Proxy", "", "the base `web.Proxy` may answer for any name"),
        ("", "", "    def load(self, key): setattr(self, key, 1)\n", "`Order` can gain members while the program runs"),
    ],
    ids=["not installed", "a catch-all", "setattr"],
)
def test_any_other_gives_a_warning_that_names_the_doubt(project, installed, base, body, doubt):
    before = installed + order("total", base, body) + app("«total»")
    [finding] = check(project, before, order("amount", base, body), severity="warning")
    assert finding.title == "`total` may no longer exist" and doubt in finding.message
    assert not finding.verified


@pytest.mark.parametrize(("method", "call"), [("total", "«total»"), ("emit", "emit")])
def test_a_base_in_a_package_of_node(project, method, call):
    installed = f"""{WEB}#- node_modules/bus/package.json
{{"types": "index.d.ts"}}
#- node_modules/bus/index.d.ts
export declare class Bus {{ emit(): void }}
"""
    cart = '#- cart.ts\nimport {{ Bus }} from "bus"\nexport class Cart extends Bus {{ {}() {{}} }}\n'
    use = f'#- app.ts\nimport {{ Cart }} from "./cart"\nnew Cart().{call}()\n'
    check(project, installed + cart.format(method) + use, cart.format("amount"))


@pytest.mark.parametrize(
    ("is_installed", "method", "call", "severity"),
    [(True, "Total", "«Total»", "error"), (True, "Done", "Done", "error"), (False, "Total", "«Total»", "warning")],
)
def test_a_struct_that_embeds_a_type_of_go(project, tmp_path, monkeypatch, is_installed, method, call, severity):
    library = tmp_path / "go" / "src" / "context"
    library.mkdir(parents=True)
    if is_installed:
        (library / "context.go").write_text("package context\ntype Context interface { Done() }\n")
    (library.parent / "builtin").mkdir()
    (library.parent / "builtin" / "builtin.go").touch()
    monkeypatch.setenv("GOROOT", str(tmp_path / "go"))
    job = '#- job.go\npackage shop\nimport "context"\ntype Job struct{{ context.Context }}\nfunc (j Job) {}() {{}}\n'
    use = f"#- go.mod\nmodule shop\n#- run.go\npackage shop\nfunc run(job Job) {{ job.{call}() }}\n"
    check(project, job.format(method) + use, job.format("Amount"), severity=severity)


@pytest.mark.parametrize(
    ("use", "doubt"),
    [
        ("def show(order):\n    order.total()\n", "the type of the receiver is not known"),
        (
            "from order import Order\nOrder().total()\ndef patch(thing):\n    thing.total = 1\n",
            "app.py:4 may assign it",
        ),
    ],
)
def test_a_removal_that_cannot_be_judged_is_named(project, use, doubt):
    result = checked(project, f"{order('total', '')}#- app.py\n{use}", order("amount", ""))
    [removal] = result.unjudged
    assert (removal.path, removal.reason) == ("order.py", f"app.py:2 may still use Order.total, but {doubt}")
    assert not result.findings


async def test_the_statement_names_it_and_no_removal_that_is_unused(engine, project):
    project.commit(order("total", "", "    def unused(self): ...\n") + "#- app.py\ndef show(order): order.total()\n")
    project.write(order("amount", ""))
    report = await review(engine, no_model=True)
    assert "The checks could not judge 1 removal: app.py:1 may still use Order.total, but" in report.statement
    assert (report.status, len(report.unjudged)) == ("completed", 1)
