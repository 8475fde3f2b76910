// What a task or the graph gave back, as it is drawn in the conversation.

import type { Citation, Finding, GraphAnswer, Omission, Proof, Reference, Report, Source, Step } from "../protocol";
import { byFile, codeBlock, excerpt, flowDiagram } from "./code";
import { type Actions, counted, type Html, html, icon, type Part } from "./html";
import { prose } from "./prose";

/** The Findings view has them all. */
const FINDINGS_SHOWN = 30;
/** The line under an answer says that it had no model, and the box has the way to one. */
const SAID_ELSEWHERE = /^No model was used\.$|Set \w+_API_KEY.*?to use a model\./gm;

export function reportHtml(report: Report, actions: Actions): Html {
  const flow = report.flow ?? [];
  const inFlow = new Set(flow.flatMap((step) => [step, step.call ?? step]).map(lineOf));
  const unshown = new Set(report.references.filter((reference) => !inFlow.has(lineOf(reference))));
  let diagram = flow.length ? flowDiagram(flow, actions) : undefined;

  /** An answer from the index lists its places. They are drawn there, under the same headings, and not again. */
  function drawnInPlace(inList: Citation[], rows?: Citation[]): Html | undefined {
    const lines = new Set(inList.map(lineOf));
    if (diagram && flow.every((step) => lines.has(lineOf(step)))) {
      const drawn = diagram;
      diagram = undefined;
      return drawn;
    }
    const places = [...unshown].filter((reference) => lines.has(lineOf(reference)));
    for (const place of places) {
      unshown.delete(place);
    }
    return rows && byFile(places.length ? places : rows, actions);
  }

  const isFromIndex = report.model === null && report.agent === "explore";
  const summary = report.stopReason === "no_model" ? report.summary.replace(SAID_ELSEWHERE, "") : report.summary;
  const words = prose(summary, actions, report.citations, isFromIndex ? drawnInPlace : undefined);
  const more = report.findings.length - FINDINGS_SHOWN;
  return html`${words}${diagram}
    ${report.steps && html`<ol class="steps">${report.steps.map((step) => stepHtml(step, actions))}</ol>`}
    ${report.findings.slice(0, FINDINGS_SHOWN).map((finding) => findingHtml(finding, actions))}
    ${more > 0 && actions.button(`${counted(more, "more finding")}`, ["sidecar.findings.focus"], "quiet")}
    ${byFile([...unshown], actions)}
    ${editsHtml(report, actions)}
    ${report.sources?.map((source) => sourceHtml(source, actions))}
    ${omitted("Not reviewed", report.skipped)}
    ${omitted("Not covered by the structural checks", report.unchecked)}
    ${omitted("Removals that the checks could not judge", report.unjudged)}
    ${omitted("Rejected claims", report.rejected)}`;
}

/** A finding that is `discussed` heads its conversation, with its proof unfolded. */
export function findingHtml(finding: Finding, actions: Actions, discussed = false): Html {
  const { id, before, after, fix, proof } = finding;
  const named = { findingId: id, root: actions.root };
  const button = (title: string, command: string, argument: object) =>
    actions.button(title, [command, argument], "quiet", id);
  // The finding itself is the link, so that it is the one that follows edits.
  const place: Reference = Object.assign(finding, { excerpt: finding.excerpt ?? before + finding.quote + after });
  return html`<section class="finding">
    <h3>${icon(finding.severity)}<span>${finding.title.replaceAll("`", "")}</span></h3>
    <p class="facts">${actions.link(place, actions.where(place))} · ${finding.category} · ${assuranceOf(finding)}</p>
    ${excerpt(place, actions, "")}
    ${prose(finding.message, actions)}
    ${finding.doubt && html`<p class="facts">${finding.doubt}</p>`}
    ${fix && folded("The fix", codeBlock((before + fix.replacement + after).trim(), finding.path), discussed)}
    ${finding.related.length > 0 && folded("Related code", byFile(finding.related, actions), discussed)}
    ${proof && folded("Proof", proofHtml(proof), discussed)}
    <p class="buttons">
      ${fix && button("Fix", "sidecar.apply", named)}
      ${!discussed && button("Discuss", "sidecar.editor.discuss", { ...finding, root: actions.root })}
      ${proof?.reproduction.path && button("Add as a Test", "sidecar.addTest", named)}
      ${button("Dismiss", "sidecar.dismiss", named)}
    </p>
  </section>`;
}

export function assuranceOf({ origin, proof, doubt, verified }: Finding): string {
  if (origin !== "model") {
    return { check: "structural check", tool: "the project's tools", test: "the project's tests" }[origin];
  }
  if (proof || doubt) {
    return proof ? "proved" : verified ? "not proved" : "could not be checked";
  }
  return verified ? "verified" : "not verified";
}

export function proofSentence({ versions }: Proof): string {
  const passing = versions.filter(({ outcome }) => outcome === "passed");
  const where = passing.map(({ version }) => (version === "base" ? "on the base" : "with the fix"));
  return `Fails on the change, and passes ${where.join(" and ")}.`;
}

export function graphHtml(answer: GraphAnswer, actions: Actions): Html {
  const { references, total } = answer;
  const resolved = references.filter(({ certainty }) => certainty === "resolved");
  const group = (heading: string, places: Reference[]) =>
    places.length > 0 && html`${heading && html`<p>${heading}</p>`}${byFile(places, actions)}`;
  const symbols = answer.symbols.map(
    (symbol, index) => html`${index > 0 && ", "}${actions.link(symbol, html`<code>${symbol.name}</code>`)}`,
  );
  const shown = references.length < total && `, of which the first ${references.length} are shown`;
  return html`<p>Found ${total ? counted(total, "place") : "none"}${symbols.length > 0 && " for "}${symbols}${shown}.</p>
    ${group(
      "",
      resolved.filter(({ test }) => !test),
    )}
    ${group(
      "In tests:",
      resolved.filter(({ test }) => test),
    )}
    ${group(
      "By name only, so they may refer to something else:",
      references.filter(({ certainty }) => certainty === "name"),
    )}
    ${group("Outside code, these lines spell the name:", answer.mentions)}
    ${omitted("Files that hold the name, and could not be read", answer.unread)}
    ${answer.notes.map((note) => prose(note, actions))}`;
}

function proofHtml(proof: Proof): Html {
  const { path, content, command } = proof.reproduction;
  return html`<p>${proofSentence(proof)}</p>
    ${path && html`<p class="facts">${path}</p>${codeBlock(content, path)}`}${codeBlock(`$ ${command}\n${proof.output}`)}`;
}

function stepHtml({ title, detail, size, dependsOn, references }: Step, actions: Actions): Html {
  return html`<li><strong>${title}</strong>
    <span class="facts">${size}${dependsOn.length > 0 && `, after ${dependsOn.join(", ")}`}</span>
    ${prose(detail, actions)}${byFile(references, actions)}</li>`;
}

function editsHtml({ edits, taskId, root }: Report, actions: Actions): Part {
  const files = edits?.map(({ path, oldText, newText }) => {
    const change = oldText === null ? "added" : newText === null ? "removed" : "modified";
    return html`<li title="${change}">${icon(`diff-${change}`)}${path}</li>`;
  });
  return (
    !!files?.length &&
    html`<section class="edits"><h3>Proposed edits</h3><ul>${files}</ul><p class="buttons">
      ${actions.button("Apply Edits", ["sidecar.editor.applyEdits", { taskId, root }], "primary")}
      ${actions.button("Preview Edits", ["sidecar.editor.showEdits", { taskId, root }])}</p></section>`
  );
}

/** The address is shown too, since the title is the page's own claim. */
function sourceHtml({ url, title }: Source, actions: Actions): Html {
  const isWeb = /^https?:\/\//.test(url);
  const name = isWeb ? actions.button(title || url, ["vscode.open", url], "quiet", url) : title;
  return html`<p class="source">${icon("globe")}${name} <span class="facts">${url}</span></p>`;
}

function omitted(heading: string, omissions: Omission[]): Part {
  const rows = omissions.map(({ path, reason }) => html`<li><code>${path}</code>: ${reason}</li>`);
  return rows.length > 0 && folded(`${heading} (${rows.length})`, html`<ul>${rows}</ul>`);
}

function folded(heading: string, content: Html, open = false): Html {
  return html`<details ${open && "open"}><summary>${icon("chevron-right")}${heading}</summary>${content}</details>`;
}

function lineOf({ path, startLine }: Reference): string {
  return `${path}:${startLine}`;
}
