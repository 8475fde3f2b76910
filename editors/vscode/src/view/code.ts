// Code in an answer: highlighted, grouped by file, and as a flow of calls.

import highlighter from "highlight.js/lib/common";
import type { FlowStep, Reference } from "../protocol";
import { type Actions, Html, html, icon, linesOf } from "./html";

const EXCERPT_LINES = 6;
const LINE_CHARS = 200;
/** Longer code stays plain, since highlighting blocks every extension while it runs. */
const HIGHLIGHTED_CHARS = 20_000;
/** In a longer list the rest of the files start folded. */
const OPEN_FILES = 12;

/** `name` is a language or a file's path. */
export function highlighted(code: string, name: string): Html {
  const language = name.split(/[./]/).at(-1) ?? "";
  if (code.length > HIGHLIGHTED_CHARS || !highlighter.getLanguage(language)) {
    return html`${code}`;
  }
  const ordered = code.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
  return new Html(highlighter.highlight(ordered, { language, ignoreIllegals: true }).value);
}

export function codeBlock(code: string, name = ""): Html {
  return html`<pre><code>${highlighted(code.trimEnd(), name)}</code></pre>`;
}

/** Each place once, under its file. The files keep their order, since the best comes first. */
export function byFile(places: Reference[], actions: Actions): Html {
  const files = new Map<string, Map<string, Reference>>();
  for (const place of places) {
    const inFile = files.get(actions.path(place)) ?? new Map<string, Reference>();
    files.set(actions.path(place), inFile);
    inFile.set(actions.where(place), inFile.get(actions.where(place)) ?? place);
  }
  const groups = [...files].map(([path, inFile], index) => {
    const rows = [...inFile.values()].sort((a, b) => a.startLine - b.startLine);
    const cut = path.lastIndexOf("/");
    return html`<details class="file" ${index < OPEN_FILES && "open"}>
      <summary title="${path}">${icon("chevron-right")}<span class="name">${path.slice(cut + 1)}</span>
        <span class="folder">${path.slice(0, Math.max(cut, 0))}</span><span class="badge">${rows.length}</span>
      </summary>${rows.map((place) => excerpt(place, actions))}</details>`;
  });
  return html`${groups.length > 0 && html`<div class="files">${groups}</div>`}`;
}

/** A place's first lines with their numbers. The whole of it is the link. */
export function excerpt(place: Reference, actions: Actions, note = place.note): Html {
  const lines = dedented(place.excerpt.trimEnd().split("\n").slice(0, EXCERPT_LINES));
  const numbers = lines.map((_, index) => linesOf(place)[0] + index).join("\n");
  const code = highlighted(lines.join("\n"), place.path);
  const label = html`${note && html`<span class="note">${note.replaceAll("`", "")}</span>`}
    <span class="lines"><span class="numbers">${numbers}</span><code>${code}</code></span>`;
  return actions.link(place, label, "excerpt");
}

/** A box opens a definition, and the arrow above it the call that leads there. */
export function flowDiagram(steps: FlowStep[], actions: Actions): Html {
  const brief = (place: Reference) => actions.where(place).split("/").at(-1);
  const drawn = steps.map((step, index) => {
    const caller = step.caller === index - 1 ? undefined : steps[step.caller ?? -1];
    const call = step.call && actions.link(step.call, `${caller?.name ?? ""} calls at ${brief(step.call)}`.trim());
    const label = html`${icon("symbol-method")}<code>${step.name}</code><span class="folder">${brief(step)}</span>`;
    return html`<li>${call && html`<div class="arrow">${call}</div>`}${actions.link(step, label, "step")}</li>`;
  });
  return html`<ol class="flow" aria-label="The flow of calls">${drawn}</ol>`;
}

function dedented(lines: string[]): string[] {
  const indents = lines.filter((line) => line.trim()).map((line) => line.length - line.trimStart().length);
  const indent = indents.length ? Math.min(...indents) : 0;
  return lines.map((line) => line.slice(indent, indent + LINE_CHARS));
}
