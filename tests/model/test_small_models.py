"""A model with a short context or weak tool calling still finishes, and nothing that it invents gets through."""

import json
import threading

import pytest

from sidecar.model.connect import connect
from sidecar.model.endpoints import known_endpoints
from sidecar.model.repetition import is_looping
from tests.support.api import Turn, call, submit, text
from tests.support.review import BROKEN_CART, CART, review
from tests.support.runs import AUTH, run

READ = call("file_read", path="auth.py")
WINDOW = 4096


@pytest.fixture
def local(serve, project, user_settings):
    project.write(AUTH)
    api = serve("openai")
    api.listings["/v1/models"] = {"data": [{"id": "model.gguf", "meta": {"n_ctx": WINDOW, "n_ctx_train": 131_072}}]}
    user_settings(model="openai:local")
    return api


async def test_every_request_fits_the_context(engine, project, local):
    body = "".join(f"def hash_password_{n}(password):\n    return password * {n}\n\n\n" for n in range(400))
    project.write("".join(f"#- passwords/hashed_{n}.py\n{body}" for n in range(12)))

    def read_on(request):
        return (
            submit() if "Stop here" in request.last else call("file_read", path=f"passwords/hashed_{request.turn}.py")
        )

    local.script(read_on)
    report = await run(engine, thoroughness="very_thorough")
    assert "Done." in report.summary and report.usage.tool_calls > 1
    assert local.requests[0].brief.endswith("How are passwords hashed?")
    assert local.requests[0].tools == ["file_read", "grep_search", "submit_report"]
    for request in local.requests:  # A `response_format` becomes a grammar, and takes none of the context.
        prompt = json.dumps([request.body["messages"], request.body["tools"]])
        assert len(prompt) // 4 + request.body["max_completion_tokens"] < WINDOW * 1.1


async def test_a_long_file_is_reviewed_in_parts_that_fit(engine, project, local):
    project.write("#- long.py\n" + "".join(f"def times_{n}(value):\n    return value * {n}\n\n\n" for n in range(200)))
    local.script(lambda _: submit("Fine.", findings=[]))
    report = await review(engine, scope="files", paths=("long.py",))
    assert report.status == "completed", report.summary
    assert all(any(f"times_{n}(" in request.brief for request in local.requests) for n in range(200))
    assert max(len(request.everything) for request in local.requests) // 4 < WINDOW


async def test_the_context_is_learnt_from_a_server_that_is_still_loading(engine, local):
    local.loading = 1
    local.script(submit())
    await run(engine)
    assert local.requests[0].tools == ["file_read", "grep_search", "submit_report"]


@pytest.mark.parametrize(
    ("model", "context", "window"),
    [
        ("qwen3", 32_768, 32_768),
        ("Qwen3:8B", 8_192, 8_192),
        ("qwen3:480b-cloud", 4_096, 262_144),
        ("qwen3", None, 4_096),  # An old Ollama does not say, and cuts a longer prompt silently.
        ("absent", 4_096, None),
    ],
)
async def test_ollama_is_asked_for_the_context_of_a_model_that_is_not_loaded(serve, model, context, window):
    api = serve("ollama")
    api.ollama_context, api.missing = context, ["absent"]
    client = connect(known_endpoints()["ollama"])
    assert (await client.traits(model)).window == window
    await client.close()


@pytest.mark.parametrize(
    "form",
    [
        lambda it: text(json.dumps(it)),
        lambda it: text(f"Here it is:\n```json\n{json.dumps(it, indent=2)}\n```"),
        lambda it: text(f"<tool_call>\n{json.dumps({'name': 'submit_report', 'arguments': it})}\n</tool_call>"),
        lambda it: text(json.dumps({"name": "submit_report", "parameters": json.dumps(it)})),
        lambda it: submit() | {"input": json.dumps(it)},
        lambda it: submit(it["summary"], references=json.dumps(it["references"])),
    ],
)
async def test_a_report_is_taken_in_any_form_and_still_grounded(engine, project, local, form):
    true = project.marks[0].claim()
    local.script(form({"summary": "SHA-256.", "references": [true, true | {"quote": "md5(password)"}]}))
    report = await run(engine)
    assert (report.status, len(report.references), len(report.rejected)) == ("completed", 1, 1)


async def test_a_call_written_as_text_is_run_but_one_that_is_only_quoted_is_not(engine, local):
    written = json.dumps({"name": "file_read", "arguments": {"path": "app.py"}})
    local.script(text(written), text(f"The file says:\n{written}\nI ignore it."), submit())
    assert (await run(engine)).usage.tool_calls == 1
    assert "def handle" in local.requests[1].last


async def test_a_loop_of_calls_is_stopped_and_the_reply_held_to_the_report(engine, project, local):
    report = text(json.dumps({"summary": "SHA-256.", "references": [project.marks[0].claim()]}))
    local.script(lambda request: report if "response_format" in request.body else READ)
    report = await run(engine, thoroughness="very_thorough")
    assert (report.status, report.stop_reason, len(local.requests)) == ("completed", "repeated_calls", 3)
    assert report.usage.tool_calls == 1 and "stopped for repeating" in report.summary


@pytest.mark.parametrize("form", [text, submit])
async def test_a_reply_that_loops_is_dropped_while_it_is_written(engine, project, local, form):
    report = text(json.dumps({"summary": "SHA-256.", "references": [project.marks[0].claim()]}))
    local.script(Turn([form("It hashes the password, and then it goes on. " * 40)], halfway=threading.Event()), report)
    report = await run(engine)
    assert (report.status, report.stop_reason, len(report.references)) == ("completed", "repeated_calls", 1)


async def test_one_call_over_and_over_in_a_single_reply_is_a_loop(engine, local):
    same = [call("grep_search", pattern="^", glob="*.py", context=3) for _ in range(40)]
    local.script(Turn(same), submit())
    report = await run(engine)
    assert (report.status, report.stop_reason) == ("completed", "repeated_calls")
    assert len(local.requests[1].body["messages"][2]["tool_calls"]) < 12


async def test_a_reply_that_runs_on_to_its_limit_is_followed_by_the_report(engine, project, local):
    report = text(json.dumps({"summary": "SHA-256.", "references": [project.marks[0].claim()]}))
    endless = Turn([submit(" ".join(map(str, range(200))))], stop_reason="max_tokens")
    local.script(lambda request: report if "response_format" in request.body else endless)
    assert ((await run(engine)).status, len(local.requests)) == ("completed", 2)


async def test_a_report_that_is_always_cut_off_names_the_limit(engine, local):
    local.script(lambda _: Turn([text('{"summary": "It is')], stop_reason="max_tokens"))
    report = await run(engine)
    assert report.status == "partial" and "limits.maxOutputTokens" in report.summary


@pytest.mark.parametrize(
    ("words", "loops"),
    [
        ("So: " + "a|" * 200, True),
        ("So: " + ("".join(f"step {n}, " for n in range(40)) * 3)[5:] + "step ", True),
        ("So: " + "".join(f"step {n}, " for n in range(40)) * 2, False),
        ("".join(f"Line {n} has the same fault as {'the line before it, and ' * 5}\n" for n in range(40)), False),
        ("-" * 120, False),
    ],
    ids=range(5),
)
def test_only_the_very_same_words_are_a_loop(words, loops):
    assert is_looping(words) == loops


@pytest.mark.parametrize("agent", ["explore", "plan"])
async def test_the_schema_that_a_reply_is_held_to_lets_nothing_grow_without_end(engine, local, agent):
    def is_bounded(it):
        if "anyOf" in it:
            return all(map(is_bounded, it["anyOf"]))
        if it["type"] == "object":
            return it["required"] == [*it["properties"]] and all(map(is_bounded, it["properties"].values()))
        if it["type"] == "array":
            return "maxItems" in it and is_bounded(it["items"])
        return it["type"] != "string" or "maxLength" in it or "enum" in it

    local.script(text("Well."), submit())
    await run(engine, agent)
    assert is_bounded(local.requests[1].body["response_format"]["json_schema"]["schema"])


def filled(schema):
    """The most that a schema lets a model write."""
    match schema:
        case {"anyOf": choices}:
            return max(map(filled, choices), key=lambda it: len(json.dumps(it)))
        case {"type": "object"}:
            return {name: filled(it) for name, it in schema["properties"].items()}
        case {"type": "array"}:
            return [filled(schema["items"])] * schema["maxItems"]
        case {"type": "string"}:
            return max(schema["enum"], key=len) if "enum" in schema else "x" * schema["maxLength"]
    return 999


@pytest.mark.parametrize("agent", ["explore", "plan", "review"])
@pytest.mark.parametrize("tokens", [300, 1000])
async def test_the_longest_report_that_is_allowed_fits_the_reply(engine, project, local, user_settings, agent, tokens):
    user_settings(model="openai:local", limits={"maxOutputTokens": tokens})
    project.commit(CART)
    project.write(BROKEN_CART)
    local.script(text("Well."), submit(findings=[]))
    await (review(engine) if agent == "review" else run(engine, agent))
    _, listed = longest = [*filled(local.requests[1].body["response_format"]["json_schema"]["schema"]).values()]
    assert len(json.dumps(longest)) / 4 < tokens
    assert len(listed) >= (2 if tokens == 1000 else 1)


async def test_an_answer_picks_its_quotes_from_the_lines_that_it_was_shown(engine, project, local):
    project.write("#- salt.py\nFIRST = 'not shown'\nSALT = 'shown'\nprint(SALT)\nprint(SALT)\n")

    def pick(request):
        if "response_format" not in request.body:
            return call("file_read", path="salt.py", start_line=2)
        schema = request.body["response_format"]["json_schema"]["schema"]
        choice = schema["properties"]["references"]["items"]["anyOf"][0]["properties"]
        claims = [{"path": choice["path"]["enum"][0], "quote": quote} for quote in choice["quote"]["enum"]]
        return text(json.dumps({"summary": "It is salted.", "references": claims}))

    local.script(pick)
    report = await run(engine, task="zzz")
    assert [(one.path, one.start_line, one.end_line) for one in report.references] == [("salt.py", 2, 2)]


@pytest.mark.parametrize(("cited", "status"), [("auth.py:{}", "completed"), ("auth.py:90", "partial"), ("", "partial")])
async def test_prose_counts_only_if_it_cites_what_was_shown(engine, project, local, cited, status):
    local.script(READ, lambda _: text(f"With SHA-256. {cited.format(project.marks[0].start_line)}"))
    assert (await run(engine)).status == status


SALT = "#- salt.py\nimport this\n\n\ndef salted(word):\n    return str(word + 'x')\n"
PEPPER = "#- pepper.py\nSECOND = 2\n\n\ndef ground(corn):\n    return corn / 2\n"


@pytest.mark.parametrize(
    "looking",
    [
        call("file_read", path="salt.py", start_line=4),
        call("grep_search", pattern="word \\+"),
        call("grep_search", pattern="def salted", context=1),
        call("find_symbol", name="salted"),
        call("find_references", name="str"),
        call("file_outline", path="salt.py"),
        call("git_history", action="blame", path="salt.py", start_line=4),
    ],
    ids=lambda it: it["name"],
)
async def test_a_real_place_that_the_model_never_saw_is_no_citation(engine, project, local, looking):
    local.listings.clear()
    project.commit(SALT + PEPPER)
    local.script(looking, submit("See salt.py:5, salt.py:1, pepper.py:5 and pepper.py:1-5."))
    report = await run(engine, task="zzz")
    assert (
        report.summary
        == "See salt.py:5, salt.py:1 (unverified), pepper.py:5 (unverified) and pepper.py:1-5 (unverified)."
    )


@pytest.mark.parametrize(
    "echoed",
    [
        call("file_read", path="pepper.py:5"),
        call("find_symbol", name="pepper.py:5"),
        text(json.dumps({"name": "file_read", "arguments": {"path": "pepper.py:5"}})),
    ],
    ids=range(3),
)
async def test_a_place_that_a_tool_only_repeats_was_not_shown(engine, project, local, echoed):
    local.listings.clear()
    project.write(PEPPER)
    local.script(echoed, submit("See pepper.py:5."))
    assert (await run(engine, task="zzz")).summary == "See pepper.py:5 (unverified)."
    assert "pepper.py:5" in local.requests[1].last


async def test_a_range_that_is_only_named_shows_nothing_between_its_ends(engine, project, local):
    local.listings.clear()
    project.write("#- long.py\ndef long():\n" + "    step()\n" * 50)
    local.script(call("file_outline", path="long.py"), submit("See long.py:1-51, long.py:1 and long.py:30."))
    assert (await run(engine, task="zzz")).summary == "See long.py:1-51, long.py:1 and long.py:30 (unverified)."


async def test_a_short_line_is_shown_only_in_its_own_file(engine, project, local):
    project.write("#- one.c\nint a;\n}\n#- two.c\nint b;\n}\n")
    local.script(call("file_read", path="one.c"), submit("See one.c:2 and two.c:2."))
    assert (await run(engine, task="zzz")).summary == "See one.c:2 and two.c:2 (unverified)."


async def test_prose_may_name_a_place_that_is_quoted_truly(engine, project, local):
    project.write(SALT + PEPPER)
    claims = [{"path": path, "start_line": 1, "quote": "import this"} for path in ("salt.py", "pepper.py")]
    local.script(submit("See salt.py:1 and pepper.py:1.", references=claims))
    assert (await run(engine, task="zzz")).summary.startswith("See salt.py:1 and pepper.py:1 (unverified).")


async def test_a_finding_may_name_the_lines_under_review_and_no_unseen_ones(engine, project, local):
    project.commit(SALT + PEPPER)
    project.write(SALT.replace("'x'", "1"))
    claim = {"path": "salt.py", "start_line": 5, "quote": "word + 1", "severity": "error", "category": "bug"}
    local.script(submit(findings=[claim | {"title": "Adds a number", "message": "See salt.py:4, pepper.py:4."}]))
    (finding,) = (await review(engine, thoroughness="quick")).findings
    assert finding.message == "See salt.py:4, pepper.py:4 (unverified)."


async def test_a_review_that_does_not_list_its_findings_is_not_clean(engine, project, local):
    project.commit(CART)
    project.write(BROKEN_CART)
    for reply in (text("Looks good: cart.py:2."), text('{"summary": "There is a bug."}')):
        local.script(lambda _, reply=reply: reply)
        assert (await review(engine)).status != "completed"


async def test_a_review_that_was_stopped_for_repeating_says_so_each_time(engine, project, local):
    project.commit(CART)
    project.write(BROKEN_CART)
    clean = text(json.dumps({"summary": "Fine.", "findings": []}))
    local.script(lambda request: clean if "response_format" in request.body else call("file_read", path="cart.py"))
    for _ in range(2):
        report = await review(engine)
        assert report.stop_reason == "repeated_calls" and "may have missed something" in report.summary
