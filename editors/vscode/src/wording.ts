// Tasks and reports in words, for the views and the notifications alike.

import type { Reference, Report, Task } from "./protocol";

export function titleOf(agent: string): string {
  return agent.charAt(0).toUpperCase() + agent.slice(1);
}

export function isActive(task: Task): boolean {
  return task.state === "queued" || task.state === "running";
}

export function isAnswered(task: Task): boolean {
  return task.state === "completed" || task.state === "partial";
}

export function activity({ state, progress: { turn, maxTurns, message } }: Task): string {
  return [turn && `turn ${turn} of ${maxTurns}`, message].filter(Boolean).join(": ") || state;
}

/** A task on a model with no known price must not look free. */
export function dollars(tasks: Pick<Task, "usage">[]): string {
  const total = tasks.reduce((sum, task) => sum + (task.usage.costUsd ?? 0), 0);
  const known = `$${total.toFixed(total > 0 && total < 0.1 ? 4 : 2)}`;
  if (tasks.every((task) => task.usage.costUsd !== null)) {
    return known;
  }
  return total ? `over ${known}` : "cost unknown";
}

/** The time of day, or the date if that is not today. */
export function timeOf(moment: string): string {
  const date = new Date(moment);
  return date.toDateString() === new Date().toDateString()
    ? date.toLocaleTimeString(undefined, { hour: "numeric", minute: "2-digit" })
    : date.toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

export function modelFailed({ stopReason }: Report): boolean {
  return stopReason === "model_error" || stopReason === "timeout";
}

/** Whether it failed for want of a provider, or of a key that the provider takes. */
export function needsModel({ status, stopReason, summary }: Report): boolean {
  return stopReason === "no_model" ? status === "failed" : stopReason === "model_error" && summary.includes("API key");
}

/** A hit's definition, or its first line where it is in none. */
export function nameOf({ note, excerpt }: Reference): string {
  return note || excerpt.trim().replace(/\n.*/s, "");
}
