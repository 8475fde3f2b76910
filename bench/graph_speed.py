"""Times the whole index, the graph's questions and the checks, each in turns with a peer. It needs Linux.

    python -m bench.graph_speed CORPUS [ROW...] --codegraph PROGRAM --ty PROGRAM [--names NAME...]

CORPUS is a project's folder, which is copied into a new git repository. The default names are those of sympy 1.13.3,
as are the rows `ty`, `check`, `memory` and `tenfold`. CodeGraph is the npm package @colbymchenry/codegraph. It runs
with DO_NOT_TRACK=1 under `unshare -rn`, so it has no network. Processor time follows each time, in brackets.

A question's figure is the median, over the names, of each name's median. A command is timed with its start-up, and
gives JSON. Sidecar's lists every call, and CodeGraph's at most 20 calling functions for each definition. A server is
asked at the name's most used definition, right after an edit to a buffer: that file's, or one of middle size.
ripgrep lists the lines that hold the name. The check is the one that follows a save, after a function is renamed.

Memory is that of a server on a finished index, after all those questions and one task on a scripted API, once idle
workers have ended. The tenfold corpus is ten copies, in which a comment makes each Python file distinct.
"""

import argparse
import asyncio
import itertools
import json
import shutil
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import psutil

from bench.oracles.outline import git
from bench.speed import SIDECAR, Server, at_rest, run, serving
from bench.timing import HEADING, adopt_orphans, cost, measuring, megabytes, print_rows, sized, timed, typical
from sidecar.engine.engine import Engine
from sidecar.index import workers
from tests.support.home import clean_home

ROWS = ("index", "unchanged", "command", "ty", "callers", "check", "memory", "second", "tenfold")
NAMES = ("sympify", "xreplace", "factor_terms", "checksol", "as_coeff_Mul")
COMMENT, FUNCTION = "\n{comment} {number}\n", "\ndef added_{number}(): pass\n"
# A file, and a function of it that other files use.
RENAMED = (
    ("sympy/ntheory/factor_.py", "divisor_count"),
    ("sympy/utilities/iterables.py", "sift"),
    ("sympy/simplify/radsimp.py", "fraction"),
)
# What an edit sets off in the background has ended by then, so it is not counted as the other side's.
SETTLING_SECONDS = 0.3


class Edit(NamedTuple):
    words: str
    addition: str
    in_own_file: bool = False


EDITS = (
    Edit("a comment in another file", COMMENT),
    Edit("a new function in another file", FUNCTION),
    Edit("a comment in the name's own file", COMMENT, in_own_file=True),
)


class Buffer:
    """A file that is open in a server."""

    numbers = itertools.count(1)

    def __init__(self, server, file):
        self.server, self.uri, self.text = server, file.as_uri(), file.read_text("utf-8")
        self.comment = "#" if file.suffix == ".py" else "//"
        item = {"uri": self.uri, "languageId": "python", "version": 0, "text": self.text}
        server.send(method="textDocument/didOpen", params={"textDocument": item})

    def append(self, addition):
        number = next(self.numbers)
        changes = [{"text": self.text + addition.format(comment=self.comment, number=number)}]
        document = {"uri": self.uri, "version": number}
        self.server.send(method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes})


class Subject:
    """A name's definition in a server, and another file to edit there."""

    def __init__(self, root, definition, name, other):
        path, line = definition.rsplit(":", 1)
        self.name, self.server, self.other, self.own = name, other.server, other, Buffer(other.server, root / path)
        self.position = {"line": int(line) - 1, "character": self.own.text.split("\n")[int(line) - 1].index(name)}

    def after(self, edit, ask):
        """The cost of an edit and of the question that follows it."""
        with measuring(costs := [], self.server):
            (self.own if edit.in_own_file else self.other).append(edit.addition)
            assert ask(self).get("result")
        time.sleep(SETTLING_SECONDS)
        return costs[0]

    def ask_sidecar(self, question="references"):
        return self.server.ask("subagent/graph", question=question, uri=self.own.uri, position=self.position)

    def ask_ty(self):
        place = {"textDocument": {"uri": self.own.uri}, "position": self.position}
        return self.server.ask("textDocument/references", **place, context={"includeDeclaration": False})


class Benchmark:
    """Each method in `ROWS` yields rows of the table."""

    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self.root = self.copy(scratch / "corpus")
        git(self.root, "init")
        git(self.root, "add", ".")
        git(self.root, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "commit", "-m", "Corpus")

    def index(self):
        yield timed("The whole index, with its links", self.built[0], "CodeGraph", self.peer_built[1], 1.0)
        yield sized("Its peak memory", self.built[1])

    def unchanged(self):
        again = typical(cost(partial(self.sidecar, "index")) for _ in range(self.options.repeats))
        yield timed("`sidecar index`, nothing changed", again, "our whole index", self.built[0])

    def second(self):
        copy = self.copy(self.scratch / "second")
        ours = cost(partial(self.sidecar, "index", "--root", copy))
        yield timed("Index of a second work tree", ours, "our whole index", self.built[0], 0.15)

    def command(self):
        def turn(name):
            ours = cost(partial(self.sidecar, "callers", name, "--format", "json"))
            return ours, cost(partial(self.codegraph, self.peer_built[0], "callers", name, "--json"))

        assert self.built and self.peer_built
        ours, theirs = self.in_turns(turn, self.options.names)
        yield timed("`callers` as a command", ours, "CodeGraph", theirs, 1.0)

    def ty(self):
        def turn(edit, pair):
            return pair[0].after(edit, Subject.ask_sidecar), pair[1].after(edit, Subject.ask_ty)

        # A client that pulls diagnostics spares ty the work of pushing them after each edit.
        pulling = {"textDocument": {"diagnostic": {}}}
        with self.served() as server, Server((self.options.ty, "server"), self.root, None, pulling) as peer:
            peer.send(method="initialized", params={})
            pairs = list(zip(self.subjects(server), self.subjects(peer), strict=True))
            for edit in EDITS:
                ours, theirs = self.in_turns(partial(turn, edit), pairs)
                yield timed(f"References from a server, after {edit.words}", ours, "ty", theirs, 0.5)

    def callers(self):
        def turn(subject):
            return subject.after(EDITS[0], lambda _: subject.ask_sidecar("callers")), self.ripgrep(subject.name)

        with self.served() as server:
            ours, theirs = self.in_turns(turn, self.subjects(server))
            yield timed(f"`callers` from a server, after {EDITS[0].words}", ours, "ripgrep", theirs, 2)

    def check(self):
        def turn(renamed):
            path, name = renamed
            source, costs = (self.root / path).read_bytes(), []
            new_name = f"{name}_{next(Buffer.numbers)}"
            (self.root / path).write_bytes(source.replace(f"def {name}(".encode(), f"def {new_name}(".encode()))
            with measuring(costs):
                report = runner.run(engine.check_saved([path]))
            (self.root / path).write_bytes(source)
            assert report.findings, report.summary
            return costs[0], self.ripgrep(name)

        assert self.built
        with asyncio.Runner() as runner:
            engine = Engine(self.root)
            ours, theirs = self.in_turns(turn, RENAMED)
            runner.run(engine.close())
        yield timed("Checks on save, after a rename", ours, "ripgrep", theirs, 10)

    def memory(self):
        with self.served() as server:
            for subject in self.subjects(server):
                subject.after(EDITS[0], Subject.ask_sidecar)
            yield sized("Memory at rest", at_rest(server), 200)

    def tenfold(self):
        root = self.scratch / "tenfold"
        for number in range(10):
            for file in self.copy(root / f"copy{number}").rglob("*.py"):
                with file.open("ab") as stream:
                    stream.write(f"\n# {file.relative_to(root).as_posix()}\n".encode())
        with peak_megabytes() as peak:
            ours = cost(partial(self.sidecar, "index", "--root", root))
        yield timed("The whole index of ten times the corpus", ours, "our whole index", self.built[0], 12)
        yield sized("Its peak memory", max(peak))
        with serving(root, None) as server:
            yield sized("Its memory at rest", at_rest(server), 400)

    @cached_property
    def built(self):
        """The cost of the whole index, and its peak in megabytes."""
        with peak_megabytes() as peak:
            return cost(partial(self.sidecar, "index")), max(peak)

    @cached_property
    def peer_built(self):
        """CodeGraph's own copy of the corpus, in which it keeps its index, and the cost of that."""
        root = self.copy(Path(mkdtemp(dir=self.scratch), "corpus"))
        git(root, "init")
        return root, cost(partial(self.codegraph, root, "init"))

    @cached_property
    def definitions(self):
        """Of each name, the one that is used most, as `path:line`."""

        def most_used(name):
            uses = json.loads(self.sidecar("references", name, "--format", "json"))["references"]
            return Counter(use["definition"] for use in uses if use["certainty"] == "resolved").most_common(1)[0][0]

        return [most_used(name) for name in self.options.names]

    def subjects(self, server):
        """The other file is the one of middle size among those of the first definition's language."""
        ending = Path(self.definitions[0].rpartition(":")[0]).suffix
        files = sorted(self.root.rglob(f"*{ending}"), key=lambda file: (file.stat().st_size, file))
        other, places = Buffer(server, files[len(files) // 2]), zip(self.definitions, self.options.names, strict=True)
        return [Subject(self.root, definition, name, other) for definition, name in places]

    def served(self):
        assert self.built and self.definitions
        return serving(self.root, None)

    def in_turns(self, turn, subjects):
        """`turn` gives our cost and the peer's. The first round only warms both."""
        rounds = [[turn(subject) for subject in subjects] for _ in range(1 + self.options.repeats)][1:]
        by_subject = [[typical(side) for side in zip(*turns, strict=True)] for turns in zip(*rounds, strict=True)]
        return [typical(side) for side in zip(*by_subject, strict=True)]

    def copy(self, folder):
        return shutil.copytree(self.options.corpus, folder, ignore=shutil.ignore_patterns("__pycache__", ".git"))

    def sidecar(self, *arguments):
        return run(*SIDECAR, *arguments, cwd=self.root)

    def codegraph(self, root, *arguments):
        command = ("unshare", "-rn", "env", "DO_NOT_TRACK=1", self.options.codegraph, *arguments)
        return run(*command, cwd=root, stdin=subprocess.DEVNULL)

    def ripgrep(self, name):
        return cost(partial(run, "rg", "--no-config", "-nw", name, ".", cwd=self.root))


@contextmanager
def peak_megabytes():
    """Yields a list that fills with samples of the memory of all child processes."""
    samples, over = [], threading.Event()

    def sample():
        while not over.wait(0.5):
            with suppress(psutil.Error):
                samples.append(megabytes(psutil.Process().children(recursive=True)))

    threading.Thread(target=sample, daemon=True).start()
    yield samples
    over.set()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument("--codegraph", default="codegraph", metavar="PROGRAM")
    parser.add_argument("--ty", default="ty", metavar="PROGRAM")
    parser.add_argument("--names", nargs="+", default=NAMES, metavar="NAME", help="of functions or methods")
    parser.add_argument("--repeats", type=int, default=5, help="of each question")
    options = parser.parse_intermixed_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    print(f"{workers.CORES} cores, load {psutil.getloadavg()[0]:.1f} at the start\n\n{HEADING}")
    adopt_orphans()
    with clean_home() as home:
        benchmark = Benchmark(options, Path(mkdtemp(dir=home)).resolve())
        for name in options.rows or ROWS:
            print_rows(getattr(benchmark, name)())


if __name__ == "__main__":
    main()
