// One turn of the conversation, as it is drawn: the question, and then the work or the answer.

import type { Finding, GraphAnswer, Reference, Report, RunParams, Task } from "../protocol";
import { activity, dollars, isActive, modelFailed, needsModel, titleOf } from "../wording";
import { byFile } from "./code";
import { type Actions, type Html, html, icon, type Part } from "./html";
import { findingHtml, graphHtml, reportHtml } from "./report";

/** A question to an agent has `params` if this window asked it, and a `task` once the server has taken it. */
export interface Turn {
  key: string;
  question?: string;
  /** The file and lines that were in view. */
  context?: string;
  finding?: Finding;
  params?: RunParams;
  task?: Task;
  /** What the index has on the question, which is shown until the answer comes. */
  hits?: Reference[];
  graph?: GraphAnswer;
}

export function isRunning({ task, params }: Turn): boolean {
  return task ? isActive(task) : params !== undefined;
}

export function turnHtml(turn: Turn, actions: Actions): Html {
  const { context, finding, task, graph } = turn;
  const question = turn.question === "" ? "Explain this finding" : turn.question;
  const agent = task?.agent ?? turn.params?.agent;
  const about = [agent && agent !== "explore" && titleOf(agent), agent !== "review" && context]
    .filter(Boolean)
    .join(" · ");
  return html`${finding && findingHtml(finding, actions, true)}
    ${finding && !agent && actions.button("Explain This Finding", ["sidecar.editor.explain"], "primary explain")}
    ${question && html`<header><h2>${question}</h2>${about && html`<p class="facts">${about}</p>`}</header>`}
    ${graph && graphHtml(graph, actions)}
    ${isRunning(turn) ? workHtml(turn, actions) : task && endHtml(turn, task, actions)}`;
}

export function welcomeHtml(actions: Actions): Html {
  const example = (question: string) => actions.button(question, ["sidecar.editor.explore", question], "example");
  return html`<div class="welcome">${icon("comment-discussion")}<h2>Ask about this code</h2>
    <p>Every place in an answer is checked against the code. “This” means the name at your cursor.</p>
    ${example("Who calls this?")}${example("Which tests cover this?")}
    ${actions.button("Review my changes", ["sidecar.editor.reviewChanges"], "example")}
    <p>${actions.button("Get Started", ["sidecar.editor.walkthrough"], "quiet")}</p></div>`;
}

/** A draft has not been checked, so it is plain text with no links. */
function workHtml({ task, hits }: Turn, actions: Actions): Html {
  const draft = task?.progress.draft;
  const tools = task?.progress.tools?.map(({ title, state }) => {
    const mark = { running: "circle-small", completed: "check", failed: "close" }[state];
    return html`<li>${icon(mark)}<span>${title}</span></li>`;
  });
  const doing = draft ? "Writing… Not yet checked against the code." : task ? titleOf(activity(task)) : "Starting…";
  return html`<p class="working">${icon("loading codicon-modifier-spin")}<span>${doing}</span></p>
    ${draft ? html`<p class="draft">${draft}</p>` : tools && html`<ul class="tools">${tools}</ul>`}
    ${!draft && !!hits?.length && html`<p class="facts">From the index</p>${byFile(hits, actions)}`}`;
}

function endHtml({ params }: Turn, { state, report }: Task, actions: Actions): Html {
  const again = params && actions.button("Try Again", ["sidecar.editor.tryAgain", params]);
  if (!report || state === "cancelled") {
    const words = state === "cancelled" ? "Cancelled." : "The answer was lost when its server stopped.";
    return html`<p class="working">${icon("circle-slash")}<span>${words}</span></p><p class="buttons">${again}</p>`;
  }
  const choose = needsModel(report) && actions.button("Choose a Provider", ["sidecar.editor.setKey"], "primary");
  const retry = (modelFailed(report) || needsModel(report)) && again;
  return html`<div class="answer ${state}">${reportHtml(report, actions)}</div>
    ${(choose || retry) && html`<p class="buttons">${choose}${retry}</p>`}<footer>${spending(report)}</footer>`;
}

function spending({ status, model, usage, cached }: Report): Part {
  const seconds = `${(usage.durationMs / 1000).toFixed(1)} s`;
  const facts = model ? [model, seconds, cached ? "cached" : dollars([{ usage }])] : ["No model was used", seconds];
  return [status === "partial" && html`${icon("warning")}Incomplete · `, facts.join(" · ")];
}
