"""Small projects in which nearly every line decides what a name in another file refers to."""

PROJECTS = {
    "python": """
        #- shop/__init__.py
        from .cart import Cart as Basket
        from .make import *
        #- shop/base.py
        class Base:
            def add(self, item): ...
            def total(self): ...
        class Other:
            def add(self): ...
            def total(self): ...
        #- shop/cart.py
        from shop.base import Base, Other
        class Cart(Base):
            def __init__(self): self.spare = Other()
            def total(self): return super().total()
        #- shop/make.py
        from shop import again, cart
        def make(n):
            if n: return again.remake(n)
            return cart.Cart()
        def spare(): return make(0).spare
        #- shop/again.py
        from shop.make import make
        def remake(n): return make(n - 1)
        #- app.py
        from shop import Basket, again, make, spare
        make(1).add(1)
        again.remake(1).total()
        spare().add()
        Basket().total()
        #- conftest.py
        import pytest, shop
        @pytest.fixture
        def cart(): return shop.make(1)
        #- test_app.py
        def test_add(cart): cart.add(1)
    """,
    "script": """
        #- tsconfig.json
        { "compilerOptions": { "paths": {
        "@/*": ["./lib/*"]
        } } }
        #- lib/cart.ts
        export interface Adder { add(n: number): void }
        export class Cart implements Adder { add(n: number) {} }
        export class Other { add(n: number) {} }
        export default function make() { return new Cart() }
        export const tools = { other: () => new Other() }
        #- lib/index.ts
        export * from './cart'
        export { default as build } from './cart'
        #- lib/old.js
        const { Other } = require('./cart')
        module.exports = function old() { return new Other() }
        #- globals.d.ts
        declare function shared(): void
        #- app.ts
        import { build, tools, Adder } from '@/index'
        import old from './lib/old'
        build().add(1)
        tools.other().add(1)
        old().add(shared())
        function run(adder: Adder) { adder.add(1) }
    """,
    "go": """
        #- go.mod
        module example.com/shop
        #- cart/cart.go
        package cart
        type Base struct{ Size int }
        type Other struct{ Size int }
        type Cart struct{ Base }
        type Adder interface{ Add(n int) }
        func Make() *Cart { return nil }
        #- cart/add.go
        package cart
        func (b Base) Add(n int) { b.Size = n }
        func (o Other) Add(n int) { Make().Add(n) }
        #- main.go
        package main
        import "example.com/shop/cart"
        func main() { cart.Make().Add(cart.Make().Size) }
        func run(adder cart.Adder) { adder.Add(1) }
    """,
    "rust": """
        #- Cargo.toml
        [package]
        name = "shop"
        #- src/lib.rs
        pub mod cart;
        mod adding;
        pub use cart::Cart as Basket;
        pub trait Adder { fn add(&self) {} }
        #- src/cart.rs
        pub struct Cart { pub spare: Other }
        pub struct Other;
        pub fn make() -> Cart { todo!() }
        #- src/adding.rs
        use crate::cart::*;
        use crate::Adder;
        impl Cart { pub fn total(&self) { self.spare.add() } }
        impl Adder for Other { fn add(&self) { make().total() } }
        impl Adder for Cart {}
        #- src/main.rs
        use shop::{cart::make, Adder, Basket};
        fn main() { make().add(); make().spare.add() }
        fn run(basket: Basket) { basket.total() }
    """,
    "java": """
        #- shop/Base.java
        package shop;
        public class Base {
        public void add(int n) {}
        public void add(Base other) {}
        }
        #- shop/Cart.java
        package shop;
        public class Cart extends Base {
        public Other spare;
        public static Cart make() { return new Cart(); }
        }
        #- shop/Other.java
        package shop;
        public interface Other { Cart add(int n); }
        #- app/Main.java
        package app;
        import shop.*;
        import static shop.Cart.make;
        class Main {
        void run() { make().add(make()); make().spare.add(1).add(2); }
        void give(Other other) { give(n -> Cart.make()); }
        }
    """,
    "kotlin": """
        #- shop/Base.java
        package shop;
        public class Base {
        public Other getSpare() { return MakeKt.make().getOwn(); }
        public void add(int n) {}
        }
        #- shop/Cart.kt
        package shop
        class Cart(val own: Other) : Base()
        class Other {
        fun add(n: Int = 1) = this
        }
        #- shop/Make.kt
        package shop
        fun make() = Cart(Other())
        fun Cart.total() = spare
        fun build(block: Cart.() -> Unit) {}
        #- app/Main.kt
        package app
        import shop.*
        import shop.make as fresh
        fun main() = fresh().total().add(n = 2).add()
        fun other() = build { add(1); own.add() }
    """,
    "php": r"""
        #- Base.php
        <?php namespace Shop;
        class Base { public function add($n) {} }
        trait Totals { public function total(): Other {} }
        #- Cart.php
        <?php namespace Shop;
        class Cart extends Base {
        use Totals;
        public function __construct(public Other $spare) {}
        public static function make(): static {}
        }
        #- Other.php
        <?php namespace Shop;
        class Other { public function add($n) {} }
        function make() { return Cart::make(); }
        #- app.php
        <?php namespace App;
        use Shop\Cart as Basket;
        use function Shop\make;
        Basket::make()->add(1); make()->spare->add(2); make()->total()->add(3);
    """,
    "ruby": """
        #- base.rb
        module Shop
        class Base; def add(n); end; end
        class Other; def add(n); end; end
        end
        #- cart.rb
        module Shop
        class Cart < Base
        include Totals
        def self.make = Cart.new
        end
        end
        #- more.rb
        class Shop::Cart; def spare = Shop::Other.new; end
        module Totals; def total = Shop::Other.new; end
        def make = Shop::Cart.make
        #- app.rb
        require "more"
        make.add(1); make.spare.add(2)
        Shop::Cart.make.total.add(3)
    """,
    "csharp": """
        #- Usings.cs
        global using Shop;
        #- Cart.cs
        namespace Shop;
        public partial class Cart { public static Cart Make() => new Cart(); }
        public class Other { public void Add(int n) {} }
        #- More.cs
        namespace Shop;
        public partial class Cart { public Other Spare; public void Add(int n) {} }
        public static class More { public static Other Total(this Cart cart) => cart.Spare; }
        #- App.cs
        namespace App;
        class Main { void Run() { Cart.Make().Add(1); Cart.Make().Total().Add(2); } }
    """,
    "c": """
        #- base.h
        struct Other { void add(int n); };
        struct Base { void add(int n); Other spare; };
        #- cart.h
        #include "base.h"
        struct Cart : Base { int total(); };
        Cart make();
        #- cart.cpp
        #include "cart.h"
        void Base::add(int n) { spare.add(n); }
        int Cart::total() { add(1); }
        Cart make() {}
        #- other.cpp
        #include "base.h"
        static Other make() {}
        void spare() { make().add(1); }
        #- main.cpp
        #include "cart.h"
        int main() { make().add(make().total()); make().spare.add(1); }
    """,
}
