"""Definitions, uses, and the repository's map."""

import pytest

SHOP = """
#- shop/cart.py
class Cart:
    def total(self):
        return 1

    def pay(self):
        return self.total()

def checkout(cart):
    return cart
#- shop/bill.py
class Bill:
    total = 0
#- shop/report.py
def total():
    return 2
#- shop/zone.py
from shop.cart import Cart, checkout as finish

def buy():
    # checkout is named in a comment
    finish(Cart())
    return "checkout"
#- shop/alone.py
def other(thing):
    return thing.checkout()
#- a_test.py
from shop.cart import checkout

def total():
    checkout(None)
#- README.md
# Setup: step 1.2
"""


@pytest.fixture
def view_of(project, index):
    return lambda files, **options: index.view(project.write(files).snapshot(**options))


def defined(view, name):
    return [f"{hit.path}:{hit.definition.qualified_name}" for hit in view.definitions(name)]


def used(view, name):
    return [(site.path, site.enclosing and site.enclosing.qualified_name, site.resolved) for site in view.uses(name)]


def test_bodies_come_before_fields_and_source_before_tests(view_of):
    expected = ["shop/cart.py:Cart.total", "shop/report.py:total", "shop/bill.py:Bill.total", "a_test.py:total"]
    assert defined(view_of(SHOP), "total") == expected


@pytest.mark.parametrize(
    "name",
    [
        "Cart.total",
        "Cart::total",
        "Cart#total",
        " `Cart.total()` ",
        "cart.TOTAL",
        "shop.cart.Cart.total",
        "shop/cart.py:total",
    ],
)
def test_a_name_may_be_qualified_in_any_spelling(view_of, name):
    assert defined(view_of(SHOP), name) == ["shop/cart.py:Cart.total"]


@pytest.mark.parametrize(
    "name", ["", " ", ".", "()", "tota", "otal", "Zone.total", "Cart.shop.total", "\ud800", "a\0'\""]
)
def test_what_is_not_defined_is_not_found(view_of, name):
    assert defined(view_of(SHOP), name) == []


def test_another_letter_case_counts_only_if_the_exact_one_is_not_defined(view_of):
    view = view_of("#- a.py\nclass Order: ...\ndef order(): ...\n")
    assert defined(view, "Order") == ["a.py:Order"]
    assert defined(view, "ORDER") == ["a.py:Order", "a.py:order"]


def test_a_heading_is_found_whatever_it_holds(view_of):
    assert defined(view_of(SHOP), "Setup: step 1.2") == ["README.md:Setup: step 1.2"]


def test_uses_name_their_definition_and_those_that_import_it_come_first(view_of):
    assert used(view_of(SHOP), "checkout") == [
        ("shop/zone.py", None, True),
        ("shop/zone.py", "buy", True),
        ("a_test.py", None, True),
        ("a_test.py", "total", True),
        ("shop/alone.py", "other", False),
    ]


def test_a_use_is_in_the_innermost_definition_that_has_not_ended(view_of):
    view = view_of("#- a.py\ndef outer():\n    def inner():\n        go()\n    go()\ngo()\n")
    assert [inside for _, inside, _ in used(view, "go")] == ["outer.inner", "outer", None]


def test_a_go_package_needs_no_import_and_a_namesake_of_another_package_comes_last(view_of):
    view = view_of("""
        #- web/context.go
        package web
        func (c *Context) JSON() {}
        #- web/bind.go
        package web
        func bind() { use(binding.JSON) }
        func reply(c *Context) {
            c.JSON()
        }
        #- binding/json.go
        package binding
        var JSON = 1
    """)
    assert used(view, "Context.JSON") == [("web/bind.go", "reply", True), ("web/bind.go", "bind", False)]


def test_unsaved_text_counts(view_of):
    view = view_of(SHOP, buffers={"shop/report.py": "def renamed():\n    checkout()\n"})
    assert defined(view, "report.total") == []
    assert ("shop/report.py", "renamed", False) in used(view, "checkout")


def test_the_map_prefers_what_other_source_uses_and_keeps_to_its_size(view_of):
    unused = "".join(f"def unused_{number}():\n    return {number}\n" for number in range(50))
    view = view_of(f"{SHOP}#- shop/big.py\n{unused}")
    assert view.repo_map(60).split("\n") == ["shop/ (6)", "shop/cart.py: Cart, checkout"]
    assert "a_test.py" not in view.repo_map(2000)
    assert all(len(view.repo_map(size)) <= size for size in range(0, 300, 7))
