"""Each real compiler and linter, on a small project in which the change breaks a file that it does not touch."""

import json

import pytest

from tests.support.review import review
from tests.support.toolchains import install

PYTHON = """
    #- cart.py
    def total(prices: list[int]) -> int:
        return sum(prices)
    #- pay.py
    from cart import total

    old: str = 1


    def pay() -> int:
        «return total([1]) - 1»
"""
PYTHON_EDIT = "cart.py", ("-> int", "-> str"), ("sum(prices)", "str(prices)")
CART = """
    #- package.json
    {"type": "module", "devDependencies": {DEPENDENCIES}}
    #- tsconfig.json
    {"compilerOptions": {"strict": true, "module": "preserve", "types": [], "skipLibCheck": true, "lib": ["es2022"]}}
    #- cart.ts
    export const total = (prices: number[]) => prices.length;
    #- old.ts
    export const old: string = 1;
"""
TYPESCRIPT = """
    #- pay.ts
    import { total } from "./cart";
    «export const due = total([1]) - 1;»
"""
VUE = """
    #- Pay.vue
    <script setup lang="ts">
    import { total } from "./cart";
    </script>
    <template>
      «<p>{{ total([1]).toFixed(2) }}</p>»
    </template>
"""
SCRIPT_EDIT = "cart.ts", ("(prices: number[])", "async (prices: number[])")
GO = """
    #- go.mod
    module shop

    go 1.22
    #- cart/cart.go
    package cart

    func Total() int { return 1 }
    #- pay/pay.go
    package pay

    import "shop/cart"

    «func Due() int { return cart.Total() }»

    «func Tax() int { return cart.Total() / 5 }»
    #- old/old.go
    package old

    func Old(amount int) { amount = amount }
"""
RUST = """
    #- Cargo.toml
    [workspace]
    members = ["cart", "pay"]
    resolver = "2"
    #- cart/Cargo.toml
    package = { name = "cart", version = "0.1.0", edition = "2021" }
    #- cart/src/lib.rs
    pub fn total() -> u32 { 1 }
    pub fn old() { "1".parse::<u8>(); }
    #- pay/Cargo.toml
    package = { name = "pay", version = "0.1.0", edition = "2021" }
    dependencies = { cart = { path = "../cart" } }
    #- pay/src/lib.rs
    «pub fn due() -> u32 { cart::total() }»
"""
JAVA = """
    #- src/main/java/shop/Cart.java
    package shop;
    class Cart { static int total() { return 1; } }
    #- src/main/java/shop/Pay.java
    package shop;
    class Pay {
        «int due() { return Cart.total(); }»
    }
"""
JAVA_EDIT = "src/main/java/shop/Cart.java", ("int total", "long total")
POM = """
    #- pom.xml
    <project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <build><plugins>
        <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
        <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version>
          <configuration><useIncrementalCompilation>false</useIncrementalCompilation></configuration>
        </plugin>
      </plugins></build>
    </project>
"""
CASES = {
    "mypy": ("python", [PYTHON, "#- mypy.ini\n[mypy]\n"], PYTHON_EDIT),
    "ty": ("python", [PYTHON, "#- ty.toml\n"], PYTHON_EDIT),
    "pyright": ("node", [PYTHON, "#- pyrightconfig.json\n{}\n"], PYTHON_EDIT),
    "tsc": ("node", [CART.replace("DEPENDENCIES", ""), TYPESCRIPT], SCRIPT_EDIT),
    "vue-tsc": ("node", [CART.replace("DEPENDENCIES", '"vue-tsc": "*"'), VUE], SCRIPT_EDIT),
    "go vet": ("go", [GO], ("cart/cart.go", ("() int", "() int64"))),
    "cargo check": ("cargo", [RUST], ("cart/src/lib.rs", ("-> u32", "-> u64"))),
    "gradle": ("gradle", [JAVA, "#- build.gradle\nplugins { id 'java' }\n"], JAVA_EDIT),
}


def edit(project, path, *replacements):
    text = project.read(path)
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    project.write_bytes(path, text.encode())


def places(things):
    return [(thing.path, thing.start_line) for thing in things]


async def run(engine, **fields):
    return await review(engine, run=True, no_model=True, **fields)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("tool", CASES)
async def test_only_what_the_change_breaks_is_reported(tool, project, engine, monkeypatch):
    toolchain, parts, change = CASES[tool]
    for files in parts:
        project.commit(files)
    install(toolchain, project, monkeypatch)
    edit(project, *change)
    before = project.git("status", "--short", "--ignored")
    report = await run(engine)
    assert (report.status, places(report.findings)) == ("completed", places(project.marks)), report.summary
    assert {(finding.origin, finding.severity) for finding in report.findings} == {("tool", "error")}
    assert report.findings[0].message.startswith(tool)
    assert f"Ran {tool}." in report.statement
    assert project.git("status", "--short", "--ignored") == before


@pytest.mark.timeout(600)
async def test_maven_finds_a_broken_use_although_its_class_was_built_before(project, engine, monkeypatch):
    project.write(JAVA).commit(POM)
    install("maven", project, monkeypatch)
    edit(project, JAVA_EDIT[0], ("return 1", "return 2"))
    harmless = await run(engine)
    assert (harmless.status, [ran.outcome for ran in harmless.ran]) == ("completed", ["passed"]), harmless.summary
    edit(project, *JAVA_EDIT)
    assert places((await run(engine)).findings) == places(project.marks)


async def test_ruff_gives_an_error_for_a_fault_and_a_warning_for_style(project, engine, monkeypatch):
    project.commit("#- ruff.toml\nlint.select = ['F']\n#- app.py\nimport os\n")
    install("python", project, monkeypatch)
    project.write("#- app.py\nimport sys\nimport os\n\nprint('%s %s' % (1,))\n")
    found = [(finding.start_line, finding.severity, finding.category) for finding in (await run(engine)).findings]
    assert found == [(1, "warning", "convention"), (4, "error", "bug")]


async def test_eslint_is_understood_beside_secrets_and_repeats_none(project, engine, monkeypatch):
    secret = "Zq8" + "xW2nR7vK4pLm"
    rules = {
        "use-isnan": 2,
        "no-restricted-syntax": [2, {"selector": "WithStatement, DebuggerStatement", "message": secret}],
    }
    project.commit(f"""
        #- package.json
        {{"type": "module"}}
        #- eslint.config.js
        export default [{{rules: {json.dumps(rules)}}}];
        #- app.js
        const password = "{secret}", db = {{password: "1"}};
        console.log(password == NaN, db);
    """)
    install("node", project, monkeypatch)
    edit(project, "app.js", ("console.log(", "debugger;\nconsole.log("))
    report = await run(engine)
    assert (report.status, places(report.findings)) == ("completed", [("app.js", 2)]), report.summary
    assert secret not in json.dumps(report.to_json())


async def test_a_monorepo_runs_the_changed_package_and_those_that_use_it(project, engine, monkeypatch):
    options = {"strict": True, "module": "preserve", "types": [], "lib": ["es5"], "skipLibCheck": True}
    for name in ("cart", "pay", "other"):
        manifest = {"name": name, "main": "index.ts", "dependencies": {"cart": "workspace:*"} if name == "pay" else {}}
        project.write_bytes(f"packages/{name}/package.json", json.dumps(manifest).encode())
        project.write_bytes(f"packages/{name}/tsconfig.json", json.dumps({"compilerOptions": options}).encode())
    project.commit("""
        #- .gitignore
        node_modules
        #- packages/cart/index.ts
        export const total = () => 1;
        #- packages/pay/index.ts
        import { total } from "cart";
        «export const due = total() - 1;»
        #- packages/other/index.ts
        export const other = 1;
    """)
    install("node", project, monkeypatch)
    (links := project.root / "packages/pay/node_modules").mkdir()
    (links / "cart").symlink_to("../../cart")
    # Only what is staged is broken, so the link must lead into the copy.
    edit(project, "packages/cart/index.ts", ("=> 1", "=> '1'"))
    project.git("add", "packages/cart")
    edit(project, "packages/cart/index.ts", ("=> '1'", "=> 1"))
    report = await run(engine, scope="staged")
    assert places(report.findings) == places(project.marks), report.summary
    assert [ran.folder for ran in report.ran if ran.version == "change"] == ["packages/cart", "packages/pay"]


async def test_the_base_is_run_once_and_only_for_a_tool_that_finds_something(project, engine, monkeypatch):
    project.commit("#- ruff.toml\nlint.select = ['F']\n#- old.py\nimport os\n#- clean.py\nx = 1\n")
    install("python", project, monkeypatch)

    async def versions(**fields):
        return [ran.version for ran in (await run(engine, **fields)).ran]

    project.write("#- clean.py\nx = 2\n")
    assert await versions() == ["change"]
    project.write("#- old.py\nimport os\nx = 2\n")
    assert await versions() == ["change", "base"]
    assert await versions() == ["change"]
    assert await versions(fresh=True) == ["change", "base"]


async def test_what_follows_from_missing_settings_is_no_finding(project, engine, monkeypatch):
    project.commit(
        '#- package.json\n{}\n#- tsconfig.json\n{"extends": "./.nuxt/tsconfig.json"}\n#- app.ts\nlet a = 1;\n'
    )
    install("node", project, monkeypatch)
    project.write("#- app.ts\nlet a = [1].includes(1);\n")
    report = await run(engine)
    assert (report.status, report.findings) == ("partial", ())
    assert "Cannot read file '.nuxt/tsconfig.json'" in report.statement


async def test_what_follows_from_a_missing_package_is_no_finding(project, engine, monkeypatch):
    project.commit("#- mypy.ini\n[mypy]\nstrict = true\n#- requirements.txt\nabsent\n#- app.py\nimport absent\n")
    install("python", project, monkeypatch)
    project.write("""
        #- app.py
        import absent

        def size() -> int:
            return absent.size()

        «name: str = 1»
    """)
    report = await run(engine)
    assert (report.status, places(report.findings)) == ("partial", places(project.marks))
    assert "mypy could not follow some imports" in report.statement
