// Running an agent: its progress, and then its answer, its findings or its failure.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { ErrorCodes, ResponseError, WorkDoneProgress } from "vscode-languageclient";
import { reportedIn } from "./evidence";
import { type Buttons, inert, tell } from "./messages";
import { draftHtml, paragraphs, waitingHtml } from "./page";
import { answerPage, type Page, type Panel } from "./panel";
import type { Named, Reference, Report, RunParams } from "./protocol";
import type { Server } from "./server";
import { address, titleOf } from "./tasks";

const HITS = 8;

export class Runs {
  constructor(
    private readonly server: Server,
    private readonly panel: Panel,
  ) {}

  /** The panel opens at once, with the index's hits for an explore, and the answer is written in their place. */
  async ask(params: RunParams & { task: string }): Promise<void> {
    const { agent, task, root } = params;
    const title = titleOf(agent);
    const waiting = (hits: Reference[]) => ({ title, html: waitingHtml(`${title}: ${task}`, hits) });
    const replace = this.panel.show(waiting([]));
    const search = new vscode.CancellationTokenSource();
    if (agent === "explore") {
      this.server.request("search", { root, query: task, limit: HITS }, search.token).then(
        ({ references }) => search.token.isCancellationRequested || replace(waiting(references)),
        () => "The run reports whatever broke the search.",
      );
    }
    const write = (draft: string) => {
      search.cancel();
      replace({ title, html: draftHtml(`${title}: ${task}`, draft) });
    };
    let page: Page | undefined;
    try {
      const report = await this.run(params, write).finally(() => search.cancel());
      if (report) {
        page = await this.pageOf(report);
        this.announceAnswer(report, replace(page), params);
      }
    } finally {
      if (!page) {
        replace(undefined);
      }
    }
  }

  async review(params: Omit<RunParams, "agent">): Promise<void> {
    const report = await this.run({ ...params, agent: "review", diagnostics: reportedIn(params.root) });
    if (!report) {
      return;
    }
    // The Problems view has a pull request's findings only once it is checked out.
    if (params.pullRequest) {
      this.panel.show(await this.pageOf(report));
    } else if (report.findings.length) {
      await vscode.commands.executeCommand("workbench.panel.markers.view.focus", { preserveFocus: true });
    }
    announce(report, { ...params, agent: "review" }, { "Show Report": ["sidecar.editor.showAnswer", report] });
  }

  tryAgain(params: RunParams): Promise<void> {
    return params.agent === "review" ? this.review(params) : this.ask({ ...params, task: params.task ?? "" });
  }

  async showAnswer(task: Named): Promise<void> {
    const { report } = await this.server.request("check", address(task));
    if (report) {
      this.panel.show(await this.pageOf(report));
    }
  }

  /** The report, or nothing if the run was cancelled or lost with its server, which has its own message. */
  private async run(params: RunParams, write?: (draft: string) => void): Promise<Report | undefined> {
    const client = await this.server.client();
    await this.server.lend();
    const workDoneToken = randomUUID();
    const title = inert(titleOf(params.agent));
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    return vscode.window.withProgress(options, async (progress, cancellation) => {
      const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) =>
        progress.report({ message }),
      );
      const drafts = this.server.onTask(
        (task) => task.workDoneToken === workDoneToken && task.progress.draft && write?.(task.progress.draft),
      );
      try {
        const report = await this.server.request("run", { ...params, workDoneToken }, cancellation);
        return report.status === "cancelled" ? undefined : report;
      } catch (failure) {
        const lost = failure instanceof ResponseError && failure.code === ErrorCodes.PendingResponseRejected;
        if (lost || cancellation.isCancellationRequested) {
          return undefined;
        }
        throw failure;
      } finally {
        listener.dispose();
        drafts.dispose();
      }
    });
  }

  private async pageOf(report: Report): Promise<Page> {
    const rendered = await this.server.request("render", address(report));
    return answerPage(titleOf(report.agent), rendered, {
      ...(report.edits?.length && {
        "Preview Edits": ["sidecar.editor.showEdits", report],
        "Apply Edits": ["sidecar.editor.applyEdits", report],
      }),
      ...keyButton(report),
      ...(report.status !== "failed" && { "Follow Up…": ["sidecar.editor.followUp", report] }),
    });
  }

  private announceAnswer(report: Report, shown: boolean, params: RunParams): void {
    const buttons: Buttons = shown ? {} : { "Show Answer": ["sidecar.editor.showAnswer", report] };
    if (report.status === "failed" || lacksKey(report) || modelFailed(report)) {
      announce(report, params, buttons);
    } else if (!shown) {
      tell("info", `${titleOf(report.agent)} has answered.`, buttons);
    } else if (report.edits?.length) {
      // The preview would take the keyboard from a user who has gone back to typing.
      tell("info", `${titleOf(report.agent)} proposes edits.`, {
        "Preview Edits": ["sidecar.editor.showEdits", report],
      });
    }
  }
}

/** Only a complete run with a model gets a calm message, so that a failure never looks like a clean review. */
function announce(report: Report, params: RunParams, buttons: Buttons): void {
  const level =
    report.status === "failed" ? "error" : report.status === "partial" || lacksKey(report) ? "warning" : "info";
  const again: Buttons = modelFailed(report) ? { "Try Again": ["sidecar.editor.tryAgain", params] } : {};
  tell(level, outcome(report), { ...keyButton(report), ...again, ...buttons });
}

function outcome(report: Report): string {
  const { agent, status } = report;
  // A review opens with what was checked and what was not, and then gives the cause of any trouble.
  if (lacksKey(report)) {
    const other = `Sidecar has no API key, so ${agent} ${status === "failed" ? "could not run" : "answered from the index"}.`;
    const words = agent === "review" ? paragraphs(report.summary)[0] : other;
    return `${words} For a model, set a key or sign in to GitHub Copilot.`;
  }
  const words = paragraphs(report.summary).slice(0, agent === "review" && status !== "completed" ? 2 : 1);
  return words.join(" ").replace(/^Failed\./, `${titleOf(agent)} failed.`);
}

function lacksKey(report: Report): boolean {
  return report.stopReason === "no_model";
}

function modelFailed({ stopReason }: Report): boolean {
  return stopReason === "model_error" || stopReason === "timeout";
}

function keyButton(report: Report): Buttons {
  const refused = report.stopReason === "model_error" && report.summary.includes("API key");
  return lacksKey(report) || refused ? { "Set API Key": ["sidecar.editor.setKey"] } : {};
}
