"""A finding for each file that a change leaves with a new syntax error, and no other finding because of that error."""

import re
import threading
from collections.abc import Mapping

from sidecar.errors import SidecarError
from sidecar.grounding.ground import finding_at
from sidecar.index import Index, SyntaxFault, is_parsed, is_resolved, new_syntax_fault
from sidecar.report import Finding
from sidecar.workspace.secrets import is_masked
from sidecar.workspace.snapshot import Snapshot
from sidecar.workspace.text import Span, span_of_lines, split_lines

SYNTAX_ERROR = "Syntax error"

# Inputs of tests, which may be broken on purpose.
_FIXTURE = re.compile(
    r"(?i)(?:^|/)_*(?:[\w-]*fixtures?|test[ _-]?(?:data|cases|files|assets)|snapshots|corpus|compile-fail)_*/"
    r"|(?:^|/)_*(?:tests?|specs?|playground)_*/(?:.*/)?(?:(?:data|cases|resources|assets|samples|inputs?|files|ui)/"
    r"|(?!package\.json)[^/]*\.(?:json|xml)$"
    r"|(?!test_)[^/]*(?:invalid|broken|malformed|corrupt|bad|syntax|error|fail)(?![^/]*(?:test|spec)s?\.))"
)
_TEMPLATE_FOLDER = re.compile(r"(?i)(?:^|/)[^/]*(?:template|skeleton|scaffold|stubs/|\{\{)")
# The tags of Jinja, Go, ERB, .NET's templates and their kin. GitHub's `${{ }}` is plain YAML.
_TAG = re.compile(r"(?<!\$)\{\{|\{%|<%|\$\{(?!\{)|@[\w.]+@")
_BLOCK_TAG = re.compile(r"(?m)^[ \t]*(?:\{%|<%|(?://|<!--)#if\b|\{\{-?[ ]*(?:if|range|with|define|include|#\w+)\b)")
_DOUBT = " Sidecar's grammar may be older than the language: if the compiler takes this, dismiss it."


class SyntaxErrors:
    """The new syntax errors of a change. `changed` maps each path to its old path, or to None if it was added."""

    def __init__(
        self,
        old: Snapshot | None,
        new: Snapshot,
        changed: Mapping[str, str | None],
        index: Index,
        stopped: threading.Event | None = None,
    ) -> None:
        self.findings: list[Finding] = []
        self.paths: set[str] = set()
        self._old, self._new, self._index = old, new, index
        self._old_texts: dict[str, str] = {}
        self._obscured_names: set[str] = set()
        for path, old_path in changed.items():
            if stopped and stopped.is_set():
                raise SidecarError("The checks were cancelled.")
            if not (is_parsed(path) and new.exists(path) and new.text_or_none(path)):
                continue
            if fault := fault_in(path, _true_text(old, old_path), new.unmasked(path), index):
                self.paths.add(path)
                self.findings.append(_finding(new, path, fault, index))
                self._set_aside(path, old_path, fault)

    def undone(self) -> Snapshot:
        """The new version with each broken file as it was. What a parser loses of such a file was not removed."""
        return self._new.with_texts(self._old_texts) if self._old_texts else self._new

    def limit(self, path: str) -> str:
        """Why the check of a file ended with its syntax, if it did."""
        if path in self.paths:
            return "it has a syntax error"
        return "only its syntax was checked" if is_parsed(path) and not is_resolved(path) else ""

    def may_explain(self, finding: Finding) -> bool:
        """Whether a finding rests on a file that was undone, or is about a name that an error may hide."""
        name = re.split(r"\W+", finding.quote)[-1]
        return name in self._obscured_names or any(reference.path in self._old_texts for reference in finding.related)

    def _set_aside(self, path: str, old_path: str | None, fault: SyntaxFault) -> None:
        """Keeps a broken file from causing other findings.

        One that may be valid after all is not undone, so a name that is gone from its text counts as removed.
        """
        text = self._new.read(path)
        old_text = self._old.text_or_none(old_path) if self._old and old_path else None
        if is_resolved(path):
            added_lines = set(split_lines(text)) - set(split_lines(old_text or ""))
            self._obscured_names.update(re.findall(r"\w+", "\n".join(added_lines)))
        if not self._old or not old_path or old_text is None:
            return
        if fault.certain:
            self._old_texts[path] = old_text
        elif facts := self._index.view(self._old).facts(old_path):
            defined = {definition.name for definition in facts.definitions}
            self._obscured_names.update(defined.intersection(re.findall(r"\w+", text)))


def fault_in(path: str, old_text: str | None, text: str, index: Index) -> SyntaxFault | None:
    """The error that is to be reported in an unmasked text. `old_text` is None for a new file."""
    fault = index.in_worker(new_syntax_fault, path, old_text, text) if is_parsed(path) and text != old_text else None
    if not fault or _is_template(path, old_text, text, fault):
        return None
    if _FIXTURE.search(path):
        return None if old_text is None else fault._replace(certain=False)
    return fault


def _is_template(path: str, old_text: str | None, text: str, fault: SyntaxFault) -> bool:
    """Whether a file need not parse until it is filled in. One that did parse, and gained no tag, still has to."""
    if old_text is not None and len(_TAG.findall(text)) <= len(_TAG.findall(old_text)):
        return False
    if _BLOCK_TAG.search(text) or (_TEMPLATE_FOLDER.search(path) and _TAG.search(text)):
        return True
    # In a program these marks are ordinary code, but no data format lets a value open with one.
    is_data = path.lower().endswith((".json", ".yaml", ".yml", ".toml", ".xml"))
    return is_data and any(_TAG.search(line) for line in text.split("\n")[fault.line - 1 : fault.line + 1])


def _true_text(snapshot: Snapshot | None, path: str | None) -> str | None:
    """A file's text with no mask, which could hide an error or make one. It is None if there is no such file."""
    if not snapshot or not path or snapshot.text_or_none(path) is None:
        return None
    return snapshot.unmasked(path)


def _finding(new: Snapshot, path: str, fault: SyntaxFault, index: Index) -> Finding:
    text = new.read(path)
    # An error at the end of the file is shown at the last line that holds anything.
    span = span_of_lines(text, fault.line, fault.line)
    end = len(text[: span.end].rstrip())
    line = text[text.rfind("\n", 0, end) + 1 : end]
    # A parser's message may quote the text.
    detail = "" if is_masked(line) else f": {fault.message.rstrip('.')}"
    may_be_valid = not fault.certain and not _FIXTURE.search(path)
    return finding_at(
        index.view(new),
        path,
        text,
        Span(end - len(line.lstrip()), end),
        category="bug",
        severity="error" if fault.certain else "warning",
        title=SYNTAX_ERROR,
        message=f"This file does not parse{detail}." + (_DOUBT if may_be_valid else ""),
        origin="check",
        verified=fault.certain,
    )
