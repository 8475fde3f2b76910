"""A Report as a Markdown document, in which the only links are those that the product made."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from sidecar.grounding.citations import citations
from sidecar.report import (
    EntryPoint,
    EntryPoints,
    Finding,
    GraphAnswer,
    Omission,
    Proof,
    Reference,
    Report,
    Source,
    Step,
)
from sidecar.workspace.edits import diff_of
from sidecar.workspace.text import counted, normalize

Link = Callable[[str, int], str | None]

# Renderers differ in whether a bar ends a table's cell, and so in where a code span ends.
_READERS = (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table"))
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIECE = re.compile(
    r"""(?P<escaped>\\[^\w\s])
      | (?P<code>(?<!`)(?P<ticks>`++)(?:(?!\n\n).){1,2000}?(?<!`)(?P=ticks)(?!`))
      | !?\[(?P<label>[^\[\]<`\\\n]{0,300})\]\((?P<target>(?=[^()`\s]{0,100}?[:/])[^()`\s]{1,2000})\)
      | <?(?P<url>\b(?:[a-z][a-z0-9+.-]{1,20}://|www\.)[^\s<>`]*[^\s<>`.,;:!?)])>?
      | (?P<live><(?=\S)|\](?=[(:])|`)
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def report_markdown(report: Report, link: Link) -> str:
    """`link` gives the address of a path and line, or None to show the place as plain code."""
    sections = {
        "Steps": [_step(number, step, link) for number, step in enumerate(report.steps or (), 1)],
        "Findings": [finding_markdown(finding, link) for finding in report.findings],
        "References": [references_markdown(references, link)] if (references := report.further_references) else [],
        "Proposed edits": [fenced(diff_of(report.edits), "diff")] if report.edits else [],
        "Sources": _listed(map(_source, report.sources or ())),
        "Not reviewed": _listed(map(_omission, report.skipped)),
        "Not covered by the structural checks": _listed(map(_omission, report.unchecked)),
        "Removals that the checks could not judge": _listed(map(_omission, report.unjudged)),
        "Rejected claims": _listed(map(_omission, report.rejected)),
    }
    status = f"**{report.status.capitalize()}.**"
    said = report.status == "completed" or status in report.summary or status.strip("*") == report.summary
    parts = [prose(report.summary, link)] if said else [status, prose(report.summary, link)]
    for title, blocks in sections.items():
        parts += [f"## {title}", *blocks] if blocks else []
    return "\n\n".join(filter(None, [*parts, "---", _spending(report)])) + "\n"


def graph_markdown(answer: GraphAnswer, link: Link, rest: str) -> str:
    """`rest` says how to get what was cut."""
    parts = [f"# {answer.question.capitalize()}", *(_cited(symbol, link) for symbol in answer.symbols)]
    for heading, references in answer.groups():
        rows = (f"{_cited(one, link)}: {code(one.excerpt.strip())}" for one in references)
        parts += [plain(heading), *_listed(rows)]
    if answer.entry_points:
        heading, entry_points = answer.entry_points_shown()
        parts += [plain(heading), *_listed(_entry_point(entry, link) for entry in entry_points)]
    if answer.mentions:
        heading, mentions = answer.mentions_shown()
        parts += [plain(heading), *_listed(f"{_cited(line, link)}: {code(line.excerpt.strip())}" for line in mentions)]
    if answer.unread:
        heading, unread = answer.unread_shown()
        parts += [plain(heading), *_listed(map(_omission, unread))]
    return "\n\n".join(filter(None, [*parts, *map(plain, (answer.tally(rest), *answer.notes))])) + "\n"


def entry_points_markdown(found: EntryPoints, link: Link, ending: Iterable[str]) -> str:
    rows = _listed(_entry_point(entry, link) for entry in found.entry_points)
    return "\n\n".join(["# Entry points", *rows, *map(plain, ending)]) + "\n"


def _entry_point(entry: EntryPoint, link: Link) -> str:
    return f"{code(entry.title)}: {_cited(entry.place.but(note=entry.handler), link)}"


def references_markdown(references: Iterable[Reference], link: Link) -> str:
    return "\n\n".join(_reference(reference, link) for reference in references)


def prose(text: str, link: Link | None = None) -> str:
    """A model's Markdown with its formatting kept, and its HTML, images and links shown as text.

    With `link`, the text has been through grounding, and the citations that passed become links.
    """
    grounded = {(citation.path, citation.start_line) for citation in citations(text)}
    text = _CONTROL.sub("\ufffd", normalize(text)).strip("\n")
    made: set[str] = set()

    def linked(path: str, line: int) -> str | None:
        address = link(path, line) if link and (path, line) in grounded else None
        made.add(_READERS[0].normalizeLink(_destination(address or "")))
        return address

    shown = "".join(piece if is_code else _defused(piece, linked) for is_code, piece in _blocks(text))
    # Escaping can change how the rest is parsed, so the result is read back, and is shown verbatim if in doubt.
    return shown if all(_inert(reader.parse(f"{shown}\n\n# end"), made) for reader in _READERS) else fenced(text)


def place(path: str, first: int, last: int, link: Link) -> str:
    label = code(f"{path}:{first}" + (f"-{last}" if last != first else ""))
    return f"[{label}]({_destination(address)})" if (address := link(path, first)) else label


def plain(text: str) -> str:
    """Any text as one line in which nothing is markup."""
    line = " ".join(_CONTROL.sub("\ufffd", text).split())
    escaped = re.sub(r"[\\`*\[\]<|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[#>+=-]", r"\\\g<0>", line)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)


def verbatim(text: str) -> str:
    """Any text with its lines kept, and no link, HTML or code in it. A longer text only adds to the result."""
    return re.sub(r"[\\`\[\]<~@:]|(?<=www)\.", r"\\\g<0>", _CONTROL.sub("\ufffd", text))


def code(text: str) -> str:
    line = _CONTROL.sub("\ufffd", text).replace("\n", " ") or " "
    ticks, pad = "`" * (_longest_ticks(line) + 1), " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return "\n".join([fence + language, _CONTROL.sub("\ufffd", normalize(text)).rstrip("\n"), fence])


def dollars(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:.2f}"


def finding_markdown(finding: Finding, link: Link) -> str:
    facts = filter(None, [finding.severity, finding.category, finding.flag])
    parts = [
        f"### {plain(finding.title)}",
        f"{place(finding.path, finding.start_line, finding.end_line, link)} · {' · '.join(facts)} · {code(finding.id)}",
        fenced(finding.before + finding.quote + finding.after, _language(finding.path)),
        prose(finding.message),
        finding.doubt and f"**{finding.assurance.capitalize()}.** {plain(finding.doubt)}",
    ]
    if finding.fix:
        parts += ["Fix:", fenced(finding.before + finding.fix.replacement + finding.after, _language(finding.path))]
    parts += _listed(_cited(place, link) for place in finding.related)
    return "\n\n".join(filter(None, [*parts, *(_proof(finding.proof) if finding.proof else [])]))


def transcript(proof: Proof) -> str:
    """The command and what it printed on the change, as a terminal would show them."""
    return f"$ {proof.reproduction.command}\n{proof.output}".rstrip()


def _proof(proof: Proof) -> list[str]:
    path, content = proof.reproduction.path, proof.reproduction.content
    file = [f"{code(path)}:", fenced(content, _language(path))] if path else []
    return [f"**Proof.** {proof.sentence}", *file, fenced(transcript(proof))]


def _step(number: int, step: Step, link: Link) -> str:
    after = f" After {', '.join(map(str, step.depends_on))}." if step.depends_on else ""
    parts = [f"### {number}. {plain(step.title)}", f"{step.size.capitalize()}.{after}", prose(step.detail)]
    return "\n\n".join(filter(None, parts + _listed(_cited(each, link) for each in step.references)))


def _reference(reference: Reference, link: Link) -> str:
    excerpt = f"\n\n{fenced(reference.excerpt, _language(reference.path))}" if reference.excerpt else ""
    return _cited(reference, link) + excerpt


def _cited(reference: Reference, link: Link) -> str:
    where = place(reference.path, reference.start_line, reference.end_line, link)
    return f"{where} {plain(reference.note)}".rstrip()


def _source(source: Source) -> str:
    if not source.url.startswith(("https://", "http://")):
        return f"{plain(source.title)} {code(source.url)}".lstrip()
    return f"[{plain(source.title or source.url)}]({_destination(source.url)})"


def _omission(omission: Omission) -> str:
    return f"{code(omission.path)}: {plain(omission.reason)}"


def _spending(report: Report) -> str:
    usage = report.usage
    parts = [plain(report.model) if report.model else "no model", f"{usage.duration_ms / 1000:.1f} s"]
    if report.model:
        parts += [counted(usage.turns, "turn"), counted(usage.tokens, "token"), dollars(usage.cost_usd)]
    if report.cached:
        parts.append("cached")
    if report.task_id:
        parts.append(f"task {code(report.task_id)}")
    return " · ".join(parts)


def _listed(items: Iterable[str]) -> list[str]:
    return [listing] if (listing := "\n".join(f"- {item}" for item in items)) else []


def _blocks(text: str) -> Iterator[tuple[bool, str]]:
    """The text in pieces, each with whether it is a code block."""
    lines, done = re.findall(r".*\n|.+", text), 0
    for token in MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"]).parse(text):
        if token.type in ("fence", "code_block") and token.map:
            yield False, "".join(lines[done : token.map[0]])
            yield True, "".join(lines[token.map[0] : token.map[1]])
            done = token.map[1]
    yield False, "".join(lines[done:])


def _defused(text: str, link: Link) -> str:
    shown, done = "", 0
    for citation in citations(text):
        start, end = citation.span.start, citation.span.end
        if text[start - 1 : start] == text[end : end + 1] == "`":
            start, end = start - 1, end + 1
        # A citation in the middle of a longer code span stays code.
        if start >= done and text.count("`", done, start) % 2 == 0 and link(citation.path, citation.start_line):
            ahead = re.sub(r"(?<!\\)!\Z", r"\\!", _PIECE.sub(_as_text, text[done:start]))
            shown += ahead + place(citation.path, citation.start_line, citation.end_line, link)
            done = end
    return shown + _PIECE.sub(_as_text, text[done:])


def _as_text(piece: re.Match[str]) -> str:
    if piece["target"]:
        return f"{plain(piece['label'])} ({code(piece['target'])})"
    if piece["url"]:
        return code(piece["url"])
    return "\\" + piece[0] if piece["live"] else piece[0]


def _inert(tokens: list[Token], links: set[str]) -> bool:
    """Whether a parse holds nothing live but these links, and still ends in the heading that was put after it."""
    everything = [each for token in tokens for each in (token, *(token.children or ()))]
    return tokens[-1].type == "heading_close" and not any(
        token.type in ("html_block", "html_inline", "image")
        or (token.type == "link_open" and token.attrs["href"] not in links)
        # Some viewers draw these diagrams, which can name an image.
        or (token.type == "fence" and "mermaid" in token.info.lower())
        for token in everything
    )


def _destination(address: str) -> str:
    return quote(address, safe="%/:#?=&@+,;~!$", errors="replace")


def _language(path: str) -> str:
    suffix = PurePosixPath(path).suffix.removeprefix(".").lower()
    return suffix if suffix.isalnum() and suffix != "mermaid" else ""


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
