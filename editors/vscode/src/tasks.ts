// The tasks that the server knows of, as the Tasks view and the status bar show them.

import * as vscode from "vscode";
import { roots } from "./places";
import type { Named, Task } from "./protocol";
import type { Server } from "./server";
import { counted } from "./view/html";
import { activity, dollars, isActive, timeOf, titleOf } from "./wording";

const REDRAW_MS = 250;
const ICONS: Record<Task["state"], [icon: string, color?: string]> = {
  queued: ["clock"],
  running: ["loading~spin"],
  completed: ["pass", "testing.iconPassed"],
  partial: ["warning", "list.warningForeground"],
  failed: ["error", "list.errorForeground"],
  cancelled: ["circle-slash"],
};

/** The params that name a task. */
export function address({ taskId, root }: Named): { taskId: string; root: string } {
  return { taskId, root: vscode.Uri.file(root).toString() };
}

export class Tasks implements vscode.TreeDataProvider<Task> {
  private known = new Map<string, Task>();
  /** Those that this window's server ran. The rest are older, or another process's. */
  private readonly ours = new Map<string, Task>();
  private readonly changes = new vscode.EventEmitter<undefined>();
  private readonly status = vscode.window.createStatusBarItem("sidecar", vscode.StatusBarAlignment.Right);
  private running = false;
  private redraw: NodeJS.Timeout | undefined;

  readonly onDidChangeTreeData = this.changes.event;

  constructor(private readonly server: Server) {
    this.status.name = "Sidecar";
    server.onTask((task) => {
      this.ours.set(task.taskId, task);
      this.known.set(task.taskId, task);
      // A task that is writing changes ten times a second.
      this.redraw ??= setTimeout(() => this.draw(), REDRAW_MS);
    });
    server.onStart(() => {
      this.running = true;
      this.draw();
    });
    server.onStop(() => {
      this.running = false;
      for (const task of [...this.ours.values()].filter(isActive)) {
        this.ours.set(task.taskId, { ...task, state: "cancelled" });
      }
      this.known = new Map([...this.known, ...this.ours]);
      this.draw();
    });
    this.draw();
    this.status.show();
  }

  async refresh(): Promise<void> {
    const lists = await Promise.all(roots().map((root) => this.server.request("list", { root })));
    this.known = new Map(lists.flatMap(({ tasks }) => tasks).map((task) => [task.taskId, task]));
    // A notification may have overtaken the list.
    this.known = new Map([...this.known, ...this.ours]);
    this.draw();
  }

  /** The tasks that a user started, newest first. */
  top(): Task[] {
    return this.childrenOf(null).reverse();
  }

  getChildren(parent?: Task): Task[] {
    return parent ? this.childrenOf(parent.taskId) : this.top();
  }

  getTreeItem(task: Task): vscode.TreeItem {
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    const [icon, color] = ICONS[task.state];
    const cost = dollars(this.withDescendants(task));
    const time = timeOf(task.times.created);
    // The question comes last, since it is wider than the view.
    const item = new vscode.TreeItem(
      `${titleOf(task.agent)}: ${outcomeOf(task)}`,
      this.getChildren(task).length ? Expanded : None,
    );
    item.id = task.taskId;
    item.iconPath = new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
    item.description = [time, cost !== "$0.00" && cost, task.label, isActive(task) && activity(task)]
      .filter(Boolean)
      .join(" · ");
    item.tooltip = [
      task.label,
      `${titleOf(task.agent)}, ${isActive(task) ? activity(task) : task.state}`,
      `Turns: ${task.usage.turns} · Tool calls: ${task.usage.toolCalls} · Cost: ${cost}`,
    ].join("\n");
    item.accessibilityInformation = { label: `${task.label}, ${task.agent}, ${task.state}, ${time}, ${cost}` };
    item.contextValue = isActive(task) ? "active" : task.report?.edits?.length ? "proposal" : "ended";
    if (!isActive(task)) {
      item.command = { title: "Show Answer", command: "sidecar.editor.showAnswer", arguments: [task] };
    }
    return item;
  }

  dispose(): void {
    clearTimeout(this.redraw);
    this.status.dispose();
  }

  private childrenOf(parentId: string | null): Task[] {
    return [...this.known.values()]
      .filter((task) => task.parentId === parentId)
      .sort((a, b) => Date.parse(a.times.created) - Date.parse(b.times.created));
  }

  private withDescendants(task: Task): Task[] {
    return [task, ...this.getChildren(task).flatMap((child) => this.withDescendants(child))];
  }

  private draw(): void {
    clearTimeout(this.redraw);
    this.redraw = undefined;
    this.changes.fire(undefined);
    void vscode.commands.executeCommand("setContext", "sidecar.running", this.running);
    const ours = [...this.ours.values()];
    const active = ours.filter(isActive).length;
    const icon = !this.running ? "circle-slash" : active ? "loading~spin" : "hubot";
    this.status.text = [`$(${icon}) Sidecar`, active && `${active} running`, ours.length && dollars(ours)]
      .filter(Boolean)
      .join(" · ");
    this.status.tooltip = this.running
      ? `Spent since this window opened: ${dollars(ours)}. Click for the tasks.`
      : "Sidecar's server is not running. Click to start it.";
    this.status.command = this.running ? "sidecar.tasks.focus" : "sidecar.editor.restart";
  }
}

/** How a task stands, in a word or two. Only a review that a model completed reads as clean. */
function outcomeOf({ agent, state, report }: Task): string {
  const findings = report?.findings.length ? counted(report.findings.length, "finding") : "";
  if (state !== "completed" || !report) {
    return [state === "partial" ? "incomplete" : state, findings].filter(Boolean).join(", ");
  }
  if (report.edits?.length) {
    return `edits to ${counted(report.edits.length, "file")}`;
  }
  if (agent === "review") {
    return `${findings || "no findings"}${report.model ? "" : ", no model"}`;
  }
  return findings || (report.steps ? counted(report.steps.length, "step") : "answered");
}
