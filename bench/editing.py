"""Measures the server under load: the time from a change to its diagnostics, and memory over many tasks and edits.

    python -m bench.editing

A file of 2,000 lines holds 20 findings from a scripted review. Each edit types or deletes at a random line, and is
timed until diagnostics for that version arrive. The peer is a bare pygls server that applies the same edits and
publishes 20 fixed diagnostics, so it shows what the pipe, the protocol and this client cost.

Each of 8 rounds holds 50 tasks in a model call at once, makes 1,250 edits, and lets the tasks end. Memory is the
resident size of the server and its children after a round. The server keeps its last 200 tasks, so that may grow
until the fourth.
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median, quantiles

import psutil

from sidecar.folders import config_folder
from tests.support.api import ScriptedApi, Turn, call, reviewer, submit
from tests.support.files import Project
from tests.support.home import clean_home
from tests.support.lsp import Editor

TASKS, FUNCTIONS, FINDINGS = 50, 500, 20
PEER = f"""
from lsprotocol import types as t
from pygls.lsp.server import LanguageServer

server, place = LanguageServer("bare", "1"), t.Position(line=0, character=0)
found = [t.Diagnostic(range=t.Range(start=place, end=place), message="Wrong result")] * {FINDINGS}

@server.feature(t.TEXT_DOCUMENT_DID_CHANGE)
def changed(params):
    uri, version = params.text_document.uri, params.text_document.version
    server.text_document_publish_diagnostics(t.PublishDiagnosticsParams(uri=uri, version=version, diagnostics=found))

server.start_io()
"""


class Typist:
    """Puts a comment line in at random, and takes one out again once there are ten."""

    def __init__(self, editor, uri, text):
        self.editor, self.uri = editor, uri
        self._chance, self._typed = random.Random(1), []
        editor.open(uri, text)

    def edit(self):
        if len(self._typed) == 10:
            self.editor.replace(self.uri, self._typed.pop(0), "")
        else:
            at = self.editor.texts[self.uri].index(f"def total_{self._chance.randrange(FUNCTIONS)}(")
            self._typed.append(f"# é 😀 {self._chance.random()}\n")
            self.editor.splice(self.uri, at, at, self._typed[-1])

    async def timed_edit(self):
        self.edit()
        start = time.perf_counter()
        await self.editor.diagnostics(self.uri, FINDINGS)
        return time.perf_counter() - start


async def reviewed(project, api, patience=None):
    """A typist in a file with findings. It needs a clean home folder."""
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.json").write_text(json.dumps({"limits": {"concurrency": TASKS, "idleSeconds": 3600}}))
    sums = (f"sum(prices[{n}:])" if n % (FUNCTIONS // FINDINGS) else f"«sum(prices[{n}:])»" for n in range(FUNCTIONS))
    project.write("#- big.py\n" + "".join(f"def total_{n}(prices):\n    return {s}\n\n\n" for n, s in enumerate(sums)))
    api.script(reviewer(*(mark.finding(title=f"Wrong sum at {mark.start_line}") for mark in project.marks)))
    editor, uri = await Editor(patience).start(project.uri()), project.uri("big.py")
    await editor.request("subagent/review", uris=[uri], thoroughness="quick")
    assert len(editor.published(uri)["diagnostics"]) == FINDINGS
    return Typist(editor, uri, project.read("big.py"))


async def load(typist, project, api, edits):
    """One round. It fails unless all tasks run at once and complete, and each diagnostic ends on its quote."""
    editor, gate = typist.editor, threading.Event()
    api.script(lambda asked: Turn([call("file_read", path="big.py")], gate=gate) if asked.turn == 1 else submit())
    api.requests.clear()
    ids = [editor.send("subagent/explore", task=f"Where is total_{n}?", fresh=True) for n in range(TASKS)]
    await asyncio.to_thread(api.wait_for_request, TASKS, 600)
    for number in range(edits):
        typist.edit()
        if number % 20 == 0:
            await editor.diagnostics(typist.uri, FINDINGS)
    gate.set()
    assert [(await editor.response(id))["result"]["status"] for id in ids] == ["completed"] * TASKS
    ranges = [each["range"] for each in await editor.diagnostics(typist.uri, FINDINGS)]
    assert [editor.covered(editor.texts[typist.uri], each) for each in ranges] == [m.quote for m in project.marks]


async def latency(typist, project, edits):
    peer = Typist(await Editor().start(command=(sys.executable, "-c", PEER)), typist.uri, project.read("big.py"))
    times = zip(*[(await typist.timed_edit(), await peer.timed_edit()) for _ in range(edits)], strict=True)
    await peer.editor.stop()
    medians = []
    for name, seconds in zip(("Sidecar", "bare pygls"), times, strict=True):
        medians.append(median(seconds))
        slow = quantiles(seconds, n=20)[-1]
        print(f"Change to diagnostics, {name}: median {medians[-1] * 1000:.1f} ms, 95% within {slow * 1000:.1f} ms")
    print(f"Ratio of the medians: {medians[0] / medians[1]:.2f}", flush=True)


async def measure(project, api, options):
    typist = await reviewed(project, api, patience=1200)
    server = psutil.Process(typist.editor.process.pid)
    try:
        await latency(typist, project, options.timed)
        for number in range(1, options.rounds + 1):
            await load(typist, project, api, options.edits)
            typist.editor.log.clear()
            resident = sum(each.memory_info().rss for each in (server, *server.children(recursive=True)))
            done = f"{number * TASKS} tasks and {number * options.edits:,} edits"
            print(f"After {done}: {resident / 1e6:.0f} MB, {server.num_threads()} threads", flush=True)
    finally:
        await typist.editor.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--timed", type=int, default=300, help="edits that are timed")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--edits", type=int, default=1250, help="edits in a round")
    options = parser.parse_args()
    with clean_home(), tempfile.TemporaryDirectory() as folder:
        api = ScriptedApi()
        os.environ.update(api.env)
        asyncio.run(measure(Project(Path(folder)), api, options))
        api.close()


if __name__ == "__main__":
    main()
