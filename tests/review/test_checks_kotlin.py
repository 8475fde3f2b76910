"""Kotlin, alone and beside Java. In each case, the text between ⟦ and ⟧ is replaced by what follows the bar."""

import pytest

from tests.review.test_checks_compiled import versions
from tests.support.checks import check

BREAKS = {
    "a method, an extension and a function": """
        #- shop/Cart.kt
        package shop
        class Cart {
            fun ⟦add|put⟧() = 1
        }
        fun Cart.⟦total|sum⟧() = 2
        fun ⟦make|build⟧() = Cart()
        #- shop/Use.kt
        package shop
        fun f(cart: Cart) {
            cart.«add»()
            cart.«total»()
            «make»()
        }
    """,
    "named, default and trailing arguments": """
        #- a.kt
        class Cart(val ⟦size|room⟧: Int)
        fun pay(tip: Int⟦ = 0|⟧, done: () -> Unit) {}
        #- b.kt
        fun f() {
            «Cart»(size = 1)
            «pay» { }
            pay(1) { }
        }
    """,
    "an interface of Java": """
        #- Store.java
        interface Store { void get();⟦| void put();⟧ }
        #- Disk.kt
        class «Disk» : Store {
            override fun get() {}
        }
    """,
    "a new call of nothing": """
        #- a.kt
        class Cart
        fun f(cart: Cart) = ⟦1|cart.«nope»()⟧
    """,
}
SOUND = {
    "a getter that Java calls becomes a property": """
        #- Cart.kt
        class Cart {
            ⟦fun getTotal() = 1|val total = 1⟧
        }
        #- A.java
        class A { int f(Cart cart) { return cart.getTotal(); } }
    """,
    "a library's type takes the place of the project's": """
        #- a.kt
        package a
        ⟦enum class Side { END }|import library.Side⟧
        val side = Side.END
    """,
    "a declaration that the grammar takes for an expression": """
        #- Id.kt
        package a
        ⟦|@Retention(RUNTIME)⟧
        annotation class Id
        fun f() {}
        #- A.java
        package a;
        @Id class A {}
    """,
    "a call with a type argument that the grammar takes for comparisons": """
        #- Shop.kt
        package a
        class Shop {
            fun <T> find(id: Int) = 1
        }
        ⟦fun Shop.find() = 2|⟧
        #- b.kt
        package a
        fun f(shop: Shop, id: Int) {
            val found = shop.find<Any>(id)
            return
        }
    """,
    "a member becomes an extension": """
        #- a.kt
        class Cart {
            ⟦fun total() = 1|⟧
        }
        ⟦|fun Cart.total() = 1⟧
        fun f(cart: Cart) = cart.total()
    """,
    "a second constructor, and a library's member beside an extension": """
        #- a.kt
        ⟦|class Range(val packed: Long) {
            constructor(low: Int, high: Int) : this(1L)
        }
        fun Device.dump(): String = dump(stream)⟧
    """,
    "what the language and libraries add": """
        #- a.kt
        import library.describe
        interface Store {
            fun get(key: Int = 1)
        }
        class Disk(store: Store) : Store by store
        data class Cart(val size: Int) : Store {
            override fun get(key: Int) {}
        }
        fun Cart(name: String, size: Int) = Cart(size)
        fun f(cart: Cart) {
            ⟦|cart.get(); cart.copy().component1(); cart.describe(); cart.let(::println); Cart(1); Cart("", 1)⟧
        }
    """,
}


@pytest.mark.parametrize("case", BREAKS.values(), ids=BREAKS)
def test_an_edit_that_breaks_the_build(project, case):
    assert check(project, *versions(case))


@pytest.mark.parametrize("case", SOUND.values(), ids=SOUND)
def test_an_edit_that_does_not(project, case):
    assert check(project, *versions(case)) == []


def test_a_renamed_property_is_fixed_as_an_accessor_in_java(project):
    case = "#- Cart.kt\nclass Cart {\n  val ⟦total|sum⟧ = 1\n}\n"
    case += "#- A.java\nclass A { int f(Cart c) { return c.«getTotal»(); } }\n"
    assert [finding.fix.replacement for finding in check(project, *versions(case))] == ["getSum"]


def test_a_renamed_getter_is_fixed_as_a_property_in_kotlin(project):
    case = (
        "#- Cart.java\nclass Cart { int get⟦Total|Sum⟧() { return 1; } }\n#- a.kt\nfun f(cart: Cart) = cart.«total»\n"
    )
    assert [finding.fix.replacement for finding in check(project, *versions(case))] == ["sum"]


def test_an_imported_function_does_not_hide_a_property_of_a_smart_cast(project):
    library = "#- lib.kt\npackage lib\nclass Failure(val context: String) : Exception()\nfun context() {}\n"
    use = "#- app.kt\npackage app\nimport lib.Failure\n{}val Throwable.text get() = (this as? Failure)?.to(context)\n"
    check(project, library + use.format(""), use.format("import lib.context\n"))


def test_the_bound_of_a_type_parameter_is_not_the_type_of_a_result(project):
    library = """#- lib.kt
open class Base
class Main : Base()
fun <T : Base, Own : T> Own.with(other: T): Own = this
fun Main.start() {}
"""
    use = "#- app.kt\n{}\nfun run() = Main().with(Other()).start()\n"
    check(project, library + use.format("typealias Other = Main"), use.format("class Other : Base()"))


def test_a_class_that_the_grammar_cuts_short_keeps_its_members(project):
    base = "#- Base.kt\nabstract class Base {\n    abstract fun title(): String\n    fun parts() = 1\n}\n"
    page = """#- Page.kt
class Page {} {{
    fun usage(): Widget {{
        return if (isEmpty()) {{
            Text()
        }} else {{
            list {{
                entry(1)
                inline = true
                spacing = 1
            }}
        }}
    }}

    {}fun title(): String {{
        return parts()
    }}
{}}}
"""
    check(project, base + page.format("", "", "    fun parts() = 1\n"), page.format(": Base()", "override ", ""))


def test_a_parameter_with_a_receiver_is_called_like_a_member(project):
    use = "#- app.kt\nfun test(validate: Cart.() -> Unit) {\n    Cart().validate()\n    Cart().«verify»()\n}\n"
    check(project, "#- cart.kt\nclass Cart\n", use)


def test_a_removed_extension_is_not_what_another_library_type_called(project):
    use = "#- io.kt\nimport java.io.InputStream\nimport java.nio.file.Path\nfun InputStream.all() = readBytes()\n"
    check(project, use + "fun Path.readBytes() = 1\n", use)
