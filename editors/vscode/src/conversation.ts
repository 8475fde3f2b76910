// The Conversation view: it draws one thread, and hands on what the user types and clicks there.

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import { anyIn, followEdit, followRename } from "./links";
import { tellFailure } from "./messages";
import { inView, roots } from "./places";
import type { Reference, SlashCommand, Task } from "./protocol";
import type { Server } from "./server";
import { address } from "./tasks";
import { Thread } from "./thread";
import { Actions } from "./view/html";
import { pageHtml } from "./view/page";
import { type Turn, turnHtml, welcomeHtml } from "./view/turn";
import { isActive, titleOf } from "./wording";

export const VIEW = "sidecar.conversation";
const WELCOME = "welcome";
const SHOWN_LAST = "conversation";
const REDRAW_MS = 50;
const SETTLE_MS = 500;

/** What the page sends: that it has loaded, a message, a click in a turn, or one on the box's own buttons. */
type Heard = { ready: true } | { send: string } | { turn: string; action: string } | { button: "stop" | "model" };

/** What the page is told. It changes only what is named. */
interface Told {
  /** All the turns, in order. */
  turns?: { key: string; html: string }[];
  turn?: { key: string; html: string };
  scrollTo?: string;
  box?: { placeholder: string; running: boolean; context: string };
  model?: string;
  commands?: SlashCommand[];
  refusal?: { reason: string; text: string };
  focus?: true;
}

export class ConversationView implements vscode.WebviewViewProvider {
  /** With none, the view shows its welcome. */
  thread: Thread | undefined;
  private view: vscode.WebviewView | undefined;
  private isReady = false;
  private readonly unsent: Told[] = [];
  private readonly actions = new Map<string, Actions>();
  private drawing: Promise<void> | undefined;
  private readonly changed = new Set<Turn>();
  private readonly outdated = new Set<Turn>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    const disk = vscode.workspace.createFileSystemWatcher("**", true);
    this.listeners = vscode.Disposable.from(
      disk,
      disk.onDidChange((uri) => this.relocate(uri)),
      disk.onDidDelete((uri) => this.relocate(uri)),
      vscode.window.registerWebviewViewProvider(VIEW, this, { webviewOptions: { retainContextWhenHidden: true } }),
      vscode.window.onDidChangeActiveTextEditor(() => this.drawBox()),
      vscode.window.onDidChangeTextEditorSelection(() => this.drawBox()),
      vscode.workspace.onDidChangeTextDocument((edit) => this.follow((places) => followEdit(places, edit))),
      vscode.workspace.onDidRenameFiles((rename) => this.follow((places) => followRename(places, rename))),
      vscode.lm.onDidChangeChatModels(() => this.describeServer()),
      server.onTask((task) => this.hear(task)),
      server.onStart(() => this.describeServer()),
      server.onStop(() => this.cancelRunning()),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const file = (path: string) => vscode.Uri.joinPath(this.context.extensionUri, path);
    this.view = view;
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [file("dist"), file("media")] };
    webview.html = pageHtml(webview.cspSource, (path) => webview.asWebviewUri(file(path)).toString());
    webview.onDidReceiveMessage((heard) => this.receive(heard).catch(tellFailure));
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
    });
  }

  isShowing(thread: Thread): boolean {
    return this.thread === thread && this.view?.visible === true;
  }

  /** Puts a thread in the view, at a turn or else at its last. The keyboard stays where it is. */
  async show(thread: Thread | undefined, turn?: Turn): Promise<void> {
    this.load(thread, turn);
    if (!this.view?.visible) {
      await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
    }
  }

  /** Only for a command with which the user asks to type here. */
  async focusBox(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.tellWhenReady({ focus: true });
  }

  /** Says why a message was not taken, and puts its text back in the box. */
  refuse(text: string, reason: string): void {
    this.tellWhenReady({ refusal: { text, reason } });
  }

  load(thread: Thread | undefined, turn = thread?.turns.at(-1)): void {
    this.thread = thread;
    this.actions.clear();
    const turns = thread?.turns.length ? thread.turns.map((shown) => this.drawn(shown)) : [this.drawn()];
    this.tell({ turns, scrollTo: turn?.key });
    this.drawBox();
    this.remember();
  }

  /** A turn of a thread that is not on screen is drawn when that is. */
  draw(turn: Turn): void {
    this.changed.add(turn);
    this.drawing ??= this.drawChanged();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async receive(heard: Heard): Promise<void> {
    if ("ready" in heard) {
      this.isReady = true;
      this.load(this.thread);
      for (const told of this.unsent.splice(0)) {
        this.tell(told);
      }
      await this.describeServer();
    } else if ("send" in heard) {
      await vscode.commands.executeCommand("sidecar.editor.send", heard.send);
    } else if ("action" in heard) {
      const command = this.actions.get(heard.turn)?.commands.get(heard.action);
      // The server shows the failures of its own commands.
      await (command && vscode.commands.executeCommand(...command).then(undefined, () => {}));
    } else if (heard.button === "model") {
      await vscode.commands.executeCommand("sidecar.editor.setKey");
    } else if (this.thread?.running?.task) {
      await vscode.commands.executeCommand("sidecar.editor.cancel", this.thread.running.task);
    }
  }

  private hear(task: Task): void {
    const turn = this.thread?.turnOf(task);
    if (turn) {
      turn.task = task;
      this.draw(turn);
      this.remember();
    }
  }

  private cancelRunning(): void {
    const task = this.thread?.running?.task;
    if (task && isActive(task)) {
      this.hear({ ...task, state: "cancelled" });
    }
  }

  /** One drawing at a time, of the latest state, so that a slow window does not fall behind a quick model. */
  private async drawChanged(): Promise<void> {
    do {
      await pause(REDRAW_MS);
      const turns = this.thread?.turns.filter((turn) => this.changed.has(turn)) ?? [];
      this.changed.clear();
      await Promise.allSettled(turns.map((turn) => this.post({ turn: this.drawn(turn), box: this.box() })));
    } while (this.changed.size);
    this.drawing = undefined;
  }

  private follow(move: (places: Set<Reference>) => boolean): void {
    for (const turn of this.thread?.turns ?? []) {
      if (move(this.actions.get(turn.key)?.places ?? new Set())) {
        this.draw(turn);
      }
    }
  }

  /** The server follows what happens on disk, such as a checkout or a move in a terminal. */
  private relocate(changed: vscode.Uri): void {
    for (const turn of this.thread?.turns ?? []) {
      const { task } = turn;
      if (task?.report && !this.outdated.has(turn) && anyIn(this.actions.get(turn.key)?.places ?? [], changed)) {
        this.outdated.add(turn);
        setTimeout(async () => {
          this.outdated.delete(turn);
          const { report } = await this.server.request("check", address(task)).catch(() => task);
          turn.task = { ...task, report };
          this.draw(turn);
        }, SETTLE_MS);
      }
    }
  }

  /** Whatever fails here is told when the user asks something. */
  private async describeServer(): Promise<void> {
    const root = this.thread?.root ?? roots()[0];
    if (!(root && this.isReady && this.server.isStarted)) {
      return;
    }
    await Promise.allSettled([
      this.reopenLast(),
      this.server.request("slashCommands", { root }).then(({ commands }) => this.tell({ commands })),
      this.server.modelOf("explore", root).then((model) => this.tell({ model: model ?? "Choose a provider" })),
    ]);
  }

  private async reopenLast(): Promise<void> {
    const last = this.context.workspaceState.get<{ conversationId: string; root: string }>(SHOWN_LAST);
    if (last && !this.thread) {
      const conversation = await this.server.request("conversation", last);
      if (!this.thread) {
        this.load(Thread.of(conversation));
      }
    }
  }

  private remember(): void {
    const { thread, context } = this;
    const stored = context.workspaceState.get<{ conversationId: string }>(SHOWN_LAST);
    if (thread && thread.id !== stored?.conversationId) {
      void context.workspaceState.update(SHOWN_LAST, thread.id && { conversationId: thread.id, root: thread.root });
    }
  }

  private drawn(turn?: Turn): { key: string; html: string } {
    const actions = new Actions(this.thread?.root ?? "");
    const key = turn?.key ?? WELCOME;
    this.actions.set(key, actions);
    return { key, html: (turn ? turnHtml(turn, actions) : welcomeHtml(actions)).source };
  }

  private drawBox(): void {
    this.tell({ box: this.box() });
  }

  private box(): Told["box"] {
    const { thread } = this;
    const agent = thread && thread.agent !== "explore" ? ` with ${titleOf(thread.agent)}` : "";
    const first = thread?.turns[0]?.finding ? "Ask about this finding" : "Ask about the code";
    const placeholder = `${thread?.latestAnswer ? `Follow up${agent}` : first}, or type /`;
    const context = inView(thread?.turns.length ? thread.root : undefined)?.label ?? "";
    return { placeholder, running: thread?.running !== undefined, context };
  }

  private tellWhenReady(told: Told): void {
    this.isReady ? this.tell(told) : this.unsent.push(told);
  }

  private tell(told: Told): void {
    void this.post(told);
  }

  /** A page that has not loaded is told everything when it has. */
  private post(told: Told): Thenable<boolean> | undefined {
    return this.isReady ? this.view?.webview.postMessage(told) : undefined;
  }
}
