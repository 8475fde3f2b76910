"""Runs tasks through the real server against a scripted API that fails a third of its calls, with cancels and edits.

    python -m bench.faults [--tasks 1000] [--seed 1]

The seed fixes the tasks, the cancels and the edits. Which call meets which fault also depends on their timing.
Every file holds one planted bug, which the script reports whenever it is not failing. So a review that completes
without that finding has passed a failure off as clean. The exit status is 1 if any promise was broken.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from pathlib import Path

import psutil

from sidecar.folders import config_folder
from tests.support.api import Failure, ScriptedApi, Turn, call, hang, submit, text, verdict
from tests.support.files import Project
from tests.support.home import clean_home
from tests.support.lsp import Editor, survivors

FILES, AT_ONCE = 40, 24
SETTINGS = {"limits": {"idleSeconds": 3, "concurrency": 16}}
AGENTS = ("review", "review", "review", "explore", "explore", "plan", "general", "ask")
STATUSES = ("completed", "partial", "failed", "cancelled")
QUOTE = "sum(prices[1:])"
NOTE = "# é 😀 {}\n"


def source(number):
    return f'def total_{number}(prices):\n    label = "🛒"; return {QUOTE}\n'


def answer(request, line=2, invented=(), **finding):
    """The last reply of a model that does its job."""
    if "submit_verdict" in request.tools:
        return verdict()
    place = {"path": path_in(request), "start_line": line, "end_line": line, "quote": QUOTE}
    places = [place, *(place | each for each in invented)]
    if "hunt" not in request.brief:
        return submit("Done.", references=places)
    words = {"severity": "error", "category": "bug", "title": "Skips a price", "message": "The first is left out."}
    return submit("Reviewed.", findings=[each | words | finding for each in places])


def path_in(request):
    return re.findall(r"m\d+\.py(?= please)", request.brief)[-1] if " please" in request.brief else "m0.py"


def honest(request):
    if request.turn > 1 or "submit_verdict" in request.tools:
        return answer(request)
    if "subagent_delegate" in request.tools and "file_read" not in request.tools:
        return call("subagent_delegate", type="explore", task=f"Read {path_in(request)} please")
    return call("file_read", path=path_in(request))


INVENTED = ({"path": "nowhere.py"}, {"start_line": 900, "end_line": 900, "quote": "invented()"})
FAULTS = {
    **{str(status): lambda _, status=status: Failure(status) for status in (401, 404, 429, 500, 529)},
    **{
        kind: lambda request, kind=kind: Turn([answer(request)], fault=kind)
        for kind in ("overload", "drop", "cut", "bad_json")
    },
    "silence": lambda _: hang(),
    "prose": lambda _: text("No problems found."),
    "refusal": lambda _: Turn([text("No.")], "refusal"),
    "cut-off report": lambda _: Turn([submit("No problems found.")], "max_tokens"),
    "repeated call": lambda request: call("file_read", path=path_in(request)),
    "bad calls": lambda _: [call("file_read", path="nowhere.py"), call("grep_search", pattern=5), call("no_such_tool")],
    "invented citations": lambda request: answer(request, invented=INVENTED),
    "wrong line": lambda request: answer(request, line=900),
    "unbalanced fix": lambda request: answer(request, replacement="sum(prices"),
}


class Script:
    """Keeps the share of faults at a third. A fault tends to strike its conversation again, so retries run out too."""

    def __init__(self, seed):
        self.calls, self.faults = 0, Counter()
        self._chance, self._last, self._lock = random.Random(seed), {}, threading.Lock()

    def __call__(self, request):
        with self._lock:
            self.calls += 1
            fault = self._last.pop(request.brief, None)
            if not fault or self._chance.random() > 0.5:
                due = self.faults.total() < self.calls / 3
                fault = self._chance.choice([*FAULTS]) if self._chance.random() < (0.6 if due else 0.05) else None
            if fault:
                self._last[request.brief] = fault
                self.faults[fault] += 1
        return FAULTS[fault](request) if fault else honest(request)


async def one_task(editor, project, number, chance):
    """Starts a task in one of three ways, edits its file, and may cancel it. Says whether the task must exist."""
    path, agent, label = f"m{chance.randrange(FILES)}.py", chance.choice(AGENTS), f"job {number}"
    uri, way = project.uri(path), chance.choice(["request", "request", "spawn", "command"])
    params = {"agent": agent, "label": label, "uri": uri, "thoroughness": chance.choice(["quick", "medium", "medium"])}
    params["task"] = f"{label}: {'hunt in' if agent == 'review' else 'read'} {path} please"
    if way == "request":
        id = editor.send("subagent/run", params | {"workDoneToken": label})
    else:
        started = await (
            editor.request("subagent/spawn", params) if way == "spawn" else editor.command("sidecar.run", params)
        )
        id = editor.send("subagent/wait", taskIds=[started["taskId"]], timeout=3600)

    # The planted line moves up and down, and stays.
    editor.splice(uri, 0, editor.texts[uri].index("def "), "")
    for _ in range(2):
        editor.splice(uri, 0, 0, NOTE.format(chance.random()))

    if chance.random() < 0.2:
        await asyncio.sleep(chance.choice([0, 0.01, 0.1, 1, 3]) * chance.random())
        if way != "request":
            await editor.request("subagent/cancel", started)
        elif chance.random() < 0.5:
            editor.notify("window/workDoneProgress/cancel", token=label)
        else:
            editor.notify("$/cancelRequest", id=id)
    return label, "result" in await editor.response(id)


def broken_promises(log, requests, must_exist):
    """What the server's messages show to be wrong. `requests` is how many the editor sent, with ids from 1."""
    responses, bars, tasks, created = Counter(), defaultdict(list), defaultdict(list), []
    for message in log:
        method, params = message.get("method"), message.get("params")
        if not method:
            responses[message["id"]] += 1
            if message.get("error", {}).get("code") not in (None, -32800):
                yield f"request {message['id']} was refused: {message['error']}"
        elif method == "$/progress":
            bars[params["token"]].append(params["value"]["kind"])
        elif method == "window/workDoneProgress/create":
            created.append(params["token"])
        elif method == "subagent/didUpdateTask":
            tasks[params["taskId"]].append(params)
        elif method == "window/showMessage" and re.search("no findings|a bug", params["message"], re.IGNORECASE):
            yield f"the user was told: {params['message']}"
    yield from (f"request {id} got {responses[id]} responses" for id in range(1, requests + 1) if responses[id] != 1)
    for token in {*bars, *created}:
        if not re.fullmatch("begin (report )*end", " ".join(bars[token])):
            yield f"progress {token} went {bars[token]}"
    labels = Counter(updates[0]["label"] for updates in tasks.values() if not updates[0]["parentId"])
    for label, must in must_exist.items():
        if not must <= labels[label] <= 1:
            yield f"{label} made {labels[label]} tasks"
    for *earlier, last in tasks.values():
        if last["state"] not in STATUSES or any(task["state"] in STATUSES for task in earlier):
            yield f"{last['label']} went {[task['state'] for task in (*earlier, last)]}"
        else:
            yield from (f"{last['label']} {wrong}: {last['report']}" for wrong in _wrong_in(last["report"]))


def _wrong_in(report):
    findings = report["findings"]
    if report["stopReason"] == "internal_error":
        yield "hit a bug"
    if report["agent"] == "review" and report["status"] == "completed" and not findings:
        yield "reads as a clean review"
    if any(each["quote"] != QUOTE or "fix" in each for each in findings):
        yield "has an invented finding or a broken fix"
    if any(each["path"] == "nowhere.py" or each["endLine"] > 5 for each in findings + report["references"]):
        yield "cites lines that do not exist"


async def run(project, api, tasks, seed, patience=None):
    """Returns what was broken, and the counts. It needs a clean home folder."""
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.json").write_text(json.dumps(SETTINGS))
    project.commit("".join(f"#- m{number}.py\n{source(number)}" for number in range(FILES)))
    api.script(script := Script(seed))
    editor = await Editor(patience).start(project.uri())
    server, family, must_exist = psutil.Process(editor.process.pid), set(), {}
    for number in range(FILES):
        editor.open(project.uri(f"m{number}.py"), source(number))
    numbers = iter(range(tasks))

    async def work():
        for number in numbers:
            label, must = await one_task(editor, project, number, random.Random(f"{seed} {number}"))
            must_exist[label] = must
            family.update(server.children(recursive=True))

    try:
        await asyncio.gather(*(work() for _ in range(AT_ONCE)))
        await editor.request("subagent/wait")
        broken = [wrong async for wrong in misplaced(editor)]
    finally:
        await editor.stop()
    broken += broken_promises(editor.log, editor.sent, must_exist)
    broken += [f"the API refused a call: {reason}" for reason in api.refusals]
    broken += [f"process {each.pid} is left" for each in survivors({server, *family})]
    if editor.process.returncode:
        broken.append(f"the server exited with {editor.process.returncode}")
    ended = [task for task in editor.received("subagent/didUpdateTask") if task["state"] in STATUSES]
    counts = {
        "requests": editor.sent,
        "tasks, with children": len(ended),
        "cancelled before the task existed": tasks - sum(not task["parentId"] for task in ended),
        "states": Counter(task["state"] for task in ended),
        "reviews": Counter(task["state"] for task in ended if task["agent"] == "review"),
        "stop reasons": Counter(task["report"]["stopReason"] for task in ended),
        "model calls": script.calls,
        "failed calls": script.faults.total(),
        "faults": script.faults,
        "child processes seen": len(family),
    }
    return broken, counts


async def misplaced(editor):
    for uri, buffer in editor.texts.items():
        for each in await editor.diagnostics(uri, len(editor.published(uri)["diagnostics"])):
            if editor.covered(buffer, each["range"]) != QUOTE:
                yield f"a diagnostic of {uri} is not on its quote"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with clean_home(), tempfile.TemporaryDirectory() as folder:
        api = ScriptedApi()
        os.environ.update(api.env)
        broken, counts = asyncio.run(run(Project(Path(folder)), api, options.tasks, options.seed, patience=1200))
        api.close()
    print(json.dumps(counts | {"broken promises": broken}, indent=2))
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
