"""Each case is the files before, and those that change. Findings must stand at the marks, and nowhere else."""

import pytest

from tests.support.checks import check, checked

SHOP = "#- shop.py\ndef total(prices): ...\n"
RENAMED = "#- shop.py\ndef totals(prices): ...\n"
CART = "#- cart.py\nclass Cart:\n    def add(self, item): ...\n"
EMPTY_CART = "#- cart.py\nclass Cart: ...\n"


def test_a_rename_is_reported_in_the_unchanged_file(project):
    [finding] = check(project, SHOP + "#- app.py\nfrom shop import «total»\ntotal([])\n", RENAMED)
    assert finding.title == "`total` no longer exists"
    assert "removed from shop.py" in finding.message
    assert "renamed to `totals`" in finding.message
    assert (finding.origin, finding.severity, finding.category) == ("check", "error", "bug")


@pytest.mark.parametrize(
    "use",
    [
        "import shop\nshop.«total»([])",
        "import shop as s\ndef f():\n    return map(s.«total», [])",
        "from shop import «total» as add_up",
        "from shop import *\n«total»([])",
        "def f():\n    from shop import «total»",
        "import shop\nprint('😀é', shop.«total»)",
        "import shop\nf'{shop.«total»([])}'",
        "from unittest import mock\nmock.patch('shop.«total»')",
        "import shop\n@shop.«total»\ndef f(): ...",
        "import shop\nf = lambda key=shop.«total»: key",
    ],
)
def test_ways_to_use_a_function(project, use):
    check(project, f"{SHOP}#- app.py\n{use}\n", RENAMED)


@pytest.mark.parametrize(
    "use",
    [
        "import shop\n# shop.total\n'shop.total'",
        "import shop\ndef f(shop):\n    shop.total([])",
        "import shop\ndef f(order):\n    order.total([])",
        "import shop\nfrom other import total",
        "try:\n    from shop import total\nexcept ImportError:\n    total = sum",
        "import shop\nif hasattr(shop, 'total'):\n    shop.total([])",
        "import shop, pytest\nwith pytest.raises(AttributeError):\n    shop.total",
        "import shop\nshop.total = sum",
        "import shop\nshop.total = sum\nshop.total([])",
        "from shop import *\nfrom elsewhere import *\ntotal([])",
        "from shop import total, never_there(",
        "from shop import never_there",
    ],
)
def test_silence_where_the_use_is_not_surely_broken(project, use):
    check(project, f"{SHOP}#- app.py\n{use}\n", RENAMED)


@pytest.mark.parametrize(
    "shop",
    [
        "from math import fsum as total",
        "total = sum",
        "from math import *",
        "def __getattr__(name): ...",
        "globals().update(total=sum)",
        "def init():\n    global total\n    total = sum",
        "if True:\n    def total(prices): ...",
        "def total(prices",
    ],
)
def test_silence_where_the_name_may_still_be_there(project, shop):
    check(project, SHOP + "#- app.py\nfrom shop import total\n", f"#- shop.py\n{shop}\n")


def test_a_hook_that_serves_only_the_names_it_spells(project):
    hook = "def __getattr__(name):\n    if name in ('old', 'older'): return 1\n    raise AttributeError(name)\n"
    check(project, f"{SHOP}old = 1\n#- app.py\nfrom shop import old, «total»\n", RENAMED + hook)


FIXTURE = "#- tests/conftest.py\nimport pytest\n@pytest.fixture\ndef cart(): ...\n"


@pytest.mark.parametrize(
    "use",
    [
        "def test_a(«cart», tmp_path): ...",
        "class TestA:\n    @pytest.mark.slow\n    def test_a(self, «cart»): ...",
        "@pytest.fixture\ndef full(«cart»): ...",
        "def helper(cart): ...",
        "def test_a(cart=None): ...",
        "@pytest.mark.parametrize('size, cart', [])\ndef test_a(size, cart): ...",
        "@mock.patch('a.b')\ndef test_a(cart): ...",
        "from elsewhere import cart\ndef test_a(cart): ...",
    ],
)
def test_a_removed_fixture(project, use):
    check(project, f"{FIXTURE}#- tests/unit/test_a.py\n{use}\n", "#- tests/conftest.py\n")


@pytest.mark.parametrize("after", [FIXTURE.replace("conftest", "plugin"), "#- requirements.txt\npytest-carts\n"])
def test_a_fixture_that_a_plugin_may_give(project, after):
    check(project, FIXTURE + "#- tests/test_a.py\ndef test_a(cart): ...\n", after, deleted=["tests/conftest.py"])


def test_a_moved_file_whose_relative_imports_lead_elsewhere(project):
    before = "#- p/__init__.py\n#- p/a.py\n#- p/b.py\nfrom . import a\n"
    [finding] = check(project, before, "#- p/q/b.py\nfrom . import «a»\n", moved={"p/q/b.py": "p/b.py"})
    assert finding.message == "`a` came from p/a.py, but is now sought in p/q/__init__.py."


def test_a_use_in_the_same_file(project):
    check(project, SHOP + "total([])\n", RENAMED + "«total»([])\n__all__ = ['«total»']\n")


def test_a_use_that_the_change_adds(project):
    check(
        project,
        SHOP + "#- old.py\n",
        RENAMED + "#- old.py\nimport shop\nshop.«total»\n#- new.py\nfrom shop import «total»\n",
    )


def test_a_removed_import_that_is_still_used(project):
    check(project, "#- a.py\nimport os\nos.getcwd()\n", "#- a.py\n«os».getcwd()\n")


def test_a_removed_function_that_hid_a_builtin(project):
    check(project, "#- a.py\ndef sum(a): ...\nsum([])\n", "#- a.py\nsum([])\n")


def test_through_the_package_that_exports_it(project):
    before = """
        #- src/shop/__init__.py
        from .money import *
        #- src/shop/money.py
        def total(): ...
        #- src/shop/sub/a.py
        from ..money import «total»
        #- tests/test_a.py
        import shop
        shop.«total»()
    """
    check(project, before, "#- src/shop/money.py\n")


def test_a_broken_export_is_reported_once(project):
    before = "#- p/__init__.py\nfrom .a import «f»\n#- p/a.py\ndef f(): ...\n#- app.py\nfrom p import f\n"
    check(project, before, "#- p/a.py\n")


def test_a_deleted_and_a_moved_module(project):
    before = "#- p/__init__.py\n#- p/a.py\n#- p/b.py\nx = 1\n#- app.py\nimport «p.a»\nfrom p import «b»\n"
    deleted, moved = check(project, before, "#- p/c.py\nx = 1\n", deleted=["p/a.py"], moved={"p/c.py": "p/b.py"})
    assert (deleted.message, moved.message) == ("p/a.py was deleted.", "p/b.py was moved to p/c.py.")


@pytest.mark.parametrize(
    "after", ["#- shop/__init__.py\ndef total(): ...\n", "#- shop.pyx\n", "#- requirements.txt\nshop==1\n"]
)
def test_a_module_that_now_comes_from_elsewhere(project, after):
    check(project, SHOP + "#- app.py\nfrom shop import total\n", after, deleted=["shop.py"])


@pytest.mark.parametrize(
    "use",
    [
        "Cart().«add»(1)",
        "Cart.«add»",
        "cart = Cart()\ncart.«add»(1)",
        "def f():\n    cart = Cart()\n    cart.«add»(1)",
        "def f(cart: Cart):\n    cart.«add»(1)",
        "class Big(Cart):\n    def fill(self):\n        self.«add»(1)",
        "class Big(Cart):\n    def add(self, item):\n        super().«add»(item)",
        "def f(cart):\n    cart.add(1)",
        "def f(other):\n    cart = Cart()\n    cart = other\n    cart.add(1)",
        "class Big(Cart):\n    def add(self, item): ...\ndef f(cart: Cart):\n    cart.add(1)",
        "Cart.add = print\nCart().add(1)",
    ],
)
def test_a_removed_method(project, use):
    check(project, f"{CART}#- app.py\nfrom cart import Cart\n{use}\n", EMPTY_CART)


@pytest.mark.parametrize(("method", "use"), [("__init__", "add"), ("__setstate__", "«add»")])
def test_a_class_that_sets_attributes_by_name(project, method, use):
    after = f"#- cart.py\nclass Cart:\n    def {method}(self, state=()):\n        self.__dict__.update(state)\n"
    check(project, f"{CART}#- app.py\nfrom cart import Cart\nCart().{use}(1)\n", after)


def test_a_method_that_moved_to_a_base(project):
    after = "#- cart.py\nclass Base:\n    def add(self, item): ...\nclass Cart(Base): ...\n"
    check(project, CART + "#- app.py\nfrom cart import Cart\nCart().add(1)\n", after)


@pytest.mark.parametrize(
    ("was", "now", "call", "problem"),
    [
        ("a", "a, b", "1", "missing a required argument: 'b'"),
        ("a, b", "a", "1, 2", "too many positional arguments"),
        ("a, b=1", "a, c=1", "1, b=2", "unexpected keyword argument 'b'"),
        ("a, b", "a, *, b", "1, 2", "too many positional arguments"),
        ("a, b", "b, a", "1, b=2", "multiple values for argument 'b'"),
        ("a, b=1", "a", "*rest, b=2", "unexpected keyword argument 'b'"),
    ],
)
def test_a_call_that_no_longer_fits(project, was, now, call, problem):
    before = f"#- shop.py\ndef total({was}): ...\n#- app.py\nfrom shop import total\n«total»({call})\n"
    [finding] = check(project, before, f"#- shop.py\n\ndef total({now}): ...\n")
    assert problem in finding.message
    assert [(place.path, place.start_line) for place in finding.related] == [("shop.py", 2)]


@pytest.mark.parametrize(
    ("now", "call"),
    [
        ("def total(prices, tax=0): ...", "[]"),
        ("def total(*parts, **options): ...", "[]"),
        ("def total(prices, tax): ...", "*both"),
        ("def total(prices, tax): ...", "[], **rest"),
        ("from web import inject\n@inject\ndef total(prices, tax): ...", "[]"),
        ("from functools import partial\ndef total(prices, tax): ...\ntotal = partial(total, tax=0)", "[]"),
        ("def total(prices, tax): ...", "1, 2, 3"),
    ],
)
def test_a_call_that_may_fit_or_never_did(project, now, call):
    check(project, f"{SHOP}#- app.py\nfrom shop import total\ntotal({call})\n", f"#- shop.py\n{now}\n")


def test_calls_of_methods_and_constructors(project):
    cart = """
        #- cart.py
        from dataclasses import dataclass
        class Cart:
            def __init__(self{0}): ...
            def add(self{0}): ...
            @classmethod
            def load(cls{0}): ...
            @staticmethod
            def make(a{0}): ...
        @dataclass
        class Item:
            name: str
            {1}
    """
    app = """
        #- app.py
        from cart import Cart, Item
        cart = «Cart»()
        cart.«add»()
        Cart.«add»(cart)
        Cart.«load»()
        cart.«make»(1)
        «Item»("tea")
        class Big(Cart):
            def __init__(self):
                super().«__init__»()
    """
    check(project, cart.format("", "").rstrip() + app, cart.format(", extra", "price: int"))


def test_a_constructor_that_a_subclass_inherits(project):
    cart = "#- cart.py\nclass Cart:\n    def __init__({}): ...\n"
    users = "#- big.py\nimport cart\nclass Big(cart.Cart): ...\n#- app.py\nfrom big import Big\n«Big»()\n"
    check(project, cart.format("self") + users, cart.format("self, size"))


def test_a_base_that_was_dropped(project):
    big = "#- big.py\nfrom cart import Cart\nclass Big{}: ...\n"
    check(project, CART + big.format("(Cart)") + "#- app.py\nfrom big import Big\nBig.«add»\n", big.format(""))


def test_a_call_through_another_name(project):
    before = f"{SHOP}#- api.py\nfrom shop import total as add_up\n#- app.py\nfrom api import add_up\n«add_up»([])\n"
    check(project, before, "#- shop.py\ndef total(): ...\n")


def test_circles_end(project):
    before = (
        "#- a.py\nfrom b import *\nclass A(B): ...\ndef f(): ...\n#- b.py\nfrom a import *\nclass B(A): ...\n«f»()\n"
    )
    check(project, before, "#- a.py\nfrom b import *\nclass A(B): ...\nA().«x»\n")


def test_source_too_deep_to_parse(project):
    check(project, SHOP + "#- app.py\nimport shop\nshop.total" + "(" * 5000 + ")" * 5000 + "\n", RENAMED)


BASE = "#- cart.py\nclass Cart{}:\n    def run(self): self.{}()\n{}"
ADD = "    def add(self): ...\n"


@pytest.mark.parametrize(
    ("bases", "other"),
    [
        ("", "#- more.py\nimport lib, cart\nclass Proxy(lib.Mixin, cart.Cart): ...\n"),
        ("", "#- more.py\nimport cart\nclass A(cart.Cart):\n    def add(self): ...\nclass B(cart.Cart): ...\n"),
        ("", "#- tests/test_cart.py\ndef test_it(cart): cart.add = None\n"),
        ("(KeyError)", ""),
    ],
)
def test_a_removed_method_that_nothing_else_gives(project, bases, other):
    check(project, BASE.format(bases, "add", ADD) + other, BASE.format(bases, "«add»", ""))


def test_a_method_that_only_subclasses_have_now(project):
    below = "#- more.py\nimport cart\nclass A(cart.Cart):\n" + ADD
    check(project, BASE.format("", "add", ADD) + below, BASE.format("", "add", ""))
    renamed = checked(project, BASE.format("", "add", ADD), BASE.format("", "add", ADD.replace("add", "add_one")))
    assert [(found.path, found.severity) for found in renamed.findings] == [
        ("cart.py", "error"),
        ("more.py", "warning"),
    ]


def test_a_method_that_a_builtin_base_has_too(project):
    check(project, BASE.format("(set)", "add", ADD), BASE.format("(set)", "add", ""))


def test_a_decorator_that_needs_another_argument(project):
    use = "#- app.py\nfrom shop import total\n@«total»\ndef f(): ...\n"
    check(project, SHOP + use, "#- shop.py\ndef total(prices, tax): ...\n")


def test_a_new_parameter_that_takes_the_place_of_another(project):
    before, after = ("#- shop.py\ndef total(prices, " + rest + "tax=0): ...\n" for rest in ("", "unit, "))
    [found] = check(project, before + "#- app.py\nfrom shop import total\n«total»([], 5)\n", after)
    assert "for `tax` goes to `unit`" in found.message


def test_a_call_that_was_given_the_new_parameter(project):
    before, after = ("#- shop.py\ndef total(prices, " + rest + "tax=0): ...\n" for rest in ("", "unit, "))
    app = "#- app.py\nfrom shop import total\ntotal({})\n"
    check(project, before + app.format("[]"), after + app.format("[], 'kg'"))


def test_a_property_that_takes_an_argument(project):
    cart = "#- cart.py\nclass Cart:\n    def show(self): print(self.{})\n    @property\n    def size(self{}): ...\n"
    check(project, cart.format("size", ""), cart.format("«size»", ", unit"))


def test_a_removed_member_of_an_enum(project):
    kind = "#- kind.py\nfrom enum import IntEnum\nclass Kind(IntEnum):\n    {} = 1\n"
    check(project, kind.format("ONE") + "#- app.py\nfrom kind import Kind\nKind.«ONE»\n", kind.format("TWO"))


def test_a_class_that_was_abstract_already_may_lack_a_new_member(project):
    base = "#- base.py\nimport abc\nclass Base(abc.ABC):\n    @abc.abstractmethod\n    def run(self): ...\n"
    heirs = "#- heirs.py\nfrom base import Base\nclass Keyed(Base): ...\nclass «Plain»(Base):\n    def run(self): ...\n"
    check(project, base + heirs, base + "    @abc.abstractmethod\n    def stop(self): ...\n")
