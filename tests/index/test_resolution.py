"""What names refer to. The marks are the resolved uses of the symbol, and there may be no others."""

from concurrent.futures import ThreadPoolExecutor

import pytest

CASES = {
    "python: a second occurrence on a line": (
        "shop.total",
        "#- shop.py\ndef total(): ...\n#- app.py\nimport shop\ntotal = shop.«total»()\nprint(total)\n",
    ),
    "python: a parameter hides a function": (
        "total",
        "#- a.py\ndef total(): ...\ndef run(total): return total + 1\ndef other(): return [«total»() for x in ()]\n",
    ),
    "python: the library's module, not the project's": (
        "loads",
        "#- util/__init__.py\n#- util/json.py\ndef loads(s): ...\n#- app.py\nimport json\njson.loads('')\n"
        "#- b.py\nfrom util import json\njson.«loads»('')\n",
    ),
    "python: code in a file that is named like a test": (
        "paths",
        "#- api_spec.py\ndef paths(): ...\n#- app.py\nimport api_spec\napi_spec.«paths»()\n",
    ),
    "python: aliases and re-exports": (
        "total",
        "#- shop/__init__.py\nfrom .money import «total» as add_up\n#- shop/money.py\ndef total(): ...\n"
        "#- app.py\nfrom shop import «add_up»\n«add_up»()\n",
    ),
    "python: receivers": (
        "Cart.add",
        """
        #- a.py
        class Cart:
            def add(self): ...
            def fill(self): self.«add»()
        class Set:
            def add(self): ...
        class Big(Cart): ...
        class Shop:
            def __init__(self): self.cart = Big()
            def carts(self) -> list["Cart"]: ...
        def run(shop: Shop, names: set, other: Set):
            shop.cart.«add»()
            for cart in shop.carts(): cart.«add»()
            names.add(); other.add()
        """,
    ),
    "python: a keyword sets a declared field": (
        "Item.name",
        "#- a.py\nfrom dataclasses import dataclass\n@dataclass\nclass Item:\n    name: str\nItem(«name»='').«name»\n",
    ),
    "python: a keyword does not set a property": (
        "Item.name",
        "#- a.py\nclass Item:\n    def __init__(self, name): ...\n    @property\n    def name(self): ...\n"
        "Item(name='').«name»\n",
    ),
    "script: a default export under another name": (
        "total",
        "#- shop.ts\nexport default function total() {}\n#- app.ts\nimport «sum» from './shop'\n«sum»()\n",
    ),
    "script: a release of the package is not its source": (
        "total",
        """
        #- lib/package.json
        { "name": "shop" }
        #- lib/index.ts
        export const total = () => 1
        #- site/package.json
        { "dependencies": { "shop": "^1.0.0" } }
        #- site/a.ts
        import { total } from 'shop'
        #- demo/package.json
        { "dependencies": { "shop": "file:../lib" } }
        #- demo/a.ts
        import { «total» } from 'shop'
        #- apps/package.json
        { "workspaces": ["../lib", "till"] }
        #- apps/till/package.json
        { "dependencies": { "shop": "^1.0.0" } }
        #- apps/till/a.ts
        import { «total» } from 'shop'
        """,
    ),
    "script: packages, aliases and barrels": (
        "total",
        """
        #- tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./lib/src/*"] } } }
        #- lib/package.json
        { "name": "@shop/lib", "main": "dist/index.js" }
        #- lib/src/index.ts
        export * from './money'
        #- lib/src/money.ts
        export const total = () => 1
        #- a.ts
        import { «total» } from '@shop/lib'
        #- b.ts
        import * as money from '@/money'
        money.«total»()
        #- c.ts
        import { total } from 'other'
        """,
    ),
    "script: components": (
        "total",
        "#- shop.js\nexport function total() {}\n"
        "#- A.vue\n<template><p>x</p></template>\n<script setup>\nimport { «total» } from './shop'\n</script>\n"
        "#- B.svelte\n<script lang=\"ts\">\nimport { «total» } from './shop'\n«total»()\n</script>\n<p>x</p>\n",
    ),
    "script: the parameter of a callback, through generic call signatures": (
        "Context.json",
        """
        #- a.ts
        class Context { json() {} }
        type Handler<T> = (c: Context) => T
        interface Route {
          <T>(handler: Handler<T>): void
          // with a path
          <T>(path: string, ...handlers: [Handler<T>, Handler<T>]): void
        }
        declare const get: Route
        get((c) => c.«json»())
        get('/', (c) => 1, (c) => c.«json»())
        fetch('/').then((r: Response) => r.json())
        """,
    ),
    "script: CommonJS": (
        "total",
        "#- shop.js\nexports.total = function () {}\n#- app.js\nconst { «total» } = require('./shop')\n«total»()\n",
    ),
    "go: packages, embedding and results": (
        "Cart.Add",
        """
        #- go.mod
        module example.com/shop
        #- cart/cart.go
        package cart
        type Cart struct{}
        func (c *Cart) Add() {}
        func New() (*Cart, error) { return nil, nil }
        #- main.go
        package main
        import ("sync"; "example.com/shop/cart")
        type Big struct{ *cart.Cart }
        func run(big Big, group sync.WaitGroup) {
            c, _ := cart.New()
            c.«Add»()
            big.«Add»()
            group.Add(1)
        }
        """,
    ),
    "rust: modules, blocks and macros": (
        "Cart.add",
        """
        #- Cargo.toml
        [package]
        name = "shop"
        #- src/lib.rs
        pub mod cart;
        mod more;
        pub use cart::Cart;
        #- src/cart.rs
        pub struct Cart { pub add: u8 }
        pub struct Other;
        impl Other { pub fn add(&self) {} }
        #- src/more.rs
        impl crate::Cart {
            pub fn new() -> Option<Self> { None }
            pub fn add(&self) {}
        }
        #- tests/a.rs
        use shop::{cart::Other, Cart};
        fn run(boxed: Box<Cart>) -> Option<()> {
            Cart::new()?.«add»();
            assert_eq!(boxed.«add»(), ());
            Other.add();
            None
        }
        """,
    ),
    "rust: the blocks of a macro with a syntax of its own": (
        "Cart.add",
        """
        #- src/lib.rs
        struct Cart;
        impl Cart { fn add(&self) {} }
        async fn run(cart: Cart, other: Cart) {
            tokio::select! {
                other = next() => { other.add(); cart.«add»(); }
                _ = stop(), if open => { for _ in 0..2 { cart.«add»() } },
            }
        }
        """,
    ),
    "csharp: an extension block": (
        "Head",
        """
        #- A.cs
        static class More {
          extension(string text) { public char Head() => text[0]; }
          extension<T>(List<T> all) { public T Head => all[0]; }
        }
        #- B.cs
        class App { void Run(string name, List<int> all, App app) { name.«Head»(); var n = all.«Head»; app.Head(); } }
        """,
    ),
    "csharp: a static member of an extension block, and its receiver": (
        "Cart.Add",
        """
        #- A.cs
        class Cart { public void Add() {} }
        static class More { extension(Cart cart) { public static Cart Empty() => new(); void Fill() => cart.«Add»(); } }
        class App { void Run() => Cart.Empty().«Add»(); }
        """,
    ),
    "java: Lombok's accessors and builder": (
        "Cart.total",
        """
        #- Cart.java
        @Data @Builder class Cart { @With int total; @Getter(AccessLevel.NONE) int tax; Cart next; }
        #- App.java
        class App {
          void run(Cart cart) {
            cart.«setTotal»(cart.getNext().«getTotal»());
            Cart.builder().tax(1).«total»(2).build().«withTotal»(3);
          }
        }
        """,
    ),
    "java: Lombok's names for a boolean, a prefix and a fluent class": (
        "open",
        """
        #- Cart.java
        class Cart { @lombok.Getter boolean open; }
        class Door { @Getter Boolean open; }
        @Value @Accessors(fluent = true) class Shop { boolean open; }
        @Getter class Till { boolean open; boolean isOpen() { return true; } }
        @Getter class Safe { @Getter(AccessLevel.NONE) boolean open; }
        #- App.java
        class App {
          void run(Cart cart, Door door, Shop shop, Till till, Safe safe) {
            cart.«isOpen»(); door.«getOpen»(); shop.«open»(); till.isOpen(); safe.isOpen();
          }
        }
        """,
    ),
    "java: overloads and static imports": (
        "shop/Cart.java:3",
        """
        #- shop/Cart.java
        package shop;
        public class Cart {
          public static void add(String name) {}
          public static void add(int count) {}
        }
        #- app/App.java
        package app;
        import static shop.Cart.*;
        class App {
          void run(java.util.List<String> names) {
            «add»("tea");
            add(1);
            names.add("tea");
            for (var name : names) shop.Cart.«add»(name);
          }
        }
        """,
    ),
    "csharp: namespaces, partial classes and properties": (
        "Cart.Add",
        """
        #- A.cs
        namespace Shop;
        public partial class Cart { public void Add() {} }
        #- B.cs
        namespace Shop { public partial class Cart { void Fill() => «Add»(); } }
        #- C.cs
        using Shop;
        class App { Cart Mine { get; } void Run(List<int> all) { Mine.«Add»(); all.Add(1); } }
        """,
    ),
    "c: a static function is its file's": (
        "shop.c:2",
        '#- shop.h\nint total(void);\n#- shop.c\n#include "shop.h"\nint total(void) { return 1; }\n'
        '#- app.c\n#include "shop.h"\nint main(void) { return «total»(); }\n'
        "#- own.c\nstatic int total(void) { return 2; }\nint own(void) { return total(); }\n",
    ),
    "c: a function that a macro declares": (
        "total",
        "#- shop.c\nint total(void) { return 1; }\n#- test.c\nTEST(sums) {\n  int n = «total»();\n}\n"
        "TEST(shop, sums) { «total»(); }\n",
    ),
    "cpp: a method that is defined outside its class": (
        "Cart::add",
        """
        #- cart.h
        namespace shop { class Cart { public: void add(int); void fill(); }; }
        #- cart.cc
        #include "cart.h"
        namespace shop {
        void Cart::add(int n) {}
        void Cart::fill() { «add»(1); }
        }
        #- app.cc
        #include "cart.h"
        void run(std::unique_ptr<shop::Cart> cart, Other other) { cart->«add»(1); other.add(1); }
        """,
    ),
}


def edges(index, snapshot, symbol, sure=True):
    with index.view(snapshot).graph() as graph:
        targets = [ref for ref in graph.find(symbol) if graph.symbol(ref).kind != "field" or "add" not in symbol]
        return sorted({edge[:3] for ref in targets for edge in graph.references(ref) if edge.sure == sure})


def marked(project):
    return sorted((mark.path, mark.start_line, len(mark.before.encode())) for mark in project.marks)


@pytest.mark.parametrize(("symbol", "files"), CASES.values(), ids=CASES)
def test_resolved_uses(project, index, symbol, files):
    assert edges(index, project.write(files).snapshot(), symbol) == marked(project)


def test_an_unknown_receiver_gives_an_edge_by_name_if_the_call_fits(project, index):
    project.write("#- a.py\nclass Cart:\n    def add(self, item): ...\ndef f(x):\n    x.«add»(1)\n    x.add(1, 2, 3)\n")
    assert edges(index, project.snapshot(), "Cart.add") == []
    assert edges(index, project.snapshot(), "Cart.add", sure=False) == marked(project)


def test_the_kinds_of_uses_in_a_macro(project, index):
    project.write("""
        #- src/lib.rs
        struct Cart { size: u8 }
        fn parse<T>() {}
        macro_rules! grow { ($cart:expr) => { $cart.size += 1; parse::<u8>(); $cart.size == 1 } }
        fn run(cart: Cart) { select! { _ = tick() => { cart.size = 2; parse::<u8>() } _ = stop() => cart.size = 3, } }
    """)
    with index.view(project.snapshot()).graph() as graph:
        kinds = {
            name: [edge.kind for edge in sorted(graph.references(*graph.find(name)))] for name in ("size", "parse")
        }
    assert kinds == {"size": ["write", "read", "write", "write"], "parse": ["call", "call"]}


@pytest.mark.parametrize(
    "file",
    [
        "#- a.ts\nfunction getUser() {}\nexport const { signOut } = make({ check() { getUser() } })\n"
        "export const whole = make(() => getUser())\n",
        "#- a.py\ndef getUser(): ...\nsignIn, signOut = make(lambda: getUser())\nwhole = make(lambda: getUser())\n",
    ],
)
def test_a_name_that_takes_a_part_of_a_value_calls_nothing(project, index, file):
    with index.view(project.write(file).snapshot()).graph() as graph:
        assert [graph.ask("callees", name).total for name in ("signOut", "whole")] == [0, 1]


def test_other_languages_match_names_and_say_so(project, index):
    project.write("#- cart.lua\nfunction add_item() end\n#- app.lua\ncart.«add_item»()\n")
    assert edges(index, project.snapshot(), "add_item", sure=False) == marked(project)
    with index.view(project.snapshot()).graph() as graph:
        assert graph.ask("references", "add_item").notes == ("In lua, names are matched but not resolved.",)


def test_it_follows_an_unsaved_buffer(project, index):
    project.write("#- a.py\ndef f(): ...\n#- b.py\nimport a\n")
    assert edges(index, project.snapshot(), "f") == []
    typed = project.snapshot().with_texts({"b.py": "import a\na.f()\ndef half("})
    assert edges(index, typed, "f") == [("b.py", 2, 2)]
    assert edges(index, project.snapshot(), "f") == []


def test_a_search_does_not_wait_for_the_graph(project, index):
    view = index.view(project.write("#- a.py\ndef total(): ...\n").snapshot())
    with ThreadPoolExecutor() as pool, view.graph():
        assert pool.submit(view.search, "total").result(timeout=30)
