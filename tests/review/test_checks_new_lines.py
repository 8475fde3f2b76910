"""The lines that a change adds. Each case is a library, and a new file that uses it rightly and wrongly."""

import pytest

from tests.support.checks import check

LIB = """#- lib.py
def f(a): ...
class Cart:
    def __init__(self, owner): self.items = []
    def add(self, item): ...
"""

FAULTS = {
    "python": LIB
    + """#- app.py
import lib
import requests
from lib import «nope»
from lib import Cart
from «.gone» import thing
lib.«g»(1)
lib.«f»(1, 2)
lib.«f»(b=1)
lib.f(1)
«Cart»()
Cart(1).«remove»(1)
Cart(1).add(Cart(1).items)
«never_defined»()
requests.anything(1, 2)
class Till:
    def ring(self, price):
        self.«beep»(price)
""",
    "typescript": """#- lib.ts
export function f(a: number) {}
export class Cart { add(item: string) {} }
#- app.ts
import { f, Cart, «nope» } from "./lib"
import * as lib from "./lib"
import { thing } from "«./gone»"
import { anything } from "left-pad"
lib.«g»(1)
«f»(1, 2)
f(1)
new Cart().«remove»("a")
new Cart().add(anything(1))
import("./lib").then((loaded) => loaded.f(1))
const loading = import("./lib")
loading.catch(() => {})
const awaited = await import("./lib")
awaited.«h»()
let cart: import("./lib").Cart
""",
    "go": """#- go.mod
module shop
#- lib/lib.go
package lib
func F(a int) {}
type Cart struct{ Size int }
#- app.go
package main
import ("fmt"; "shop/lib")
func main() {
	lib.«G»(1)
	lib.«F»(1, 2)
	lib.F(1)
	cart := lib.Cart{}
	cart.«Add»()
	fmt.Println(cart.Size)
	«missing»()
}
""",
    "rust": """#- Cargo.toml
[package]
name = "shop"
#- src/lib.rs
pub mod app;
pub fn f(a: u8) {}
pub struct Cart { pub size: u8 }
#- src/app.rs
use crate::«nope»;
fn run(cart: crate::Cart) {
    crate::«g»(1);
    crate::«f»(1, 2);
    crate::f(cart.size);
    cart.«weight»;
    cart.into();
}
""",
    "java": """#- Cart.java
class Cart { void add(int item) {} Cart find(String... keys) {} Item find(String key) {} }
class Item { int price; }
#- App.java
class App {
  void run(Cart cart) {
    cart.«remove»(1);
    cart.«add»(1, 2);
    cart.add(cart.hashCode());
    cart.add(cart.find("a").price);
    «missing»();
  }
}
""",
    "csharp": """#- Cart.cs
static class Prices { public static void Add(int item) {} }
#- App.cs
class App {
  record struct Info(int Scale, int Precision);
  bool Equals(App other) => Equals(this, other);
  void Run() {
    Prices.«Remove»(1);
    Prices.«Add»(1, 2);
    Prices.Add(1);
    Info empty = new();
    Info partial = «new»(1);
  }
}
""",
    "c": """#- lib.h
int f(int a);
#- app.c
#include "lib.h"
int main(void) {
  «f»(1, 2);
  return f(puts("a"));
}
""",
}


def versions(case):
    library, mark, new_file = case.rpartition("#- ")
    return library, mark + new_file


@pytest.mark.parametrize("case", FAULTS.values(), ids=FAULTS)
def test_a_new_use_that_does_not_exist_or_fit(project, case):
    assert check(project, *versions(case))


def test_the_words_for_each(project):
    after = "#- app.py\nimport lib\nlib.«f»(1, 2)\nlib.«Carts»\n"
    misfit, undefined = check(project, LIB, after)
    assert misfit.message == "This call raises TypeError: too many positional arguments."
    assert (undefined.title, undefined.message) == (
        "`Carts` does not exist",
        "`lib.py` has no `Carts`. Did you mean `Cart`?",
    )


def test_a_fault_that_was_there_before_is_not_the_changes(project):
    app = "#- app.py\nimport lib\nlib.g(1)\nlib.f(1, 2)\n"
    check(project, LIB + app, app.replace("import lib", "import os\nimport lib") + "lib.«h»(os)\n")


def test_silence_where_the_graph_does_not_see_everything(project):
    after = """
        #- app.py
        from web import Model, inject
        import lib
        class Order(Model):
            def total(self):
                return self.objects
        class Lazy:
            def __getattr__(self, name): ...
        @inject
        def view(request, db): ...
        view(Lazy().anything)
        type Table[K, V: int] = dict[K, V]
        class TestArrays:
            def frozen(array):
                return array.flags
            cases = [frozen([])]
        lib.later = 1
        lib.later
        if hasattr(lib, "new"):
            lib.new()
        try:
            from lib import fast
        except ImportError:
            pass
        #- starred.py
        from web import *
        route()
        #- tests/fixtures/broken.py
        from lib import nope
        #- tests/highlighting/source/sample.py
        from lib import nope
    """
    check(project, LIB, after)


def test_nullable_values_and_the_pairs_of_a_dictionary_have_members_of_their_own(project):
    use = """#- App.cs
class App {
    bool Has(Size? size) { return size.HasValue && size.Value == Size.«Large»; }
    string Find(Dictionary<string, State> states) { return states.First(pair => true).Key; }
}
"""
    check(project, "#- Types.cs\nenum Size { Small }\nclass State {}\n", use)
