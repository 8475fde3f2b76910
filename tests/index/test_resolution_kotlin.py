"""What names refer to in Kotlin, and between it and Java. The marks are all the resolved uses of the symbol."""

import pytest

from tests.index.test_resolution import edges, marked

CASES = {
    "receivers, written and implied": (
        "Cart.add",
        """
        #- shop/Cart.kt
        package shop
        open class Cart { fun add(n: Int = 1, note: String = "") = this }
        class Bag { fun add() = 1 }
        fun build(block: Cart.() -> Unit) {}
        fun Cart.fill() = «add»()
        #- app/Main.kt
        package app
        import shop.*
        class Shop(val cart: Cart?, private val carts: List<Cart>, bag: Bag) {
            val spare by lazy { Cart() }
            val size = bag.add()
            fun run(any: Any) {
                cart?.«add»(note = "")!!.«add»()
                carts.forEach { it.«add»() }
                cart?.let { it.«add»() }
                Cart().apply { «add»() }
                build { «add»(2) }
                spare.«add»()
                if (any is Cart) any.«add»()
                when (any) {
                    is Bag -> any.add()
                    is Cart -> any.«add»()
                }
            }
        }
        """,
    ),
    "extensions go by their receiver": (
        "a.kt:4",
        "#- a.kt\npackage a\nclass Cart\nclass Bag\nfun Cart.total() = 1\nfun Bag.total() = 2\n"
        "#- b.kt\npackage a\nfun f(cart: Cart, bag: Bag) = cart.«total»() + bag.total()\n",
    ),
    "a property with a backing field of its own": (
        "Cart.add",
        "#- a.kt\nclass Cart {\n  val items: List<Int>\n    field = mutableListOf<Int>()\n\n  fun add() = 1\n}\n"
        "#- b.kt\nfun f(cart: Cart) = cart.«add»()\n",
    ),
    "an annotation that the grammar takes for an expression": (
        "Id",
        "#- a.kt\npackage a\n@Retention(RUNTIME)\nannotation class Id\nfun f() {}\n"
        "#- A.java\npackage a;\n@«Id» class A {}\n",
    ),
    "Kotlin reads a Java getter as a property": (
        "Cart.getTotal",
        "#- Cart.java\npublic class Cart { private int total; public int getTotal() { return total; } }\n"
        "#- a.kt\nfun f(cart: Cart) = cart.«total» + cart.«getTotal»()\n",
    ),
    "Java calls the accessors of a Kotlin property": (
        "Cart.total",
        '#- Cart.kt\ndata class Cart(var total: Int, val spare: Cart) {\n  fun show() = "$«total» left"\n}\n'
        "fun f(cart: Cart) = cart.copy(«total» = 1)\n"
        "#- A.java\nclass A { void f(Cart cart) { cart.getSpare().«setTotal»(cart.«getTotal»()); } }\n",
    ),
    "Java calls a companion and an object": (
        "make",
        "#- Cart.kt\nclass Cart {\n  companion object {\n    fun make() = Cart()\n  }\n}\n"
        "object Shop {\n  fun make() = Cart.«make»()\n}\n"
        "#- A.java\nclass A { void f() { Cart.Companion.«make»(); Cart.«make»(); Shop.INSTANCE.«make»(); } }\n",
    ),
    "Java calls a function at the top of a file": (
        "total",
        "#- shop/money.kt\npackage shop\nfun total() = 1\n"
        '#- shop/tax.kt\n@file:JvmName("Taxes")\npackage shop\nfun total(rate: Int) = «total»()\n'
        "#- app/A.java\npackage app;\nimport shop.*;\n"
        "class A { int f() { return MoneyKt.«total»() + Taxes.«total»(1); } }\n",
    ),
}


@pytest.mark.parametrize(("symbol", "files"), CASES.values(), ids=CASES)
def test_resolved_uses(project, index, symbol, files):
    assert edges(index, project.write(files).snapshot(), symbol) == marked(project)


def test_a_name_in_a_librarys_lambda_may_be_any_member(project, index):
    project.write("#- a.kt\nclass Cart {\n  fun add() = 1\n}\nfun f() = library.configure { «add»() }\n")
    assert edges(index, project.snapshot(), "Cart.add", sure=False) == marked(project)
