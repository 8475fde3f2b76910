"""Each language's own tool, behind three questions: `definitions`, `references` and `errors`.

The programs are found on the PATH: basedpyright, TypeScript 7's tsc, gopls, rust-analyzer with cargo, java, a python3
that has libclang, dotnet and intelephense. Each works in a copy of a checkout, which `write` changes.
"""

import http.client
import json
import re
import shutil
import subprocess
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from queue import Queue
from tempfile import TemporaryDirectory
from threading import Thread
from types import SimpleNamespace
from typing import NamedTuple

from pygls.uris import to_fs_path

from bench.oracles.outline import Place

HERE = Path(__file__).parent


class Error(NamedTuple):
    path: str
    line: int
    end_line: int
    message: str


class Tool:
    def __init__(self, root, command):
        self.root = root
        self.process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def write(self, path, data):
        (self.root / path).write_bytes(data)

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def close(self):
        self.process.kill()
        self.process.wait()


class Server(Tool):
    """A language server, with every source file open."""

    def __init__(self, root, outline, command, options=None):
        super().__init__(root, command)
        self.numbers, self.inbox = count(1), Queue()
        Thread(target=self.listen, daemon=True).start()
        capabilities = {"textDocument": {"diagnostic": {"dynamicRegistration": True}}}
        self.request(
            "initialize",
            processId=None,
            rootUri=root.as_uri(),
            workspaceFolders=[{"uri": root.as_uri(), "name": root.name}],
            capabilities=capabilities | {"experimental": {"serverStatusNotification": True}},
            initializationOptions=options or {},
        )
        self.post(method="initialized", params={})
        for path, data in outline.sources.items():
            language = "typescriptreact" if path.endswith(".tsx") else outline.language
            document = self.document(path) | {"languageId": language, "version": 0, "text": data.decode()}
            self.post(method="textDocument/didOpen", params={"textDocument": document})

    def definitions(self, place):
        return self.places("definition", place)

    def references(self, place):
        return self.places("references", place, context={"includeDeclaration": False})

    def errors(self, paths):
        return [
            Error(path, item["range"]["start"]["line"] + 1, item["range"]["end"]["line"] + 1, item["message"])
            for path in paths
            for item in (self.ask("diagnostic", path) or {}).get("items") or ()
            if item.get("severity") == 1
        ]

    def write(self, path, data):
        super().write(path, data)
        document = self.document(path) | {"version": next(self.numbers)}
        change = {"textDocument": document, "contentChanges": [{"text": data.decode()}]}
        self.post(method="textDocument/didChange", params=change)

    def places(self, question, place, **more):
        position = {"line": place.line - 1, "character": place.column}
        found = self.ask(question, place.path, position=position, **more)
        starts = [(one["uri"], one["range"]["start"]) for one in ([found] if isinstance(found, dict) else found or ())]
        paths = {uri: (to_fs_path(uri) or uri).removeprefix(f"{self.root}/") for uri, _ in starts}
        return [Place(paths[uri], start["line"] + 1, start["character"]) for uri, start in starts]

    def ask(self, question, path, **more):
        try:
            return self.request(f"textDocument/{question}", textDocument=self.document(path), **more)
        except LookupError:  # gopls answers with an error for a file that its build tags leave out.
            return None

    def document(self, path):
        return {"uri": (self.root / path).as_uri()}

    def request(self, method, **params):
        self.post(id=(number := next(self.numbers)), method=method, params=params)
        answer = self.wait(lambda message: message.get("id") == number and "method" not in message)
        if "error" in answer:
            raise LookupError(answer["error"]["message"])
        return answer.get("result")

    def post(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.send(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def listen(self):
        """In a thread, since a server stops reading while nobody reads from it."""
        while size := http.client.parse_headers(self.process.stdout)["Content-Length"]:
            self.inbox.put(json.loads(self.process.stdout.read(int(size))))
        self.inbox.put(None)

    def wait(self, wanted):
        while True:
            message = self.inbox.get()
            if message is None:
                raise RuntimeError(f"{self.process.args[0]} has ended.")
            if wanted(message):
                return message
            if "id" in message and "method" in message:
                self.post(id=message["id"], result=None)


class RustAnalyzer(Server):
    def __init__(self, root, outline):
        options = {"checkOnSave": False, "cachePriming": {"enable": False}, "cargo": {"features": "all"}}
        super().__init__(root, outline, ["rust-analyzer"], options)
        self.wait(lambda message: message.get("params", {}).get("quiescent"))


class Intelephense(Server):
    """It reads the project by itself, and checks each file that is opened, so only those that are asked about are."""

    def __init__(self, root, outline):
        self.sources, self.opened = outline.sources, set()
        options = dict.fromkeys(("storagePath", "globalStoragePath"), str(root.parent / "intelephense"))
        super().__init__(root, SimpleNamespace(sources={}), ["intelephense", "--stdio"], options)
        self.wait(lambda message: message.get("method") == "indexingEnded")

    def definitions(self, place):
        return [*map(self.past_docblock, super().definitions(place))]

    def past_docblock(self, place):
        """It points at the start of a declaration's docblock or attributes, and not at its name."""
        lines = self.sources.get(place.path, b"").split(b"\n")[place.line - 1 :]
        if not lines or not lines[0].lstrip().startswith((b"/*", b"#[")):
            return place
        declaring = (
            at for at, line in enumerate(lines) if re.match(rb"\s*(\w+ )*(function|class|const|\S*\s*\$)", line)
        )
        return place._replace(line=place.line + next(declaring, 0))

    def references(self, place):
        """A method of PHP has no aliases for this to add."""
        return []

    def ask(self, question, path, **more):
        if path not in self.opened:
            self.opened.add(path)
            document = self.document(path) | {"languageId": "php", "version": 0, "text": self.sources[path].decode()}
            self.post(method="textDocument/didOpen", params={"textDocument": document})
        return super().ask(question, path, **more)


class Cargo:
    """It answers `errors` alone."""

    def __init__(self, root, outline):
        self.root = root

    write = Tool.write

    def close(self):
        pass

    def errors(self, paths):
        command = ["cargo", "check", "--offline", "--keep-going", "--message-format=json"]
        command += ["--workspace", "--all-features", "--tests"]
        run = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        if not run.stdout:
            raise RuntimeError(run.stderr)
        messages = [json.loads(line).get("message") for line in run.stdout.splitlines()]
        return [
            Error(span["file_name"], span["line_start"], span["line_end"], message["message"])
            for message in messages
            if message and message["level"] == "error"
            for span in message["spans"]
            if span["is_primary"]
        ]


class Compiler(Tool):
    """A small program around a compiler's library, with the source files as its arguments.

    A question is a line of tab-separated words, and an answer is such lines, then an empty one. "names" gives the place
    of each resolved name and that of its definition. "errors PATH..." gives path, line, end line and message.
    """

    def __init__(self, root, outline, *command):
        super().__init__(root, [*command, *outline.sources])
        self.targets, self.uses = {}, defaultdict(list)
        for row in self.ask("names"):
            use, target = (Place(row[at], int(row[at + 1]), int(row[at + 2])) for at in (0, 3))
            self.targets[use] = [target]
            self.uses[target].append(use)

    def definitions(self, place):
        return self.targets.get(place, [])

    def references(self, place):
        return self.uses[place]

    def errors(self, paths):
        return [Error(path, int(line), int(end), text) for path, line, end, text in self.ask("errors", *paths)]

    def ask(self, *words):
        self.send("\t".join(words).encode() + b"\n")
        rows = []
        while (row := self.process.stdout.readline()) != b"\n":
            if not row:
                raise RuntimeError(f"{self.process.args[0]} has ended.")
            rows.append(row.decode().rstrip("\n").split("\t"))
        return rows


def roslyn(root, outline):
    """Builds Roslyn.cs with the SDK's compiler alone, which needs no package feed."""
    home, built = Path(shutil.which("dotnet")).resolve().parent, root.parent / "roslyn.dll"
    compiler = max(home.glob("sdk/*/Roslyn/bincore"))
    own = [shutil.copy(file, root.parent) for file in compiler.glob("Microsoft.CodeAnalysis*.dll")]
    libraries = [f"-r:{file}" for file in (*own, *home.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll"))]
    subprocess.run(["dotnet", compiler / "csc.dll", f"-out:{built}", *libraries, HERE / "Roslyn.cs"], check=True)
    return Compiler(root, outline, "dotnet", "exec", "--runtimeconfig", compiler / "csc.runtimeconfig.json", built)


TOOLS = {
    "python": lambda root, outline: Server(root, outline, ["basedpyright-langserver", "--stdio"]),
    "typescript": lambda root, outline: Server(root, outline, ["tsc", "--lsp", "--stdio"]),
    "go": lambda root, outline: Server(root, outline, ["gopls"], {"pullDiagnostics": True, "staticcheck": False}),
    "rust": RustAnalyzer,
    "java": lambda root, outline: Compiler(root, outline, "java", HERE / "Javac.java"),
    "c": lambda root, outline: Compiler(root, outline, "python3", HERE / "libclang.py"),
    "cpp": lambda root, outline: Compiler(root, outline, "python3", HERE / "libclang.py"),
    "csharp": roslyn,
    "php": Intelephense,
}
CHECKERS = TOOLS | {"rust": Cargo}


@contextmanager
def oracle(checkout, outline, tools=TOOLS):
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve() / checkout.name
        shutil.copytree(checkout, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        with closing(tools[outline.language](root, outline)) as tool:
            yield tool
