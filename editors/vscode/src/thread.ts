// A conversation as this window holds it: its turns, and how the next one continues them.

import { randomUUID } from "node:crypto";
import type { Conversation, RunParams, Task } from "./protocol";
import { isRunning, type Turn } from "./view/turn";
import { isAnswered } from "./wording";

export class Thread {
  /** `root` is the URI of the workspace folder. */
  constructor(
    readonly root: string,
    readonly turns: Turn[] = [],
    private readonly storedAs?: string,
  ) {}

  static of({ root, turns, conversationId }: Conversation): Thread {
    const thread = new Thread(root, [], conversationId);
    for (const { question, task, paths, lines, finding } of turns) {
      const context = paths[0] && contextOf(paths[0], lines);
      const isDiscussed = thread.turns.some((turn) => turn.finding?.id === finding?.id);
      thread.add({ question, context, task, finding: (!isDiscussed && finding) || undefined });
    }
    return thread;
  }

  /** A review, a finding or an answer of the graph becomes a stored conversation only with the first question. */
  get id(): string | undefined {
    return this.turns.findLast(({ task }) => task?.conversationId)?.task?.conversationId ?? this.storedAs;
  }

  get running(): Turn | undefined {
    return this.turns.find(isRunning);
  }

  get latestAnswer(): Task | undefined {
    return this.turns.findLast(({ task }) => task && isAnswered(task))?.task;
  }

  /** The agent that a plain message goes to. A question about a review wants an answer, not another review. */
  get agent(): string {
    const agent = this.latestAnswer?.agent ?? "explore";
    return agent === "review" ? "explore" : agent;
  }

  /** The params that make a run the next turn. */
  get continuation(): Partial<RunParams> {
    const findingId = this.latestAnswer ? undefined : this.turns[0]?.finding?.id;
    return this.id ? { conversationId: this.id, findingId } : { followUp: this.latestAnswer?.taskId, findingId };
  }

  add(fields: Omit<Turn, "key">): Turn {
    const turn = { key: randomUUID(), ...fields };
    this.turns.push(turn);
    return turn;
  }

  remove(turn: Turn): void {
    this.turns.splice(this.turns.indexOf(turn), 1);
  }

  /** A turn's key is the progress token of its run, by which its task is first known. */
  turnOf({ taskId, workDoneToken }: Pick<Task, "taskId" | "workDoneToken">): Turn | undefined {
    return this.turns.find(({ key, task }) => (task ? task.taskId === taskId : key === workDoneToken));
  }
}

export function contextOf(path: string, lines: [number, number] | null): string {
  const name = path.split("/").at(-1) ?? path;
  return lines ? `${name}:${[...new Set(lines)].join("-")}` : name;
}
