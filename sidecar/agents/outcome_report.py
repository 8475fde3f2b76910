"""Turns the outcome of a run into a Report that holds only what was checked, and says what went wrong. This blocks."""

from sidecar.agents.runtime import Outcome
from sidecar.agents.spec import AgentSpec
from sidecar.agents.web_sources import ground_sources
from sidecar.grounding.claims import Submission
from sidecar.grounding.ground import ground, reference_at
from sidecar.report import Reference, Report
from sidecar.tools import names
from sidecar.tools.tool import ToolContext
from sidecar.workspace.text import counted, split_lines

MAX_READ_REFERENCES = 8

# What a completed report adds, by its stop reason, if the agent was told to stop.
HURRIED = {
    "max_iterations": "It used all its turns, so it may have missed something.",
    "repeated_calls": "It was stopped for repeating itself, so it may have missed something.",
}


def report_of(outcome: Outcome, spec: AgentSpec, context: ToolContext) -> Report:
    """Grounds what the agent handed in. If it handed in nothing, the report holds its prose and what it read."""
    submission = outcome.submission or Submission(summary=outcome.text)
    grounded = ground(submission, context)
    # A link in a server's result was seen, but maybe not opened, so it is a source only if the agent says so.
    pages = (*outcome.links, *outcome.pages) if submission.sources else outcome.pages
    sources, unseen = ground_sources(submission.sources, pages)
    rejected = [*grounded.rejected, *unseen]
    uses_web = spec.may_use(names.WEB) or (spec.output == "sources" and bool(spec.remote_tools))
    references = grounded.references if outcome.submission else _what_was_read(context)
    paragraphs = []
    if outcome.error:
        heading = "**Failed.**" if outcome.status == "failed" else "**Partial.**"
        paragraphs.append(f"{heading} {outcome.error}")
    paragraphs.append(grounded.summary.strip())
    if references and not outcome.submission:
        paragraphs.append("The references show the code that it had been given.")
    if outcome.status == "completed":
        paragraphs.append(HURRIED.get(outcome.stop_reason, ""))
    paragraphs.append(_tools_withheld(spec))
    if uses_web and outcome.submission and not sources:
        paragraphs.append("No web page backs this answer.")
    if rejected:
        paragraphs.append(f"{counted(len(rejected), 'citation')} could not be verified, and had to be left out.")
    return Report(
        model=spec.model,
        summary="\n\n".join(filter(None, paragraphs)),
        status=outcome.status,
        stop_reason=outcome.stop_reason,
        references=tuple(references),
        findings=tuple({finding.id: finding for finding in grounded.findings}.values()),
        rejected=tuple(rejected),
        steps=tuple(grounded.steps) if spec.output == "steps" else None,
        sources=tuple(sources) if uses_web else None,
    )


def _tools_withheld(spec: AgentSpec) -> str:
    """Says which tools the agent ran without. Of a built-in agent it says nothing, as that is made to do without."""
    if (spec.source == "builtin" or spec.copies_builtin) and spec.tools:
        return ""
    sentences = [f"The agent ran without {loss}" for loss in spec.withheld]
    if sentences and not spec.tools:
        sentences.append("That left it no tool at all, so it could look at nothing and run nothing.")
    return " ".join(sentences)


def _what_was_read(context: ToolContext) -> list[Reference]:
    """References to the code that the agent was shown, latest first, so what it chose to read precedes its brief."""
    found = []
    for place in list(dict.fromkeys(reversed(context.read)))[:MAX_READ_REFERENCES]:
        text = context.snapshot.text_or_none(place.path) or ""
        last = min(place.end_line, len(split_lines(text)))
        if place.start_line <= last:
            found.append(reference_at(place.path, text, place.start_line, last))
    return found
