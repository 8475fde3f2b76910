// The parts of the server's protocol that the extension uses. docs/protocol.md describes all of it.

import type { Location, Range, WorkspaceEdit } from "vscode-languageclient";

export type Status = "completed" | "partial" | "failed" | "cancelled";

export interface Reference {
  path: string;
  startLine: number;
  endLine: number;
  note: string;
  excerpt: string;
  location: Location;
}

export interface Usage {
  turns: number;
  toolCalls: number;
  costUsd: number | null;
}

export interface Edit {
  path: string;
  oldText: string | null;
  newText: string | null;
}

export interface Report {
  taskId: string;
  agent: string;
  root: string;
  summary: string;
  status: Status;
  stopReason: string;
  findings: unknown[];
  edits?: Edit[];
}

export interface Task {
  taskId: string;
  agent: string;
  label: string;
  root: string;
  parentId: string | null;
  state: "queued" | "running" | Status;
  times: { created: string };
  progress: { message: string; turn: number; maxTurns: number; draft?: string };
  usage: Usage;
  report?: Report;
  workDoneToken?: string;
}

/** What names a task, as a Task and a Report both do. `root` is a path. */
export type Named = Pick<Task, "taskId" | "root">;

/** Another tool's diagnostic, with the URI of its file. */
export interface Reported {
  uri: string;
  range: Range;
  message: string;
  severity: number;
  source?: string;
  code?: string;
}

export interface RunParams {
  agent: string;
  root: string;
  task?: string;
  uri?: string;
  uris?: string[];
  range?: Range;
  scope?: "changes" | "staged" | "branch" | "files";
  ref?: string;
  uncommitted?: boolean;
  run?: boolean;
  diagnostics?: Reported[];
  pullRequest?: string;
  followUp?: string;
  workDoneToken?: string;
}

export interface Dismissal {
  id: string;
  path: string;
  title: string;
  quote: string;
}

/** A page that the server wrote. */
export interface Rendered {
  uri: string;
  markdown: string;
}

interface Call {
  id: string;
  name: string;
  arguments: object;
}

export interface ChatMessage {
  role: "user" | "assistant";
  text: string;
  calls?: Call[];
  results?: { id: string; text: string }[];
}

/** The server's request `subagent/chat`. */
export interface Chat {
  chatId: string;
  model: string;
  system: string;
  tools: { name: string; description: string; schema: object }[];
  messages: ChatMessage[];
}

export interface ChatAnswer {
  text: string;
  calls: Call[];
  failure?: { kind: ChatFailure; message: string };
}

export type ChatFailure = "consent" | "missing" | "quota" | "busy" | "refusal" | "other";

type InRoot = { root: string };
type OfTask = InRoot & { taskId: string };

/** Each `subagent/` request, as its params and its result. */
export interface Requests {
  run: [RunParams, Report];
  search: [InRoot & { query: string; limit: number }, { references: Reference[] }];
  list: [InRoot, { tasks: Task[] }];
  check: [OfTask, Task];
  cancel: [OfTask, Task];
  render: [OfTask, Rendered];
  edit: [OfTask, WorkspaceEdit];
  agents: [InRoot, { agents: { name: string; description: string; model: string; output: string }[] }];
  clear: [InRoot, unknown];
  dismissals: [InRoot, { dismissals: Dismissal[] }];
  restore: [InRoot & { findingId: string }, unknown];
}
