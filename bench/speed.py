"""Times search, grep and the server's start, each against a peer in the same run. It needs Linux.

    python -m bench.speed CORPUS [ROW...] [--repeats N]

CORPUS is the unpacked wheel of sympy 1.13.3. It is copied first, so no ignore rule from above it applies. Each time has
the processor time of all processes after it.

A first search is timed on an empty cache, start-up included. A tool is timed as a model calls it, inside one snapshot
and after a first call, against `rg -n` as a process on cached files. A stall is the slowest answer to a request sent
every 5 ms.
"""

import argparse
import asyncio
import json
import os
import platform
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from pathlib import Path

import psutil

from bench.timing import HEADING, adopt_orphans, cost, duration, measuring, megabytes, print_rows, timed, typical
from sidecar.index import Index, workers
from sidecar.tools.catalog import call_tool
from sidecar.tools.files import MAX_MATCHES
from sidecar.tools.tool import ToolContext
from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.policy import Policy
from tests.support.api import ScriptedApi, call, submit
from tests.support.home import clean_environment, clean_home
from tests.support.index import wait_until

ROWS = ("cold", "searchable", "grep", "first", "search", "symbol", "snapshot", "initialize", "stall")

# None has more matches than grep_search shows, so that it too has to cover the whole corpus.
PATTERNS = (
    "no_such_name_anywhere",
    r"LambertW\(0",
    "def _eval_nseries",
    "(?i)groebner basis is",
    r"class \w+Printer\(",
    r"\bTODO\b.*remove",
    "HACK|WORKAROUND|kludge",
    r"^import (re|ast)$",
    r"\d{4}-\d{2}-\d{2}",
    r"raise \w+Error\(.*matrix must",
)
QUERIES = (
    "matrix determinant",
    "solve linear system",
    "how are polynomials factored",
    "latex printing of fractions",
    "prime number sieve",
    "laplace transform",
    "parse mathematica expression",
    "cache size",
    "trigonometric simplification",
    "where is the limit of a series computed",
)
NAMES = (
    "Symbol",
    "sympify",
    "Matrix",
    "integrate",
    "Poly.degree",
    "LatexPrinter",
    "factorint",
    "Basic.subs",
    "doit",
    "no_such_name",
)

SIDECAR = (sys.executable, "-m", "sidecar")
BARE_SERVER = "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '1').start_io()"
BARE_PARSE = """
import pathlib, tree_sitter, tree_sitter_python
language = tree_sitter.Language(tree_sitter_python.language())
parser, query = tree_sitter.Parser(language), tree_sitter.Query(language, tree_sitter_python.TAGS_QUERY)
for file in pathlib.Path().rglob("*.py"):
    tree_sitter.QueryCursor(query).captures(parser.parse(file.read_bytes()).root_node)
"""
PATIENCE = 900


class Server:
    """A language server, with as little of a client as will drive it."""

    def __init__(self, command, root, env, capabilities=None):
        self.process = subprocess.Popen(command, cwd=root, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.stages = set()
        self._responses, self._lock = queue.SimpleQueue(), threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()
        folders, capabilities = (
            [{"uri": root.as_uri(), "name": "corpus"}],
            capabilities or {"window": {"workDoneProgress": True}},
        )
        answer = self.ask("initialize", processId=None, workspaceFolders=folders, capabilities=capabilities)
        assert "result" in answer, answer

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def ask(self, method, **params):
        self.send(id="only", method=method, params=params)
        return self._responses.get(timeout=PATIENCE)

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        with self._lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _listen(self):
        for line in self.process.stdout:
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                message = json.loads(self.process.stdout.read(length))
                if "method" not in message:
                    self._responses.put(message)
                elif "id" in message:
                    self.send(id=message["id"], result=None)
                elif message["method"] == "$/progress":
                    self.stages.add(message["params"]["value"]["kind"])


class Benchmark:
    """Each method in `ROWS` yields rows of the table. Measurements that rows share are taken once."""

    def __init__(self, corpus, scratch, repeats):
        self.scratch, self.repeats = scratch, repeats
        self.root = shutil.copytree(corpus, scratch / "corpus", ignore=shutil.ignore_patterns("__pycache__"))

    def cold(self):
        def first_search(query):
            return cost(partial(run, *SIDECAR, "search", query, cwd=self.root, env=self.new_home()))

        ours = typical(map(first_search, QUERIES[: self.repeats]))
        yield timed("First search, as a command", ours, "bare parse", self.bare_parse, 1.0)

    def searchable(self):
        costs, same, queries = [], 0, QUERIES[: 2 * self.repeats]
        for query in queries:
            with ExitStack() as stack, measuring(costs):
                server = stack.enter_context(Server((*SIDECAR, "lsp"), self.root, self.new_home()))
                server.send(method="initialized", params={})
                wait_until(lambda server=server: server.stages)
                found = server.ask("subagent/search", query=query)["result"]["references"]
            same += self.bench.view.search(query)[0].path == found[0]["path"]
        work = f"First search, from a server (same first file as later: {same} of {len(queries)})"
        yield timed(work, typical(costs), "bare parse", self.bare_parse, 1.0)

    def first(self):
        def first_grep(pattern):
            with closing(Index(self.root, self.scratch / "cache")) as index:
                return cost(lambda: index.grep(snapshot, pattern))

        snapshot = self.bench.snapshot
        yield timed("First grep of a new `Index`", typical(map(first_grep, PATTERNS)), "ripgrep", self.scan, 3)

    def grep(self):
        for pattern in PATTERNS:
            found = self.bench.index.grep(self.bench.snapshot, pattern, limit=MAX_MATCHES)
            assert not found.more and len(found.matches) == self.ripgrep(pattern).count(b"\n"), pattern
        yield timed("`grep_search`", self.tool("grep_search", "pattern", PATTERNS), "ripgrep", self.scan, 0.5)

    def search(self):
        yield timed("`code_search`", self.tool("code_search", "query", QUERIES), "ripgrep", self.scan, 0.3)

    def symbol(self):
        yield timed("`find_symbol`", self.tool("find_symbol", "name", NAMES), "ripgrep", self.scan, 0.1)

    def snapshot(self):
        index = self.bench.index
        ours = self.repeated(lambda: index.view(take_snapshot(self.root, Policy())))
        yield timed("Taking a snapshot, and checking the index against it", ours, "ripgrep", self.scan)

    def initialize(self):
        def start(*command):
            with ExitStack() as stack:
                return cost(lambda: stack.enter_context(Server(command, self.root, self.new_home())))

        pairs = [(start(*SIDECAR, "lsp"), start(sys.executable, "-c", BARE_SERVER)) for _ in range(3 * self.repeats)]
        ours, peer = map(typical, zip(*pairs, strict=True))
        yield timed("Answer to `initialize`", ours, "bare pygls server", peer, 1.3)

    def stall(self):
        waits, end = [], time.monotonic() + PATIENCE
        with serving(self.root, self.new_home()) as server:
            server.ask("benchmark/noSuchMethod")  # the first request waits for the engine's imports
            while "end" not in server.stages:
                assert time.monotonic() < end, "the server did not index"
                start = time.perf_counter()
                server.ask("benchmark/noSuchMethod")
                waits.append(time.perf_counter() - start)
                time.sleep(0.005)
        stall = max(waits)
        yield ["Longest stall of the event loop while indexing", duration(stall), "", "", "100 ms", stall < 0.1]

    @cached_property
    def bare_parse(self):
        return typical(cost(partial(run, sys.executable, "-c", BARE_PARSE, cwd=self.root)) for _ in range(self.repeats))

    @cached_property
    def bench(self):
        bench = ToolContext(take_snapshot(self.root, Policy()), Index(self.root, self.scratch / "cache"))
        bench.view.parse_all()
        bench.view.parse_all()
        assert bench.view.stats.definitions
        return bench

    @cached_property
    def scan(self):
        return typical(self.repeated(partial(self.ripgrep, pattern)) for pattern in PATTERNS)

    def tool(self, name, argument, values):
        async def repeated(value):
            costs = []
            for _ in range(1 + 3 * self.repeats):
                with measuring(costs):
                    await call_tool(name, {argument: value}, bench)
            return typical(costs[1:])

        bench = self.bench
        return typical(asyncio.run(repeated(value)) for value in values)

    def ripgrep(self, pattern):
        done = subprocess.run(["rg", "--no-config", "-n", pattern, "."], cwd=self.root, capture_output=True)
        assert done.returncode < 2, done.stderr
        return done.stdout

    def repeated(self, work):
        """The median cost, after one run to warm it."""
        work()
        return typical(cost(work) for _ in range(3 * self.repeats))

    def new_home(self):
        return clean_environment(tempfile.mkdtemp(dir=self.scratch))


@contextmanager
def serving(root, env):
    """The real server. Its model is a script that calls each tool of the index once."""
    api = ScriptedApi()
    asked = [call("grep_search", pattern=PATTERNS[0]), call("code_search", query=QUERIES[0])]
    api.script([*asked, call("find_symbol", name=NAMES[0]), call("find_references", name=NAMES[0])], submit())
    try:
        with Server((*SIDECAR, "lsp"), root, (env or os.environ) | api.env) as server:
            server.send(method="initialized", params={})
            yield server
    finally:
        api.close()


def at_rest(server):
    """Megabytes after one task, which loads the SDK and fills grep's cache, and after workers have had time to end."""
    report = server.ask("subagent/explore", task=QUERIES[0])["result"]
    assert report["status"] == "completed" and report["usage"]["toolCalls"] >= 4, report
    time.sleep(workers.IDLE_SECONDS + 2)
    process = psutil.Process(server.process.pid)
    return megabytes([process, *process.children(recursive=True)])


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument(
        "--repeats", type=int, default=3, help="of a cold index; quicker work runs three times as often"
    )
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    if not (arguments.corpus / "sympy").is_dir():
        parser.error(f"{arguments.corpus} is not the unpacked wheel of sympy")
    print(
        f"{workers.CORES} cores, Python {platform.python_version()}, load {psutil.getloadavg()[0]:.1f} at the start\n"
    )
    print(HEADING)
    adopt_orphans()
    with clean_home(), tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.corpus, Path(scratch).resolve(), arguments.repeats)
        for name in arguments.rows or ROWS:
            print_rows(getattr(benchmark, name)())


if __name__ == "__main__":
    main()
