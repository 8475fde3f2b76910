// Running an agent: a question as a turn of a conversation, and a review with its progress and its outcome.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { ErrorCodes, ResponseError, WorkDoneProgress } from "vscode-languageclient";
import type { ConversationView } from "./conversation";
import { reportedIn } from "./evidence";
import { type Buttons, inert, messageOf, tell } from "./messages";
import type { Report, RunParams } from "./protocol";
import type { Server } from "./server";
import { address } from "./tasks";
import { Thread } from "./thread";
import { paragraphs } from "./view/prose";
import type { Turn } from "./view/turn";
import { modelFailed, needsModel, titleOf } from "./wording";

const HITS = 8;
const OFFERED = "offeredProvider";

export type Question = Omit<RunParams, "root"> & { task: string };

export class Runs {
  constructor(
    private readonly server: Server,
    private readonly view: ConversationView,
    private readonly state: vscode.Memento,
  ) {}

  /** The turn is shown at once. If the server refuses it, the view goes back, and the text returns to its box. */
  async ask(thread: Thread, question: Question, context?: string): Promise<void> {
    if (thread.running) {
      await this.view.show(thread);
      return this.view.refuse(question.task, "Wait for this answer, or stop it.");
    }
    const before = this.view.thread;
    const params = { root: thread.root, ...(!question.followUp && thread.continuation), ...question };
    const turn = thread.add({ question: question.task, context, params: { root: thread.root, ...question } });
    await this.view.show(thread);
    try {
      this.announceAnswer(thread, await this.answer(thread, turn, params));
    } catch (failure) {
      if (turn.task) {
        // It was lost with its server, which has its own message.
        turn.task = turn.task.report ? turn.task : { ...turn.task, state: "cancelled" };
        return this.view.draw(turn);
      }
      thread.remove(turn);
      if (this.view.thread === thread) {
        this.view.load(thread.turns.length ? thread : before);
      }
      this.view.refuse(question.task, messageOf(failure));
    }
  }

  async review(asked: Omit<RunParams, "agent">): Promise<void> {
    const params = { ...asked, agent: "review" };
    const report = await this.withProgress({ ...params, diagnostics: reportedIn(params.root) });
    if (!report) {
      return;
    }
    const showReport: Buttons = { "Show Report": ["sidecar.editor.showAnswer", report] };
    // The Problems view has a pull request's findings only once it is checked out.
    if (params.pullRequest) {
      await vscode.commands.executeCommand("sidecar.editor.showAnswer", report);
    } else if (report.findings.length) {
      await vscode.commands.executeCommand("workbench.panel.markers.view.focus", { preserveFocus: true });
    }
    const again: Buttons = modelFailed(report) ? { "Try Again": ["sidecar.editor.tryAgain", params] } : {};
    tell(levelOf(report), outcome(report), { ...this.providerButton(report), ...again, ...showReport });
  }

  /** A question is asked again in the conversation on screen, which is where its button is. */
  tryAgain(params: RunParams): Promise<void> {
    if (params.agent === "review") {
      return this.review(params);
    }
    return this.ask(this.view.thread ?? new Thread(params.root), { ...params, task: params.task ?? "" });
  }

  /** The view hears of the task by itself, but only while this thread is the one that it shows. */
  private async answer(thread: Thread, turn: Turn, params: RunParams): Promise<Report> {
    const { root, task: query = "" } = params;
    const isCommand = params.slash && query.startsWith("/");
    const search = new vscode.CancellationTokenSource();
    const updates = this.server.onTask((task) => {
      if (thread.turnOf(task) === turn) {
        turn.task = task;
      }
    });
    try {
      await this.server.client();
      await this.server.lend();
      if (params.agent === "explore" && query && !isCommand && thread.turns.length === 1) {
        this.server.request("search", { root, query, limit: HITS }, search.token).then(
          ({ references }) => {
            turn.hits = references;
            this.view.draw(turn);
          },
          () => "The run reports whatever broke the search.",
        );
      }
      const evidence = isCommand && { diagnostics: reportedIn(root) };
      const report = await this.server.request("run", { ...params, ...evidence, workDoneToken: turn.key });
      if (!turn.task?.report) {
        turn.task = await this.server.request("check", address(report));
        this.view.draw(turn);
      }
      return report;
    } finally {
      search.cancel();
      updates.dispose();
    }
  }

  /** The report, or nothing if the run was cancelled or lost with its server, which has its own message. */
  private async withProgress(params: RunParams): Promise<Report | undefined> {
    const client = await this.server.client();
    await this.server.lend();
    const workDoneToken = randomUUID();
    const title = inert(titleOf(params.agent));
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    return vscode.window.withProgress(options, async (progress, cancellation) => {
      const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) =>
        progress.report({ message }),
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
      }
    });
  }

  /** An answer that is on screen speaks for itself. */
  private announceAnswer(thread: Thread, report: Report): void {
    void vscode.commands.executeCommand("setContext", "sidecar.hasAnswered", true);
    if (this.view.isShowing(thread) || report.status === "cancelled") {
      return;
    }
    const ending = report.edits?.length ? "proposes edits" : "has answered";
    const words = report.status === "failed" ? outcome(report) : `${titleOf(report.agent)} ${ending}.`;
    const level = report.status === "completed" ? "info" : levelOf(report);
    tell(level, words, { "Show Answer": ["sidecar.editor.showAnswer", report] });
  }

  /** Someone who reviews with no model is offered one once. A key that is refused needs mending each time. */
  private providerButton(report: Report): Buttons {
    const isFirstOffer = report.stopReason === "no_model" && !this.state.get(OFFERED);
    if (isFirstOffer) {
      void this.state.update(OFFERED, true);
    }
    return isFirstOffer || needsModel(report) ? { "Choose a Provider": ["sidecar.editor.setKey"] } : {};
  }
}

/** Only a complete run with a model gets a calm message, so that a failure never looks like a clean review. */
function levelOf({ status, stopReason }: Report) {
  return status === "failed" ? "error" : status === "partial" || stopReason === "no_model" ? "warning" : "info";
}

/** A review opens with what was checked and what was not, and then gives the cause of any trouble. */
function outcome({ agent, status, stopReason, summary }: Report): string {
  const hasCause = agent === "review" && status !== "completed" && stopReason !== "no_model";
  const words = paragraphs(summary).slice(0, hasCause ? 2 : 1);
  return words.join(" ").replace(/^Failed\./, `${titleOf(agent)} failed.`);
}
