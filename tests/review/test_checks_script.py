"""JavaScript and TypeScript. A mark is where a finding must stand, and none may elsewhere."""

import pytest

from tests.support.checks import check, checked
from tests.support.files import unmarked

SHOP = "#- shop.ts\nexport function total() {}\n"
RENAMED = "#- shop.ts\nexport function totals() {}\n"


@pytest.mark.parametrize(
    "use",
    [
        "import { «total» } from './shop'\ntotal()",
        "import { «total» as sum } from './shop.js'",
        "import type { «total» } from './shop'",
        "export { «total» } from './shop'",
        "import * as shop from './shop'\nconst a = <p>😀{shop.«total»()}</p>",
        "const { «total» } = require('./shop')",
        "require('./shop').«total»()",
        "async function f() {\n  const { «total» } = await import('./shop')\n}",
        "import { total } from 'shop'",
        "import * as shop from './shop'\n// shop.total\n'shop.total'",
        "import * as shop from './shop'\nfunction f(shop) { shop.total() }",
        "import * as shop from './shop'\nfunction f(order) { order.total() }",
        "async function f() { (await import('./shop')).«total»() }",
        "try { const { total } = require('./shop') } catch {}",
        "// @ts-expect-error\nimport { total } from './shop'",
        "import { neverThere } from './shop'",
    ],
)
def test_ways_to_use_an_export(project, use):
    check(project, f"{SHOP}#- app.tsx\n{use}\n", RENAMED)


@pytest.mark.parametrize(
    "export",
    [
        "export const total = 1",
        "export class total {}",
        "export interface total {}",
        "export type total = 1",
        "export enum total {}",
        "export namespace total {}",
        "export declare const total: 1",
        "export declare function total(): void",
        "export const { total } = make()",
        "const sum = 1\nexport { sum as total }",
        "export { total } from 'package'",
        "export * as total from 'package'",
    ],
)
def test_ways_to_export(project, export):
    check(project, SHOP + "#- app.ts\nimport { total } from './shop'\n", f"#- shop.ts\n{export}\n")
    check(project, "#- app.ts\nimport { «total» } from './shop'\n", RENAMED)


@pytest.mark.parametrize(
    "shop", ["export * from 'package'", "export = make()", "export function total( {", "module.exports = make()"]
)
def test_silence_where_the_name_may_still_be_there(project, shop):
    check(project, SHOP + "#- app.ts\nimport { total } from './shop'\n", f"#- shop.ts\n{shop}\n")


def test_the_default_export(project):
    before = "#- shop.js\nexport default function () {}\n#- app.js\nimport «shop» from './shop'\n"
    [finding] = check(project, before, "#- shop.js\nexport function shop() {}\n")
    assert finding.title == "The default export no longer exists"


@pytest.mark.parametrize("export", ["exports.{} = 1", "module.exports = {{ {}() {{}} }}", "module.exports.{} = 1"])
def test_common_js(project, export):
    app = "#- app.js\nconst shop = require('./shop')\nshop.«total»()\n"
    check(project, f"#- shop.js\n{export.format('total')}\n{app}", f"#- shop.js\n{export.format('sum')}\n")


def test_an_object_that_is_the_default_export(project):
    shop = "#- shop.js\nconst a = 1\nexport default {{ {}: a }}\n"
    check(project, shop.format("total") + "#- app.js\nimport shop from './shop'\nshop.«total»()\n", shop.format("sum"))


def test_through_barrels_and_aliases(project):
    before = """
        #- tsconfig.json
        { "extends": "./base", /* a comment */ }
        #- base.json
        { "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }
        #- src/shop/money.ts
        export const total = 1
        #- src/shop/index.ts
        export * from './money'
        #- src/a.ts
        import { «total» } from '@/shop'
        #- src/shop/b.ts
        import { «total» } from '.'
    """
    check(project, before, "#- src/shop/money.ts\nexport {}\n")


def test_through_barrels_of_any_name(project):
    barrels = "#- all.ts\nexport * from './shop'\n#- internal.ts\nexport * from './all'\n"
    check(project, f"{SHOP}{barrels}#- app.ts\nimport {{ «total» }} from './internal'\n", RENAMED)


def test_a_deleted_module(project):
    check(project, SHOP + "#- app.ts\nimport '«./shop»'\nimport('«./shop.js»')\n", "", deleted=["shop.ts"])


@pytest.mark.parametrize("path", ["shop.js", "shop/index.ts", "shop.d.ts", "shop.vue"])
def test_a_module_that_took_another_form(project, path):
    app = "#- app.ts\nimport { total } from './shop'\n"
    check(project, SHOP + app, f"#- {path}\nexport const total = 1\n", deleted=["shop.ts"])


@pytest.mark.parametrize("path", ["app.ts", "app.d.ts"])
def test_a_declaration_file(project, path):
    app = f"#- shop.js\n#- {path}\nimport {{ «Cart», Item }} from './shop'\n"
    before = "#- shop.d.ts\nexport interface Cart {}\nexport interface Item {}\n"
    check(project, before + app, "#- shop.d.ts\ninterface Item {}\nexport declare const size: 1\n")


@pytest.mark.parametrize("kind", ["c", "m"])
def test_an_ending_that_names_its_module_system(project, kind):
    types = "export interface Cart {}\n"
    before = f"#- index.d.ts\n{types}#- index.d.{kind}ts\n{types}"
    check(project, before, f"#- index.d.ts\nexport {{ Cart as Basket }} from './index.{kind}js'\n")


def test_uses_in_the_same_file(project):
    uses = "export const a = «total»()\nconst b = <«total».c />\nconst d = { «total» }\nfunction e(f: «total») {}\n"
    check(project, f"#- a.tsx\nclass total {{}}\n{unmarked(uses)}", f"#- a.tsx\n{uses}")


def test_a_removed_name_that_the_platform_has_too(project):
    check(project, "#- a.js\nfunction fetch() {}\nexport default fetch\n", "#- a.js\nexport default fetch\n")


@pytest.mark.parametrize(
    "use",
    [
        "new Cart().«add»()",
        "const cart = new Cart()\ncart.«add»()",
        "function f(cart: Cart) { cart.«add»() }",
        "class Big extends Cart { fill() { [].map(() => this.«add»()) } }",
        "class Big extends Cart { add() { super.«add»() } }",
        "class Big extends Cart { fill() { return function () { this.add() } } }",
        "let cart = new Cart()\ncart = other\ncart.«add»()",
        "function f(cart) { cart.add() }",
        "function f() { const cart = new Cart(); cart.«add»() }\nfunction g(cart: Cart) {}",
        "function f() { const cart = new Cart() }\nfunction g(cart) { cart.add() }",
        "function f() { let cart = new Cart(); cart = other; cart.«add»() }",
        "function f(cart = new Cart()) { cart.«add»() }",
    ],
)
def test_a_removed_method(project, use):
    before = f"#- cart.ts\nexport class Cart {{ add() {{}} }}\n#- app.ts\nimport {{ Cart }} from './cart'\n{use}\n"
    check(project, before, "#- cart.ts\nexport class Cart {}\n")


@pytest.mark.parametrize(
    "use",
    [
        "let cart = new Cart()\ncart = other\ncart.add()",
        "function f() { let cart = new Cart(); cart = other; cart.add() }",
        "function f(cart = new Cart()) { cart.add() }",
        "Cart.prototype.add = () => {}\nnew Cart().add()",
    ],
)
def test_a_variable_of_javascript_may_hold_anything(project, use):
    before = f"#- cart.js\nexport class Cart {{ add() {{}} }}\n#- app.js\nimport {{ Cart }} from './cart'\n{use}\n"
    check(project, before, "#- cart.js\nexport class Cart {}\n")


def test_a_removed_method_that_every_object_has(project):
    use = "export default new Cart().toString()\n"
    check(project, "#- a.js\nclass Cart { toString() {} }\n" + use, "#- a.js\nclass Cart {}\n" + use)


def test_a_removed_member_of_an_enum(project):
    before = "#- a.ts\nexport enum Size { S, M = 2 }\n#- b.ts\nimport { Size } from './a'\nSize.S\nSize.«M»\n"
    check(project, before, "#- a.ts\nexport enum Size { S }\n")


ITEM = "#- item.ts\nexport interface Item {{ name: string; {} }}\n"


@pytest.mark.parametrize(
    "use",
    [
        "const item: Item = «{» name: '' }",
        "function make(): Item[] { return [«{» name: '' }] }",
        "function add(item?: Item) {}\nadd(«{» name })",
        "const item: Partial<Item> = { name: '' }",
        "const item: Omit<Item, 'price'> = { name: '' }",
        "const item = { name: '' } as Item",
        "const item: Item = { name: '', ...rest }",
        "const item: Item = { name: '', price: 1 }",
    ],
)
def test_an_object_that_lacks_a_new_property(project, use):
    app = f"#- app.ts\nimport type {{ Item }} from './item'\n{use}\n"
    check(project, ITEM.format("price?: number") + app, ITEM.format("price: number"))


def test_a_removed_method_of_a_typed_class_that_sets_members_by_name(project):
    cart = "#- cart.ts\nexport class Cart {{ constructor(key: 'a') {{ this[key] = 1; this.{}() }} {} }}\n"
    check(project, cart.format("add", "add() {}"), cart.format("«add»", ""))


def test_a_type_may_use_a_global_namespace_with_no_import(project):
    uses = "export let node: React.ReactNode\nexport function f() {{ {}.useState() }}\n"
    before = "#- a.ts\nimport * as React from 'react'\n" + uses.format("React")
    check(project, before, "#- a.ts\n" + uses.format("«React»"))


def test_a_bundles_own_require_names_no_file(project):
    bundle = "#- bundle.js\nmodules.push(function (require) { require('./auth') })\nrequire('«./gone»')\n"
    assert check(project, "#- main.js\nlet count\n", bundle)


def test_a_function_that_moves_to_the_global_object_still_exists(project):
    before = "#- setup.js\nexport {}\nfunction token() {}\nfunction key() {}\n"
    after = "#- setup.js\nexport {}\nglobalThis.token = function () {}\nother.key = 1\ntoken()\n«key»()\n"
    assert check(project, before + "token()\nkey()\n", after)


def test_a_type_argument_may_make_a_parameter_void(project):
    library = """#- lib.ts
type Factory<Options> = (options: Options) => number
export function define<Options>(factory: Factory<Options>): Factory<Options> { return factory }
export function keep<Value>(value: Value) {}
export default define<void>(() => 1)
"""
    check(project, library, '#- app.ts\nimport make, { keep } from "./lib"\nmake()\n«keep»()\n')


def test_a_default_value_does_not_take_the_place_of_a_declared_type(project):
    library = """#- lib.ts
interface Options {{ base?: string }}
type Factory<T> = (options: T) => number
const make: Factory<Options> = {}
export default make
"""
    use = '#- app.ts\nimport make from "./lib"\nmake({ base: "." })\n'
    check(project, library.format("((options = {}) => 1)") + use, library.format("(options = {}) => 1"))


@pytest.mark.parametrize("owner", ["schema.statics", "schema.methods", "User.prototype"])
@pytest.mark.parametrize("left", ["{}.isUsed = function () {{}}\n", ""])
def test_a_method_that_an_assignment_gave_is_unjudged_while_its_name_is_called(project, owner, left):
    model = (
        "#- user.js\nconst mongoose = require('mongoose')\nconst schema = mongoose.Schema({})\n"
        "const User = mongoose.model('User', schema)\nmodule.exports = User\n"
    )
    project.write("#- app.js\nconst User = require('./user')\nUser.isTaken('a')\n")
    result = checked(project, f"{model}{owner}.isTaken = function () {{}}\n", model + left.format(owner))
    reason = "app.js:2 may still use isTaken, but the type of the receiver is not known"
    assert (result.findings, [omission.reason for omission in result.unjudged]) == ([], [reason])


def test_an_assigned_method_that_moves_into_its_class_is_not_unjudged(project):
    project.write("#- app.js\nexport const fill = (cart) => cart.addItem()\n")
    before = "#- cart.js\nfunction Cart() {}\nCart.prototype.addItem = function () {}\n"
    result = checked(project, before, "#- cart.js\nclass Cart { addItem() {} }\n")
    assert (result.findings, result.unjudged) == ([], [])
