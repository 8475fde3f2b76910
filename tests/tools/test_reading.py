"""The reading tools, over files as people really save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.errors import SidecarError, Unreadable
from sidecar.tools.catalog import TOOLS
from sidecar.tools.schema import input_schema
from sidecar.tools.tool import MAX_RESULT_CHARS
from tests.support.runs import AUTH

SOURCE = "# Vérifie que l’élément a déjà été créé\nimport os\n\n\ndef target():\n    return target()\n"
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "hunter2A" * 8 + "\n-----END RSA PRIVATE KEY-----\n"


async def outputs(engine, path, name):
    """What each tool gives or says about a file and a name in it."""
    calls = {
        "file_read": {"path": path},
        "grep_search": {"pattern": name},
        "code_search": {"query": name},
        "find_symbol": {"name": name},
        "find_references": {"name": name},
        "file_outline": {"path": path},
    }
    results = {}
    for tool, arguments in calls.items():
        try:
            results[tool] = await engine.call_tool(tool, arguments)
        except SidecarError as error:
            results[tool] = f"refused: {error}"
    return results


async def test_what_each_tool_shows(engine, project):
    project.write(AUTH)
    shown = await outputs(engine, "app.py", "login")
    assert shown["file_read"].startswith("app.py, lines 1-5 of 5\n1\tfrom auth import login\n")
    assert shown["grep_search"].endswith("auth.py\n9\tdef login(user, password):")
    assert shown["find_symbol"].startswith("auth.py:9-10 function login\n9\tdef login(")
    assert shown["code_search"].startswith("auth.py:9-10 function login")
    assert "5\treturn login(request.user, request.password)  [in handle]" in shown["find_references"]
    assert "4-5\thandle: def handle(request)" in shown["file_outline"]
    assert await engine.call_tool("file_outline", {"path": "."}) == "app.py: handle\nauth.py: hash_password, login"


@pytest.mark.parametrize(
    "saved",
    [
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
        SOURCE.encode("utf-8-sig"),
        SOURCE.encode("utf-16"),
        SOURCE.encode("cp1252"),
        SOURCE.rstrip().encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "cp1252", "no last line end"],
)
async def test_a_file_as_people_save_it_reads_like_a_clean_one(engine, project, saved):
    project.write_bytes("a.py", SOURCE.encode())
    clean = await outputs(engine, "a.py", "target")
    project.write_bytes("a.py", saved)
    assert await outputs(engine, "a.py", "target") == clean


async def test_a_form_feed_or_line_separator_ends_no_line(engine, project):
    project.write_bytes("a.py", SOURCE.replace("import os\n", "x = 'a\u2028b'\n\x0c").encode())
    shown = await outputs(engine, "a.py", "target")
    assert all("5\tdef target" in shown[tool] for tool in ("file_read", "grep_search", "find_symbol", "code_search"))


async def test_every_tool_sees_the_buffer(engine, project):
    project.write_bytes("a.py", b"def old(): ...\n")
    engine.buffers["a.py"] = SOURCE.replace("\n", "\r\n")
    assert all("target()" in shown for shown in (await outputs(engine, "a.py", "target")).values())


@pytest.mark.parametrize("path", [".env", "prod.ENV", "deploy/id_rsa", ".env.local", "a/.aws/config", "innocent.py"])
@pytest.mark.parametrize("unsaved", [False, True])
async def test_no_tool_shows_a_secret(engine, project, path, unsaved):
    content = f'hunter = """\n{KEY}"""\n' if path == "innocent.py" else "hunter = 'hunter2'\n"
    project.write_bytes(path, b"" if unsaved else content.encode())
    (project.root / "link.py").symlink_to(project.root / path)
    engine.buffers |= {path: content} if unsaved else {}
    for name in (path, "link.py"):
        shown = await outputs(engine, name, "hunter")
        assert "secret" in shown["file_read"]
        assert "hunter2" not in str(shown)


async def test_the_user_can_expose_a_secret_and_add_a_library(engine, project, user_settings, tmp_path):
    project.write("#- .env\nA=1\n#- .env.example\nA=\n")
    (library := tmp_path / "library").mkdir()
    (library / "lib.py").write_text("def borrowed(): ...\n")
    user_settings(exposeSecrets=[".env"], libraryFolders=[str(library)])
    assert "A=1" in await engine.call_tool("file_read", {"path": ".env"})
    assert "A=" in await engine.call_tool("file_read", {"path": ".env.example"})
    shown = await outputs(engine, str(library / "lib.py"), "borrowed")
    assert ("def borrowed" in shown["file_read"], "def borrowed" in shown["find_symbol"]) == (True, False)


async def test_the_exact_match_comes_first_and_whole_among_its_namesakes(engine, project):
    steps = "".join(f"    step({number})\n" for number in range(140))
    project.write("".join(f"#- a{number}.py\nclass A{number}:\n    def load(self): ...\n" for number in range(6)))
    project.write(f"#- z.py\n# Raises if the file is missing.\ndef load():\n{steps}")
    shown = await engine.call_tool("find_symbol", {"name": "load"})
    assert shown.startswith("z.py:2-142 function load\n1\t# Raises if the file is missing.\n2\tdef load():")
    assert "142\t    step(139)\na0.py:2-2 method A0.load" in shown
    project.write(f"#- z.py\ndef load():\n{steps * 2}")
    assert "[Cut. file_read has lines 151-281.]" in await engine.call_tool("find_symbol", {"name": "load"})


async def test_results_are_capped_and_say_how_to_get_more(engine, project):
    project.write_bytes("min.js", b"a=1;" * 250_000 + b"needle();" + b"b=2;" * 250_000)
    project.write_bytes("long.txt", b"row\n" * 1000)
    for number in range(200):
        project.write_bytes(f"many/{number}.txt", b"x")
    found = await engine.call_tool("grep_search", {"pattern": "needle"})
    assert ("needle();b=2" in found, "cut" in found, len(found) < 500) == (True, True, True)
    assert len(await engine.call_tool("file_read", {"path": "min.js"})) < MAX_RESULT_CHARS
    assert (await engine.call_tool("file_read", {"path": "long.txt"})).endswith("start_line=401 to read on.]")
    assert "Narrow" in await engine.call_tool("grep_search", {"pattern": "row", "glob": "*.txt"})
    assert "50 more" in await engine.call_tool("glob_files", {"pattern": "many/*"})


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("file_read", {"path": "src/auth.py"}, "Did you mean auth.py"),
        ("file_read", {"path": "auth.py", "start_line": 900}, "has 10 lines"),
        ("file_read", {"path": "logo.png"}, "binary"),
        ("file_read", {"path": "build/out.py"}, "ignored"),
        ("file_read", {"path": "big.txt"}, "limits.maxFileBytes"),
        ("file_read", {"path": "a\0b"}, "not a valid path"),
        ("grep_search", {"pattern": "(?<=a"}, "pattern"),
        ("glob_files", {"pattern": "{a,b}" * 40}, "braces"),
    ],
)
async def test_a_call_that_cannot_be_answered_says_why(engine, project, user_settings, tool, arguments, words):
    project.write(AUTH + "#- .gitignore\nbuild/\n#- build/out.py\nx\n").write_bytes("logo.png", bytes(range(256)))
    project.write_bytes("big.txt", b"x" * 20_000)
    user_settings(limits={"maxFileBytes": 10_000})
    with pytest.raises(SidecarError, match=words):
        await engine.call_tool(tool, arguments)


def test_no_path_reaches_outside_the_root_or_into_a_secret(project):
    project.write("#- a/ok.txt\npublic\n#- .env\nprivate\n#- .git/config\nprivate\n")
    (project.root.parent / "out.txt").write_text("private")
    for name, target in {"up": "..", "out": "../out.txt", "env": ".env", "loop": "loop", "gone": "nowhere"}.items():
        (project.root / name).symlink_to(target)
    snapshot = project.snapshot()
    names = ["..", ".", "", "a", "ok.txt", "up", "out", "out.txt", "env", ".env", ".ENV", "loop", "gone", "project"]
    parts = st.sampled_from([*names, ".git", "config", str(project.root), str(project.root.parent), "\0", "~", "\\"])

    @given(st.lists(parts, max_size=4).map("/".join))
    def check(path):
        try:
            assert snapshot.read(path) == "public\n"
        except Unreadable as error:
            assert "private" not in str(error)

    check()
    assert (snapshot.paths, snapshot.read("up/project/a/ok.txt")) == (["a/ok.txt"], "public\n")
    assert [snapshot.text_or_none(path) for path in ("out", "env", "up/out.txt", ".git/config")] == [None] * 4


def test_no_tool_is_offered_with_a_length_that_a_local_server_cannot_compile():
    assert [name for name, tool in TOOLS.items() if "maxLength" in str(input_schema(tool.arguments))] == []


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"]),
        ("app/[id]", ["app/[id]/page.tsx"]),
        ("app/[id]/*.{ts,tsx}", ["app/[id]/page.tsx"]),
        (r"app/\[id\]/*", ["app/[id]/page.tsx"]),
        ("**/[[...slug]].tsx", ["app/(shop)/[[...slug]].tsx"]),
        ("app/(shop)/*", ["app/(shop)/[[...slug]].tsx"]),
        ("{{name}}/a.py", ["{{name}}/a.py"]),
        ("app/[hi]/page.tsx", ["app/i/page.tsx"]),
    ],
)
async def test_brackets_that_a_path_has_stand_for_themselves(engine, project, glob, expected):
    for path in ("app/[id]/page.tsx", "app/i/page.tsx", "app/(shop)/[[...slug]].tsx", "{{name}}/a.py"):
        project.write_bytes(path, b"needle\n")
    assert (await engine.call_tool("glob_files", {"pattern": glob})).split("\n") == expected
    assert (await engine.call_tool("grep_search", {"pattern": "needle", "glob": glob})).split("\n")[::2] == expected


async def test_a_glob_that_fits_no_file_is_not_taken_for_a_name_that_is_nowhere(engine, project):
    project.write_bytes("cart.py", b"needle\n")
    assert "fits no file" in await engine.call_tool("grep_search", {"pattern": "needle", "glob": "cart"})
    assert await engine.call_tool("grep_search", {"pattern": "thread", "glob": "cart.py"}) == "No matches."
