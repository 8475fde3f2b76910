"""A workspace from one string, in which a line `#- path` starts each file."""

import re
import subprocess
import textwrap

from sidecar.workspace.buffers import take_snapshot
from sidecar.workspace.policy import Policy


class Project:
    """A folder to put files in. `«` and `»` mark places, so that no test counts lines or columns by hand."""

    def __init__(self, root):
        self.root = root.resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        self.marks = []

    def write(self, files):
        parts = re.split(r"^#- (.+)\n", textwrap.dedent(files).lstrip("\n"), flags=re.MULTILINE)
        for path, marked in zip(parts[1::2], parts[2::2], strict=True):
            self.marks += [Mark(path, marked, found) for found in re.finditer("«(.*?)»", marked, re.DOTALL)]
            self.write_bytes(path, unmarked(marked).encode())
        return self

    def write_bytes(self, path, data):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return self

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def uri(self, path=""):
        return (self.root / path).as_uri()

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files="", message="Change"):
        """Writes the files, commits everything, and returns the commit's id."""
        self.write(files)
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def snapshot(self, buffers=None, **policy):
        return take_snapshot(self.root, Policy(**policy), buffers)


class Mark:
    def __init__(self, path, marked, found):
        ahead = unmarked(marked[: found.start()])
        self.path = path
        self.quote = found[1]
        self.before = ahead.rpartition("\n")[2]
        self.start_line = ahead.count("\n") + 1
        self.end_line = self.start_line + self.quote.count("\n")

    def claim(self, **fields):
        """The place as a model would cite it."""
        place = {"path": self.path, "start_line": self.start_line, "end_line": self.end_line, "quote": self.quote}
        return place | fields

    def finding(self, **fields):
        """A finding here, as a model would submit it."""
        words = {"severity": "error", "category": "bug", "title": "Wrong result", "message": "It gives a wrong result."}
        return self.claim(**words | fields)


def unmarked(text):
    return text.replace("«", "").replace("»", "")
