"""Projects are laid out as their own tools read them. The marks are the resolved uses of `total`, and all of them."""

import pytest

from tests.index.test_resolution import edges, marked

CASES = {
    "package.json: imports": """
        #- package.json
        { "imports": { "#lib/*": "./src/lib/*.ts", "#lib/old/*": null, "#tax": { "node": "./dist/lib/tax.js" },
                       "#other": "left-pad" } }
        #- src/lib/tax.ts
        export const total = 1
        #- src/a.ts
        import { «total» } from '#lib/tax'
        import { «total» as built } from '#tax'
        import { total as other } from '#other'
        #- inner/package.json
        {}
        #- inner/b.ts
        import { total } from '#lib/tax'
    """,
    "package.json: the most specific export": """
        #- lib/package.json
        { "name": "lib", "exports": { "./*": "./src/*.ts", "./tax": "./src/v2/tax.ts", "./new/*": "./src/v2/*.ts",
                                      "./v2/*": null } }
        #- lib/src/v2/tax.ts
        export const total = 1
        #- lib/src/tax.ts
        #- lib/src/new/tax.ts
        #- a.ts
        import { «total» } from 'lib/tax'
        import { «total» as longer } from 'lib/new/tax'
        import { total as withheld } from 'lib/v2/tax'
    """,
    "tsconfig: the referenced config that covers the file": """
        #- tsconfig.json
        { "files": [], "references": [{ "path": "./tsconfig.node.json" }, { "path": "./config" }] }
        #- config/tsconfig.json
        { "references": [{ "path": "../tsconfig.web.json" }, { "path": ".." }] }
        #- tsconfig.node.json
        { "include": ["src/**/*"], "exclude": ["src/web"], "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }
        #- tsconfig.web.json
        { "include": ["src/web"], "compilerOptions": { "paths": { "@/*": ["./src/web/*"] } } }
        #- src/web/tax.ts
        export const total = 1
        #- src/tax.ts
        #- src/web/a.ts
        import { «total» } from '@/tax'
        #- src/b.ts
        import { total } from '@/tax'
        import { «total» as web } from '@/web/tax'
    """,
    "tsconfig: the last of several bases, from a package": """
        #- config/package.json
        { "name": "@shop/config" }
        #- config/web.json
        { "compilerOptions": { "paths": { "~/*": ["${configDir}/src/*"] } } }
        #- app/old.json
        { "extends": "./tsconfig", "compilerOptions": { "paths": { "~/*": ["./old/*"] } } }
        #- app/tsconfig.json
        { "extends": ["./old.json", "@shop/config/web.json"] }
        #- app/src/tax.ts
        export const total = 1
        #- app/a.ts
        import { «total» } from '~/tax'
    """,
    "cargo: renamed, inherited, patched and downloaded dependencies": """
        #- Cargo.toml
        [workspace.dependencies]
        shared-tax = { path = "rates", package = "shop-rates" }
        #- rates/Cargo.toml
        package.name = "shop-rates"
        #- rates/src/lib.rs
        pub fn total() {}
        #- app/Cargo.toml
        package.name = "app"
        dependencies.tax = { path = "../rates", package = "shop-rates" }
        dependencies.shop-rates = "0.1"
        target.'cfg(unix)'.dev-dependencies.shared-tax.workspace = true
        #- app/src/main.rs
        fn main() { tax::«total»(); shared_tax::«total»(); shop_rates::total(); }
        #- fuzz/Cargo.toml
        package.name = "fuzz"
        dependencies.old = { version = "0.1", package = "shop-rates" }
        patch.crates-io.shop-rates.path = "../rates"
        [workspace]
        #- fuzz/src/main.rs
        fn main() { old::«total»(); }
    """,
    "uv: a namespace package in several members": """
        #- rates/pyproject.toml
        tool.uv.build-backend.module-root = "python"
        #- rates/python/shop/tax.py
        def total(): ...
        #- cart/pyproject.toml
        #- cart/src/shop/cart.py
        from shop.tax import «total»
        from .tax import «total» as near
        from . import tax
        tax.«total»()
        #- app/main.py
        import shop.tax
        shop.tax.«total»()
    """,
    "python: a script's folder comes before the standard library": """
        #- tools/statistics.py
        def total(): ...
        #- tools/report.py
        from statistics import «total»
        #- other/report.py
        from statistics import total
    """,
    "python: not in a folder that is imported as a package": """
        #- app/statistics.py
        def total(): ...
        #- app/report.py
        from statistics import total
        #- main.py
        import app.report
    """,
    "python: not for a built-in module": "#- time.py\ndef total(): ...\n#- a.py\nfrom time import total\n",
}


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_an_import_leads_where_the_tool_says(project, index, files):
    assert edges(index, project.write(files).snapshot(), "total") == marked(project)


@pytest.mark.parametrize("manifest", ["[", '{"imports": 1, "references": [1], "extends": 2, "compilerOptions": []}'])
def test_a_manifest_that_is_wrong_leaves_relative_imports_alone(project, index, manifest):
    project.write(f"#- package.json\n{manifest}\n#- tsconfig.json\n{manifest}\n#- a.ts\nexport const total = 1\n")
    project.write("#- b.ts\nimport { «total» } from './a'\nimport { total as other } from '#a'\n")
    assert edges(index, project.snapshot(), "total") == marked(project)
