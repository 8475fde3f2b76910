// The parts of the server's protocol that the extension uses. docs/protocol.md describes all of it.

import type { Location, Position, Range, WorkspaceEdit } from "vscode-languageclient";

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
  durationMs: number;
}

export interface Edit {
  path: string;
  oldText: string | null;
  newText: string | null;
}

/** A mention of lines in a summary, which has been checked. `text` is how the summary spells it. */
export interface Citation extends Reference {
  text: string;
}

export interface FlowStep extends Reference {
  name: string;
  caller: number | null;
  call: Reference | null;
}

export interface Proof {
  reproduction: { path: string; content: string; command: string };
  output: string;
  versions: { version: string; outcome: string }[];
}

/** The server sends no `note` or `excerpt`. The view fills in the excerpt. */
export interface Finding extends Reference {
  id: string;
  before: string;
  quote: string;
  after: string;
  severity: "error" | "warning" | "info";
  category: string;
  title: string;
  message: string;
  origin: "model" | "check" | "tool" | "test";
  verified: boolean;
  related: Reference[];
  fix?: { replacement: string };
  proof?: Proof;
  doubt?: string;
}

export interface Step {
  title: string;
  detail: string;
  size: string;
  dependsOn: number[];
  references: Reference[];
}

export interface Source {
  url: string;
  title: string;
}

export interface Omission {
  path: string;
  reason: string;
}

export interface GraphAnswer {
  symbols: (Reference & { name: string })[];
  references: (Reference & { certainty: "resolved" | "name"; test: boolean })[];
  total: number;
  notes: string[];
  unread: Omission[];
  mentions: Reference[];
}

export interface Report {
  taskId: string;
  agent: string;
  root: string;
  summary: string;
  status: Status;
  stopReason: string;
  model: string | null;
  cached: boolean;
  usage: Usage;
  citations: Citation[];
  references: Reference[];
  findings: Finding[];
  rejected: Omission[];
  skipped: Omission[];
  unchecked: Omission[];
  unjudged: Omission[];
  flow?: FlowStep[];
  steps?: Step[];
  sources?: Source[];
  edits?: Edit[];
}

export interface Task {
  taskId: string;
  agent: string;
  label: string;
  root: string;
  parentId: string | null;
  conversationId?: string;
  state: "queued" | "running" | Status;
  times: { created: string };
  progress: { message: string; turn: number; maxTurns: number; draft?: string; tools?: ToolUse[] };
  usage: Usage;
  report?: Report;
  workDoneToken?: string;
}

interface ToolUse {
  title: string;
  state: "running" | "completed" | "failed";
}

export interface ConversationHead {
  conversationId: string;
  root: string;
  title: string;
  taskIds: string[];
  updated: string;
}

export interface Conversation extends ConversationHead {
  turns: { question: string; task: Task; paths: string[]; lines: [number, number] | null; finding: Finding | null }[];
}

export interface SlashCommand {
  name: string;
  description: string;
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
  conversationId?: string;
  findingId?: string;
  slash?: boolean;
  workDoneToken?: string;
}

export interface Dismissal {
  id: string;
  path: string;
  title: string;
  quote: string;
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
type OfConversation = InRoot & { conversationId: string };
type OfTask = InRoot & { taskId: string };

/** Each `subagent/` request, as its params and its result. */
export interface Requests {
  run: [RunParams, Report];
  search: [InRoot & { query: string; limit: number }, { references: Reference[] }];
  list: [InRoot, { tasks: Task[] }];
  check: [OfTask, Task];
  cancel: [OfTask, Task];
  graph: [InRoot & { question: string; uri: string; position: Position; limit: number }, GraphAnswer];
  locate: [InRoot & Pick<Reference, "path" | "startLine" | "endLine" | "excerpt">, Reference];
  conversations: [InRoot, { conversations: ConversationHead[] }];
  conversation: [OfConversation, Conversation];
  deleteConversation: [OfConversation, unknown];
  slashCommands: [InRoot, { commands: SlashCommand[] }];
  model: [InRoot & { agent: string }, { model: string | null }];
  findings: [Partial<InRoot>, { findings: (Finding & InRoot)[] }];
  edit: [OfTask, WorkspaceEdit];
  agents: [InRoot, { agents: { name: string; description: string; model: string; output: string }[] }];
  clear: [InRoot, unknown];
  dismissals: [InRoot, { dismissals: Dismissal[] }];
  restore: [InRoot & { findingId: string }, unknown];
}
