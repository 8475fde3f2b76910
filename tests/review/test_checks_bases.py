"""A method is renamed, and still called, in a type that may get members from outside the project."""

import shutil
import subprocess
import zipfile
from pathlib import Path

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


# A type with a library's base and a method `NAME`, and a use of it. They are keyed by the base as a finding names it.
HEIRS = {
    "shop.lib.Model": (
        "#- Order.java\nimport shop.lib.Model;\nclass Order extends Model { public void NAME() {} }\n",
        "#- App.java\nclass App { void run(Order order) { order.NAME(); } }\n",
    ),
    "shop.lib.Model.Part": (
        "#- Order.kt\nimport shop.lib.Model.Part\nclass Order : Part() {\n    fun NAME() {}\n}\n",
        "#- App.kt\nfun run(order: Order) = order.NAME()\n",
    ),
    "lib.Model": (
        "#- order.hpp\n#include <lib/all.h>\nclass Order : public lib::Model { public: void NAME() {} };\n",
        '#- app.cpp\n#include "order.hpp"\nvoid run(Order order) { order.NAME(); }\n',
    ),
    "web.db.Model": (
        "#- src/order.rs\npub struct Order;\nimpl Order { pub fn NAME(&self) {} }\nimpl web::db::Model for Order {}\n",
        "#- src/lib.rs\nmod order;\nfn run(order: order::Order) { order.NAME(); }\n"
        '#- Cargo.toml\n[package]\nname = "shop"\n#- Cargo.lock\n[[package]]\nname = "web"\nversion = "1.0.0"\n',
    ),
}
NEVER_READ = {
    "Model": (
        "#- Order.cs\nusing Lib;\nclass Order : Model, IDisposable { public void NAME() {} }\n",
        "#- App.cs\nclass App { void Run(Order order) { order.NAME(); } }\n",
    ),
    "Lib.Model": ("#- order.rb\nclass Order < Lib::Model\n  def NAME\n  end\nend\n", "#- app.rb\nOrder.new.NAME\n"),
    "Web.Model": (
        "#- Order.php\n<?php\nuse Web\\Model;\nclass Order extends Model { function NAME() {} }\n",
        "#- app.php\n<?php\nfunction run(Order $order) { $order->NAME(); }\n",
    ),
}
MODEL_IN_JAVA = """package shop.lib;
interface Saving { default void save() {} }
public class Model implements Saving {
    static final long LARGE = 1L << 40;
    private void total() {}
    public static class Part extends Model {}
}
"""
needs_jdk = pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")


def rename(project, heir, use, method, *, is_broken, severity="error"):
    before = heir.replace("NAME", method) + use.replace("NAME", f"«{method}»" if is_broken else method)
    return check(project, before, heir.replace("NAME", "amount"), severity=severity)


@pytest.fixture(scope="module")
def compiled_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    (folder / "Model.java").write_text(MODEL_IN_JAVA)
    subprocess.run(["javac", "-d", ".", "Model.java"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("base", HEIRS | NEVER_READ)
def test_a_base_that_is_not_installed_is_named_in_every_language(project, base):
    [finding] = rename(project, *(HEIRS | NEVER_READ)[base], "total", is_broken=True, severity="warning")
    assert f"the base `{base}` could not be read" in finding.message


@needs_jdk
@pytest.mark.parametrize("method", ["total", "save"])
@pytest.mark.parametrize(
    ("base", "jar"),
    [
        ("shop.lib.Model", ".m2/repository/shop/lib/core/1/core-1.jar"),
        ("shop.lib.Model.Part", ".gradle/caches/modules-2/files-2.1/shop.lib/core/1/ab12/core-1.jar"),
    ],
)
def test_a_base_in_a_jar(project, compiled_model, base, jar, method):
    (file := Path.home() / jar).parent.mkdir(parents=True)
    file.with_name("a-damaged.jar").write_text("no archive")
    with zipfile.ZipFile(file, "w") as archive:
        for compiled in compiled_model.rglob("*.class"):
            archive.write(compiled, compiled.relative_to(compiled_model))
    rename(project, *HEIRS[base], method, is_broken=method == "total")


@needs_jdk
@pytest.mark.parametrize(
    ("base", "method"),
    [
        ("ArrayList<String>", "total"),
        ("ArrayList<String>", "stream"),
        ("Exception", "total"),
        ("Exception", "getCause"),
    ],
)
def test_a_base_in_the_jdk(project, base, method):
    heir = f"#- Order.java\nimport java.util.*;\nclass Order extends {base} {{ public void NAME() {{}} }}\n"
    rename(project, heir, HEIRS["shop.lib.Model"][1], method, is_broken=method == "total")


@needs_jdk
@pytest.mark.parametrize(
    ("member", "use"),
    [
        ("int size;", "«size»"),
        ("int modCount;", "modCount"),
        ("public int size() { return 0; }", "size()"),
        ("int modCount() { return 0; }", "«modCount»()"),
    ],
)
def test_a_field_and_a_method_of_the_jdk_do_not_stand_in_for_each_other(project, member, use):
    order = f"#- Order.java\nclass Order extends java.util.ArrayList<String> {{\n  {member}\n}}\n"
    heir = f"#- Rush.java\nclass Rush extends Order {{ int count() {{ return this.{use}; }} }}\n"
    check(project, order + heir, order.replace(member, ""))


@needs_jdk
@pytest.mark.parametrize(("component", "use"), [("boolean isEmpty", "isEmpty()"), ("int total", "«total»()")])
def test_the_jdk_may_stand_in_for_the_accessor_of_a_record(project, component, use):
    methods = "public int length() { return 0; }"
    word = f"#- Word.java\nrecord Word({component}) implements CharSequence {{ {methods} }}\n"
    reader = f"#- Reader.java\nclass Reader {{ void read(Word word) {{ word.{use}; }} }}\n"
    check(project, word + reader, word.replace(component, ""))


@needs_jdk
@pytest.mark.parametrize(
    ("head", "method"),
    [
        ("class «Job» implements Runnable", "void run()"),
        ("record «Job»(int id) implements Runnable", "void run()"),
        ("class «Job» extends TimerTask", "void run()"),
        ("class «Job» implements java.io.Closeable", "void close()"),
        ("abstract class Job implements Runnable", "void run()"),
        ("class Job extends Thread implements Runnable", "void run()"),
        ("class Job extends shop.lib.Model implements Runnable", "void run()"),
        ("class Job extends Worker implements Runnable", "void run()"),
        ("@Getter class Job implements Runnable", "void run()"),
        ("abstract class Job implements Iterator<String>", "void remove()"),
        ("class Job implements Iterable<String>", "void forEach(Consumer<String> action)"),
        ("class Job implements Comparator<String>", "boolean equals(Object other)"),
        ("class Job implements Runnable", "void total()"),
    ],
)
def test_a_class_loses_a_method_that_the_jdk_may_ask_for(project, head, method):
    worker = "#- Worker.java\nclass Worker { public void run() {} }\n"
    job = f"#- Job.java\nimport java.util.*;\n{head} {{ public {method} {{}} }}\n"
    before = job.replace("«", "").replace("»", "")
    check(project, worker + before, job.replace(method, method.replace("(", "Once(")))


@needs_jdk
def test_the_heirs_of_an_abstract_class_must_make_up_for_a_method_that_the_jdk_asks_for(project):
    base = "#- Base.java\nabstract class Base implements Runnable { public void run() {} }\n"
    heirs = """#- Heirs.java
class «Idle» extends Base {}
class Busy extends Base { public void run() {} }
"""
    [finding] = check(project, base + heirs, base.replace("public void run() {}", ""))
    assert (finding.title, finding.message) == (
        "`Idle` no longer implements `Runnable`",
        "It lacks `run`, as `Runnable` declares it.",
    )


@pytest.mark.parametrize("method", ["total", "save"])
def test_a_base_in_a_header(project, tmp_path, monkeypatch, method):
    (headers := tmp_path / "include" / "lib").mkdir(parents=True)
    (headers / "all.h").write_text("#include <lib/model.h>\nnamespace lib { typedef Basic<char> Model; }\n")
    (headers / "model.h").write_text(
        "template <class T> struct Saving { void save() NOTHROW; };  // It has no total().\n"
        "template <class T> class LIB_API Basic : public Saving<Pair<T, int>> { char brace = '}'; };\n"
        "class Other { int total; };\n"
    )
    monkeypatch.setenv("CPATH", str(headers.parent))
    rename(project, *HEIRS["lib.Model"], method, is_broken=method == "total")


@pytest.mark.parametrize("method", ["total", "save"])
def test_a_trait_of_a_crate(project, method):
    (sources := Path.home() / ".cargo/registry/src/crates/web-1.0.0/src").mkdir(parents=True)
    (sources / "lib.rs").write_text("pub mod db;\npub trait Other { fn total(&self); }\n")
    (sources / "db.rs").write_text("pub trait Model: Send + 'static { fn save(&self) {} }\n")
    rename(project, *HEIRS["web.db.Model"], method, is_broken=method == "total")


@pytest.mark.parametrize(
    ("base", "written", "plain"),
    [("web.db.Model", "web::db::Model", "std::fmt::Display"), ("Model", "Model, ", "")],
    ids=["a common trait of Rust", "an interface in C#"],
)
def test_a_base_that_needs_no_reading_leaves_an_error(project, base, written, plain):
    heir, use = (HEIRS | NEVER_READ)[base]
    rename(project, heir.replace(written, plain), use, "total", is_broken=True)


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
