"""Go, Rust, Java, C#, C and C++, and TypeScript's types. Each case is an edit, and marks where it breaks the build."""

import pytest

from tests.support.checks import check
from tests.support.files import unmarked

# In each, the text between ⟦ and ⟧ is replaced by what follows the bar.
BREAKS = {
    "python: a method whose name an unrelated class has too": """
        #- cart.py
        class Cart:
            def ⟦add|put⟧(self): ...
            def fill(self): self.«add»()
        #- bag.py
        class Bag:
            def add(self): ...
            def fill(self): self.add()
    """,
    "python: a field": """
        #- cart.py
        class Cart:
            def __init__(self): self.⟦items|lines⟧ = []
            def size(self): return len(self.«items»)
    """,
    "python: an abstract method": """
        #- a.py
        from abc import ABC, abstractmethod
        class Store(ABC):
            @abstractmethod
            def ⟦get|load⟧(self): ...
        #- b.py
        from a import Store
        class «Disk»(Store):
            def get(self): ...
    """,
    "typescript: a method, and a parameter of an arrow function": """
        #- cart.ts
        export class Cart { ⟦add|put⟧() {} }
        export const total = (prices: number[]⟦|, tax: number⟧) => 0
        #- app.ts
        import { Cart, total } from './cart'
        function fill(cart: Cart) { cart.«add»() }
        «total»([])
    """,
    "typescript: an interface": """
        #- a.ts
        export interface Store { get(): void⟦|; put(): void; drop?(): void⟧ }
        #- b.ts
        import type { Store } from './a'
        export class «Disk» implements Store { get() {} }
        export abstract class Half implements Store { get() {} abstract put(): void }
    """,
    "go: a method, a parameter and a field": """
        #- go.mod
        module example.com/shop
        #- cart/cart.go
        package cart
        type Cart struct{ ⟦Size int|⟧ }
        func (c *Cart) ⟦Add|Put⟧() {}
        func Total(prices []int⟦|, tax int⟧) {}
        #- main.go
        package main
        import "example.com/shop/cart"
        func run(c *cart.Cart) {
            c.«Add»()
            cart.«Total»(nil)
            print(c.«Size»)
            _ = cart.Cart{«Size»: 1}
        }
    """,
    "go: an interface": """
        #- a.go
        package shop
        type Store interface { Get()⟦|; Put()⟧ }
        #- b.go
        package shop
        type Disk struct{}
        func (d Disk) Get() {}
        func open(disk Disk) Store { return «disk» }
    """,
    "go: an interface that the use does not name": """
        #- a.go
        package shop
        type Store interface { Get()⟦|; Put()⟧ }
        var Current Store
        #- b.go
        package shop
        type Disk struct{}
        func (d Disk) Get() {}
        func use(disk Disk) { Current = «disk» }
    """,
    "rust: a method, a parameter and a field": """
        #- src/lib.rs
        mod app;
        pub struct Cart { ⟦pub size: u8|⟧ }
        impl Cart { pub fn ⟦add|put⟧(&self) {} }
        pub fn total(prices: &[u8]⟦|, tax: u8⟧) {}
        #- src/app.rs
        use crate::{total, Cart};
        fn run(cart: &Cart) {
            cart.«add»();
            «total»(&[]);
            println!("{}", cart.«size»);
        }
    """,
    "rust: a trait": """
        #- src/lib.rs
        mod disk;
        pub trait Store { fn ⟦get|load⟧(&self); fn size(&self) {} }
        #- src/disk.rs
        struct Disk;
        impl crate::Store for «Disk» {
            fn «get»(&self) {}
        }
    """,
    "java: a method, a parameter and a field": """
        #- shop/Cart.java
        package shop;
        class Cart { ⟦int size;|⟧ void ⟦add|put⟧() {} Cart(⟦|int room⟧) {} }
        #- shop/App.java
        package shop;
        class App {
          void run(Cart cart) {
            cart.«add»();
            new «Cart»();
            int n = cart.«size»;
          }
        }
    """,
    "java: a type that is used outside any class": """
        #- shop/Cart.java
        package shop;
        @interface ⟦Kept|Stored⟧ {}
        #- shop/App.java
        package shop;
        @«Kept» class App {}
    """,
    "cpp: a function that is used in a namespace": """
        #- shop.hpp
        namespace shop { inline int ⟦rate|tax⟧() { return 1; } }
        #- app.cpp
        #include "shop.hpp"
        namespace shop { int due = «rate»(); }
    """,
    "java: an abstract class below a library's, and a renamed override": """
        #- Feed.java
        abstract class Feed extends java.io.InputStream { ⟦|abstract void rewind();⟧ }
        class «Disk» extends Feed { public int read() { return 0; } }
        #- Store.java
        class Store { void load() {} }
        class Cache extends Store { @Override void ⟦load|«loadAll»⟧() {} }
    """,
    "typescript: a private name, and an object that satisfies a type": """
        #- a.ts
        export class Cart { ⟦#sum|#total⟧() {} pay() { this.«#sum»() } }
        export interface Item { name: string⟦|; price: number⟧ }
        export const item = «{» name: '' } satisfies Item
    """,
    "go: an argument that is a call with one result": """
        #- a.go
        package shop
        func Total(n int⟦|, tax int⟧) {}
        func one() int { return 1 }
        func two() (int, int) { return 1, 2 }
        #- b.go
        package shop
        func run(n int8) {
            «Total»(one())
            «Total»(int(n))
            Total(⟦1|two()⟧)
        }
    """,
    "c: a body that leaves its prototype, and a prototype that leaves its body": """
        #- shop.h
        SHOP_EXTERN int total(int n);
        int rate(⟦void|int year⟧);
        int both(int n⟦|, int m⟧);
        #- shop.c
        #include "shop.h"
        int «total»(int n⟦|, int tax⟧) { return n; }
        int «rate»(void) { return 1; }
        int both(int n⟦|, int m⟧) { return n; }
    """,
    "java: an interface that extends a library's": """
        #- Store.java
        interface Store extends java.io.Closeable { ⟦|int size();⟧ }
        #- Disk.java
        abstract class Base implements Store { public void close() {} }
        class «Disk» extends Base {}
    """,
    "java: an interface": """
        #- Store.java
        interface Store { void get(⟦|int id⟧); }
        #- Disk.java
        class «Disk» implements Store {
          @Override public void «get»() {}
        }
    """,
    "csharp: a method, a parameter, a property and an interface": """
        #- Cart.cs
        namespace Shop;
        interface IStore { ⟦|void Put();⟧ }
        class Cart { ⟦public int Size { get; }|⟧ public void ⟦Add|Put⟧() {} public void Pay(⟦|int tax⟧) {} }
        #- App.cs
        namespace Shop;
        class «App» : IStore {
          void Run(Cart cart) {
            cart.«Add»();
            cart.«Pay»();
            var n = cart.«Size»;
          }
        }
    """,
    "c: a function, a parameter, a field and a body": """
        #- shop.h
        struct cart { int id; ⟦int size;|⟧ };
        int ⟦add|put⟧(void);
        int total(int price⟦|, int tax⟧);
        int pay(void);
        #- shop.c
        #include "shop.h"
        ⟦int pay(void) { return 0; }|⟧
        #- app.c
        #include "shop.h"
        void run(struct cart *cart) {
          «add»();
          «total»(1);
          cart->«size» = 1;
          «pay»();
        }
    """,
    "cpp: a method and an override": """
        #- store.h
        class Store { public: virtual void ⟦get|load⟧() {} };
        #- disk.cc
        #include "store.h"
        class Disk : public Store {
          void «get»() override {}
        };
        void run(Store *store) { store->«get»(); }
    """,
}

SOUND = {
    "go: a function that moved to another file of its package": """
        #- a.go
        package shop
        ⟦func total() {}|⟧
        func run() { total() }
        #- b.go
        package shop
        ⟦|func total() {}⟧
    """,
    "rust: a block that became a derive, and a function that a macro now makes": """
        #- src/lib.rs
        ⟦|#[derive(Default)]⟧
        struct Cart;
        ⟦impl Default for Cart { fn default() -> Self { Cart } }|⟧
        ⟦fn total() {}|make!(total);⟧
        fn run() { Cart::default(); total(); }
    """,
    "java: an override of a library's method": """
        #- Cart.java
        class Cart extends java.util.ArrayList<String> { ⟦@Override public void clear() {}|⟧ }
        #- App.java
        class App { void run(Cart cart) { cart.clear(); } }
    """,
    "java: accessors that an annotation now makes, and a new overload": """
        #- Cart.java
        ⟦|@lombok.Getter⟧
        class Cart { int size; ⟦int getSize() { return size; }|⟧ void add() {} ⟦|void add(int n) {}⟧ }
        #- App.java
        class App { int run(Cart cart) { cart.add(); return cart.getSize(); } }
    """,
    "csharp: a method that became an extension": """
        #- Cart.cs
        class Cart { ⟦public void Add() {}|⟧ }
        ⟦|static class Carts { public static void Add(this Cart cart) {} }⟧
        #- App.cs
        class App { void Run(Cart cart) { cart.Add(); } }
    """,
    "java: an interface that a library's class, or any object, serves": """
        #- Store.java
        interface Store { ⟦|int size();⟧ }
        interface Named { ⟦|String toString();⟧ }
        #- Disk.java
        class Disk extends java.util.ArrayList<String> implements Store {}
        class Tag implements Named {}
    """,
    "cpp: the arguments of a macro that declares a function": """
        #- shop_test.cc
        ⟦class Shop {};|⟧
        TEST(Shop, Sums) { }
    """,
    "cpp: a new use of a constructor that has an attribute": """
        #- lock.h
        class Mutex {};
        class Lock {
         public:
          explicit Lock(Mutex* mu) TAKES_LOCK(mu) : mu_(mu) {
            this->mu_->Take();
          }
          Lock(const Lock&) = delete;
         private:
          Mutex* const mu_;
        };
        #- app.cc
        #include "lock.h"
        struct State { State(⟦|int n⟧) {} ⟦|Mutex mu;⟧ };
        void run(State* state) { ⟦|Lock l(&state->mu);⟧ }
    """,
    "c: a function that became a macro": """
        #- shop.h
        ⟦int total(int n);|#define total(n) (n)⟧
        #- app.c
        #include "shop.h"
        int run(void) { return total(1); }
    """,
    "javascript: a call may leave arguments out": """
        #- a.js
        export function total(prices⟦|, tax⟧) {}
        total([])
    """,
}


def versions(case):
    """The marks stand in the new version."""
    pieces = case.replace("⟧", "⟦").split("⟦")
    before, after = (
        "".join(part.split("|")[side] if at % 2 else part for at, part in enumerate(pieces)) for side in (0, 1)
    )
    return unmarked(before), after


@pytest.mark.parametrize("case", BREAKS.values(), ids=BREAKS)
def test_an_edit_that_breaks_the_build(project, case):
    assert check(project, *versions(case))


@pytest.mark.parametrize("case", SOUND.values(), ids=SOUND)
def test_an_edit_that_does_not(project, case):
    assert check(project, *versions(case)) == []


def test_a_syntax_error_elsewhere_does_not_let_another_class_s_member_excuse_a_use(project):
    table = "#- table.h\nclass Table {\n  int size();\n  int count_;\n};\n"
    others = """#- queue.h
class Queue { int count_; };
#- table.cc
#include "table.h"
int Table::size() { return «count_»; }
int broken() { return 1 +* ; }
"""
    check(project, table + others, table.replace("  int count_;\n", ""))
