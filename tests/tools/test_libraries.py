"""find_symbol follows an import into an installed library, which is read and never indexed or changed."""

import re

import pytest

from sidecar.errors import SidecarError
from tests.support.api import call, reviewer, submit
from tests.support.files import Project
from tests.support.review import review

SITE = ".venv/lib/python3.12/site-packages"
PYTHON = f"""
    #- app/main.py
    import web
    import web.errors as faults
    from web import Client as Browser
    web.get(Browser().close(), faults.Gone, web.Pool)
    #- .venv/pyvenv.cfg
    #- {SITE}/web/__init__.py
    from .api import *
    from ._client import _Client
    Client = _Client
    #- {SITE}/web/api.py
    «def get(url):»
        return None
    #- {SITE}/web/_client.py
    from web.base import Base
    «class _Client(Base):»
        def get(self): ...
    #- {SITE}/web/base.py
    class Base:
        «def close(self): ...»
    #- {SITE}/web/errors.py
    «class Gone(Exception): ...»
    #- {SITE}/web/lazy/pool.py
    «class Pool: ...»
"""
SCRIPT = """
    #- apps/shop/main.ts
    import { parse as read } from "@acme/url/query";
    import * as old from "old";
    import pad from "pad";
    read(old.make(), pad());
    #- node_modules/@acme/url/package.json
    {"exports": {".": "./none.js", "./*": {"types": "./types/*.d.ts", "import": "./esm/*.js"}}}
    #- node_modules/@acme/url/esm/query.js
    export { split as parse } from "./impl.js";
    #- node_modules/@acme/url/esm/impl.js
    «export function split(text) {}»
    #- apps/shop/node_modules/old/index.js
    module.exports = require("./lib");
    #- apps/shop/node_modules/old/lib.js
    «function make() {}»
    #- node_modules/old/index.js
    function make(anotherVersion) {}
    #- node_modules/pad/package.json
    {"main": "pad"}
    #- node_modules/pad/pad.js
    «export default function leftPad() {}»
"""
GO = """
    #- go.mod
    module shop
    require (
        github.com/Acme/go-web/v2 v2.1.0
        example.com/log v1.0.0 // indirect
    )
    replace example.com/log => example.com/fork v1.5.0
    #- main.go
    package main
    import (
        "github.com/Acme/go-web/v2"
        say "example.com/log/text"
    )
    func main(c *web.Context) { say.Print() }
"""
GO_CACHE = """
    #- go/pkg/mod/github.com/!acme/go-web/v2@v2.1.0/render.go
    package web
    «func (c *Context) JSON() {}»
    #- go/pkg/mod/github.com/!acme/go-web/v2@v2.2.0/render.go
    package web
    func (c *Context) JSON(anotherVersion int) {}
    #- go/pkg/mod/example.com/fork@v1.5.0/text/print.go
    package text
    «func Print() {}»
"""
RUST = """
    #- .gitignore
    Cargo.lock
    #- Cargo.toml
    [package]
    name = "shop"
    [dependencies]
    json = { package = "fast-json", version = "1" }
    #- Cargo.lock
    package = [
        { name = "fast-json", version = "1.0.3" },
        { name = "fast-json", version = "2.0.0" },
        { name = "shop", version = "0.1.0", dependencies = ["fast-json 1.0.3"] },
    ]
    #- src/main.rs
    use json::{value::{Value}, self};
    fn main() { json::from_str(Value::take()); }
"""
CRATE = ".cargo/registry/src/index/fast-json-1.0.3/src"
CARGO = f"""
    #- {CRATE}/lib.rs
    pub use crate::de::from_str;
    #- {CRATE}/de.rs
    «pub fn from_str() {{}}»
    #- {CRATE}/value/mod.rs
    pub struct Value;
    #- {CRATE}/value/take.rs
    impl Value {{
        «pub fn take() {{}}»
    }}
    #- .cargo/registry/src/index/fast-json-2.0.0/src/lib.rs
    pub fn from_str(another_version: u8) {{}}
"""


@pytest.mark.parametrize(
    ("files", "at_home", "names"),
    [
        (PYTHON, "", ["web.get", "Browser", "Client.close", "faults.Gone", "Pool"]),
        (SCRIPT, "", ["read", "old.make", "pad"]),
        (GO, GO_CACHE, ["web.Context.JSON", "Print"]),
        (RUST, CARGO, ["json::from_str", "Value::take"]),
    ],
    ids=["python", "script", "go", "rust"],
)
async def test_a_name_leads_to_the_installed_version_s_definition(engine, project, home, files, at_home, names):
    marks = project.write(files).marks + Project(home).write(at_home).marks
    for name, mark in zip(names, marks, strict=True):
        shown = await engine.call_tool("find_symbol", {"name": name})
        path = shown.partition(":")[0]
        assert path == (str(home / mark.path) if at_home else mark.path), shown
        assert mark.quote in shown
        assert "nother" not in shown
        assert ("by name" in shown) == (name in ("Pool", "Value::take"))
        assert mark.quote in await engine.call_tool("file_read", {"path": path})
    assert "No definition" in await engine.call_tool("find_symbol", {"name": names[0] + "_less"})
    assert not any("node_modules" in path or ".venv" in path for path in (await engine.snapshot()).paths)


async def test_the_active_environment_counts_wherever_it_lies(engine, project, tmp_path, monkeypatch):
    project.write("#- main.py\nfrom web import get\n")
    Project(tmp_path / "elsewhere").write(PYTHON)
    assert "No definition" in await engine.call_tool("find_symbol", {"name": "get"})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "elsewhere/.venv"))
    assert "def get(url)" in await engine.call_tool("find_symbol", {"name": "get"})


async def test_the_policy_for_secrets_and_links_holds(engine, project, tmp_path):
    password = "Zq8" + "vT3xLm9Rw2Kp"
    outside = Project(tmp_path / "outside").write("#- index.js\nfunction linked() { return 'private' }\n")
    project.write(f"""
        #- main.js
        import {{ connect }} from "db";
        import {{ linked }} from "link";
        import {{ linked as far }} from "far";
        #- node_modules/db/index.js
        export function connect() {{ return "postgres://app:{password}@db.shop.io" }}
        #- node_modules/db/.env
        A=private
        #- node_modules/db/.aws/keys.js
        private
        #- node_modules/far/package.json
        {{"main": "{outside.root}/index.js"}}
    """)
    (project.root / "node_modules/link").symlink_to(outside.root)
    shown = await engine.call_tool("find_symbol", {"name": "connect"})
    assert ("postgres://app:" in shown, password in shown) == (True, False)
    assert "No definition" in await engine.call_tool("find_symbol", {"name": "linked"})
    for path in ("link/index.js", "db/.env", "db/.aws/keys.js"):
        with pytest.raises(SidecarError, match=r"outside|secret"):
            await engine.call_tool("file_read", {"path": f"node_modules/{path}"})


async def test_a_review_may_cite_a_library_and_finds_no_fault_in_it(engine, project, api):
    project.commit("#- .gitignore\n.venv\n")
    library = project.write(PYTHON).marks[0]
    own = project.write("#- use.py\nimport web\n«web.get('').text»\n").marks[-1]
    findings = [own.finding(related=[library.claim()]), library.finding(related=[own.claim()], replacement="def g():")]
    api.script(call("find_symbol", name="web.get"), submit(findings=findings), reviewer())
    report = await review(engine)
    assert "return None" in api.requests[1].last
    assert [(each.path, each.related[0].path) for each in report.findings] == [("use.py", library.path)]
    assert [each.path for each in report.rejected] == [library.path]


STANDARD = {
    "python": (
        "#- .venv/pyvenv.cfg\nhome = {home}/python/bin\nversion = 3.9.1\n#- a.py\nimport os\nfrom json import loads\n",
        """
        #- python/lib/python3.8/os.py
        def walk(anotherVersion): ...
        #- python/lib/python3.9/os.py
        import posixpath as path
        «def walk(top): ...»
        #- python/lib/python3.9/posixpath.py
        «def join(*parts): ...»
        #- python/lib/python3.9/json/__init__.py
        «def loads(text): ...»
        #- python/lib/python3.9/shutil.py
        «def rmtree(path): ...»
        """,
        ["os.walk", "os.path.join", "loads", "shutil.rmtree"],
    ),
    "go": (
        '#- go.mod\nmodule shop\n#- a.go\npackage a\nimport "net/http"\nvar client = http.Get\n',
        """
        #- sdk/src/builtin/builtin.go
        package builtin
        #- sdk/src/net/http/client.go
        package http
        «// Get follows redirects.»
        func Get() {}
        """,
        ["http.Get"],
    ),
    "rust": (
        "#- a.rs\nuse std::mem;\nfn main() {{ mem::swap(Vec::new(), std::fs::read()); }}\n",
        """
        #- .rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/lib.rs
        #- .rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/mem/mod.rs
        «pub fn swap() {}»
        #- .rustup/toolchains/stable/lib/rustlib/src/rust/library/alloc/src/vec.rs
        impl Vec {
            «pub fn new() {}»
        }
        #- .rustup/toolchains/stable/lib/rustlib/src/rust/library/std/src/fs.rs
        «pub fn read() {}»
        """,
        ["mem::swap", "Vec::new", "std::fs::read"],
    ),
}


@pytest.mark.parametrize("language", STANDARD)
async def test_a_standard_library_is_read_in_the_project_s_version(engine, project, home, monkeypatch, language):
    files, at_home, names = STANDARD[language]
    project.write(files.format(home=home))
    monkeypatch.setenv("GOROOT", str(home / "sdk"))
    monkeypatch.setenv("PATH", "")
    for name, mark in zip(names, Project(home).write(at_home).marks, strict=True):
        shown = await engine.call_tool("find_symbol", {"name": name})
        assert shown.startswith(f"{home / mark.path}:")
        assert mark.quote in shown
        assert re.split(r"\W", name)[-1] in await engine.call_tool("file_outline", {"path": str(home / mark.path)})


async def test_node_s_modules_are_read_in_their_declarations(engine, project):
    project.write("""
        #- a.ts
        import { readFile } from "node:fs";
        #- node_modules/@types/node/fs.d.ts
        declare module "fs" {
            /** Reads all of it. */
            export function readFile(path: string): void;
        }
    """)
    assert "Reads all of it." in await engine.call_tool("find_symbol", {"name": "readFile"})


async def test_with_no_environment_the_standard_library_is_that_of_a_python_that_is_there(engine, project):
    project.write("#- a.py\nimport shlex\n")
    assert "def quote(" in await engine.call_tool("find_symbol", {"name": "shlex.quote"})


@pytest.mark.parametrize("path", ["site-packages/private.py", "sitecustomize.py", "../../private.py"])
async def test_what_lies_beside_a_standard_library_stays_closed(engine, home, path):
    Project(home).write(f"#- lib/python3.9/os.py\n#- lib/python3.9/{path}\nprivate = 1\n")
    with pytest.raises(SidecarError, match="outside"):
        await engine.call_tool("file_read", {"path": f"{home}/lib/python3.9/{path}"})


@pytest.mark.parametrize(
    ("files", "name", "words"),
    [
        ("#- a.py\nimport web\n", "web.get", "web is not installed"),
        ("#- a.py\nfrom math import floor\n", "floor", "math is compiled into Python"),
        (PYTHON, "web.put", f"starts at {SITE}/web/__init__.py"),
        (
            '#- package.json\n{"dependencies": {"zod": "3"}}\n#- a.ts\nimport z from "zod";\n',
            "z",
            "zod is not installed",
        ),
        (GO, "say.Print", "example.com/log/text is not installed"),
        (RUST, "json::from_str", "json is not installed"),
        ("#- a.rs\nuse std::mem;\n", "mem::swap", "rust-src, is not installed"),
    ],
)
async def test_a_library_that_cannot_be_read_is_named_and_no_search_is_suggested(
    engine, project, monkeypatch, files, name, words
):
    project.write(files)
    monkeypatch.setenv("PATH", "")
    shown = await engine.call_tool("find_symbol", {"name": name})
    assert words in shown
    assert "grep_search" not in shown


async def test_the_project_s_own_module_is_not_taken_for_a_missing_library(engine, project):
    project.write("#- a.py\nfrom shop import gone\n#- src/shop/__init__.py\n")
    assert "try code_search" in await engine.call_tool("find_symbol", {"name": "gone"})
