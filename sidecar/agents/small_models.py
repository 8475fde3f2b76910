"""What a model with a short context or weak tool calling needs in order to finish."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from sidecar.agents.spec import AgentSpec, Output
from sidecar.grounding.citations import check_summary, citations
from sidecar.grounding.claims import ReferenceClaim, Submission
from sidecar.model.messages import CHARS_A_TOKEN, Json, Offer
from sidecar.tools import names
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import split_lines

SHORT_CONTEXT = 16_384

_BASIC_TOOLS = ("file_read", "grep_search")
_SECTION = re.compile(r"^<(\w+)>\n(.*?)\n</\1>\n\n", re.MULTILINE | re.DOTALL)
_CUT = "[The rest is left out.]"
_LEAST: dict[Output, dict[str, int]] = {
    "answer": {"summary": 1_000, "references": 3},
    "findings": {"summary": 300, "findings": 5},
    "steps": {"summary": 500, "steps": 8},
    "sources": {"summary": 1_000, "sources": 5},
    "verdict": {"verdict": 20, "reason": 300},
}
_FIELD_CHARS = {"path": 200, "quote": 160, "title": 80}
_OTHER_FIELD_CHARS = 300
_NUMBER_CHARS = 6
_QUOTES = 150
_QUOTE_CHARS = range(8, 160)


def with_few_tools(spec: AgentSpec) -> AgentSpec:
    """The descriptions of all the reading tools would take a large part of a short context."""
    if not set(_BASIC_TOOLS) <= set(spec.tools):
        return spec
    spare = {*names.READING, *names.TIME_AND_MATH} - set(_BASIC_TOOLS)
    return replace(spec, tools=tuple(tool for tool in spec.tools if tool not in spare))


def fit_brief(brief: str, context_tokens: int) -> str:
    """Cuts the ends off the longest sections, until the brief takes a quarter of the context. The task stays whole."""
    lead, mark, task = brief.rpartition("\n\nTask: ")
    sizes = sorted(len(found[2]) for found in _SECTION.finditer(lead + "\n\n"))
    room = context_tokens // 4 * CHARS_A_TOKEN - (len(brief) - sum(sizes))
    while sizes and sizes[0] * len(sizes) <= room:
        room -= sizes.pop(0)
    if not sizes:
        return brief
    share = max(0, room // len(sizes) - len(_CUT))

    def cut(found: re.Match[str]) -> str:
        if len(found[2]) < sizes[0]:
            return found[0]
        kept = found[2][:share].rpartition("\n")[0]
        return f"<{found[1]}>\n{kept}\n{_CUT}\n</{found[1]}>\n\n" if kept else ""

    return _SECTION.sub(cut, lead + "\n\n") + mark.lstrip() + task


def least_report(submit: Offer, output: Output, context: ToolContext, reply_tokens: int) -> Offer:
    """Blocks. The schema that a weak model is held to. Every part is required and has a greatest size, so it ends.

    A weak model fills every list, and a report that is cut off is lost. So a list holds what fits the reply, or one.
    An answer picks its quotes from what it was shown. A finding does not: any guess would then pass grounding.
    """
    assert submit.schema
    room = reply_tokens * CHARS_A_TOKEN
    sizes = {name: min(size, max(1, room // 3)) for name, size in _LEAST[output].items()}
    fields = {name: _bounded(submit.schema["properties"][name], size) for name, size in sizes.items()}
    if output == "answer" and (shown := _quotable(context)):
        choices = [_object({"path": _one_of([path]), "quote": _one_of(lines)}) for path, lines in shown.items()]
        fields["references"] |= {"items": {"anyOf": choices}}
    for listed in (field for field in fields.values() if "maxItems" in field):
        while listed["maxItems"] > 1 and _longest(_object(fields)) > room:
            listed["maxItems"] -= 1
    return replace(submit, schema=_object(fields))


def report_in_prose(prose: str, context: ToolContext) -> Submission | None:
    """Blocks. Prose stands for an answer if it cites lines that the model was shown. Those are its references."""
    claims = []
    for cited in citations(check_summary(prose, context.snapshot)):
        if any(it.path == cited.path and it.start_line <= cited.start_line <= it.end_line for it in context.read):
            lines = split_lines(context.snapshot.read(cited.path))[cited.start_line - 1 : cited.end_line]
            if quote := "\n".join(lines).strip():
                place = {"path": cited.path, "start_line": cited.start_line, "end_line": cited.end_line}
                claims.append(ReferenceClaim.model_validate(place | {"quote": quote}))
    return Submission(summary=prose, references=claims) if claims else None


def _quotable(context: ToolContext) -> dict[str, list[str]]:
    """The latest lines that the model was shown, by file. Each stands once in its file, so it needs no number."""
    found: dict[tuple[str, str], None] = {}
    for place in reversed(context.read):
        lines = [line.strip() for line in split_lines(context.snapshot.text_or_none(place.path) or "")]
        counts = Counter(lines)
        shown = lines[place.start_line - 1 : place.end_line]
        found |= {(place.path, line): None for line in shown if counts[line] == 1 and len(line) in _QUOTE_CHARS}
    by_file: dict[str, list[str]] = {}
    for path, line in islice(found, _QUOTES):
        by_file.setdefault(path, []).append(line)
    return by_file


def _one_of(texts: list[str]) -> Json:
    return {"type": "string", "enum": texts}


def _bounded(schema: Json, size: int = _OTHER_FIELD_CHARS) -> Json:
    match schema["type"]:
        case "object":
            required = {name: it for name, it in schema["properties"].items() if name in schema["required"]}
            return _object(
                {name: _bounded(it, _FIELD_CHARS.get(name, _OTHER_FIELD_CHARS)) for name, it in required.items()}
            )
        case "array":
            return schema | {"items": _bounded(schema["items"]), "maxItems": size}
        case "string" if "enum" not in schema:
            return schema | {"maxLength": size}
        case _:
            return schema


def _longest(schema: Json) -> int:
    """The characters of the longest JSON that a bounded schema allows, without escapes."""
    match schema:
        case {"anyOf": choices}:
            return max(map(_longest, choices))
        case {"properties": fields}:
            return sum(len(f'"{name}": , ') + _longest(it) for name, it in fields.items())
        case {"items": item, "maxItems": int(most)}:
            return most * (_longest(item) + len(", "))
        case {"enum": texts}:
            return max(len(f'"{text}"') for text in texts)
        case {"maxLength": int(most)}:
            return most + len('""')
        case _:
            return _NUMBER_CHARS


def _object(fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}
