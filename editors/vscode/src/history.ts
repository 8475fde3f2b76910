// Bringing an earlier conversation, a task's answer or a finding into the Conversation view.

import * as vscode from "vscode";
import type { ConversationView } from "./conversation";
import { inert, tell, tellFailure } from "./messages";
import { roots } from "./places";
import type { ConversationHead, Finding, Named } from "./protocol";
import type { Server } from "./server";
import { address } from "./tasks";
import { Thread } from "./thread";
import { counted } from "./view/html";
import { timeOf } from "./wording";

export class History {
  constructor(
    private readonly server: Server,
    private readonly view: ConversationView,
  ) {}

  async startAfresh(): Promise<void> {
    this.view.load(new Thread(roots()[0] ?? ""));
    await this.view.focusBox();
  }

  /** Shows the task in its conversation. A review, or a task whose conversation is gone, stands alone. */
  async showTask(named: Named): Promise<Thread> {
    const { root, taskId } = address(named);
    const task = await this.server.request("check", { root, taskId });
    const { conversationId } = task;
    const conversation =
      conversationId && (await this.server.request("conversation", { root, conversationId }).catch(() => undefined));
    const thread = conversation ? Thread.of(conversation) : new Thread(root);
    if (!thread.turnOf(task)) {
      thread.add({ question: task.label, task: { ...task, conversationId: undefined } });
    }
    await this.view.show(thread, thread.turnOf(task));
    return thread;
  }

  /** Nothing is asked, and so nothing is spent, until the user asks. */
  async showFinding(finding: Finding & { root: string }): Promise<Thread> {
    const thread = new Thread(finding.root);
    thread.add({ finding });
    await this.view.show(thread);
    return thread;
  }

  async pick(): Promise<void> {
    const lists = await Promise.all(roots().map((root) => this.server.request("conversations", { root })));
    const heads = lists.flatMap(({ conversations }) => conversations);
    if (!heads.length) {
      return tell("info", "There are no earlier conversations in this workspace.");
    }
    const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { head: ConversationHead }>();
    picker.title = "Earlier Conversations";
    picker.items = heads
      .sort((a, b) => Date.parse(b.updated) - Date.parse(a.updated))
      .map((head) => ({
        head,
        label: inert(head.title),
        description: `${timeOf(head.updated)} · ${counted(head.taskIds.length, "question")}`,
        buttons: [{ iconPath: new vscode.ThemeIcon("trash"), tooltip: "Delete" }],
      }));
    picker.onDidAccept(() => {
      const head = picker.selectedItems[0]?.head;
      if (head) {
        picker.hide();
        this.open(head).catch(tellFailure);
      }
    });
    picker.onDidTriggerItemButton(({ item }) => {
      picker.hide();
      this.delete(item.head).catch(tellFailure);
    });
    picker.onDidHide(() => picker.dispose());
    picker.show();
  }

  private async open({ root, conversationId }: ConversationHead): Promise<void> {
    await this.view.show(Thread.of(await this.server.request("conversation", { root, conversationId })));
  }

  private async delete({ root, conversationId, title }: ConversationHead): Promise<void> {
    const options = { modal: true, detail: title };
    if (await vscode.window.showWarningMessage("Delete this conversation for good?", options, "Delete")) {
      await this.server.request("deleteConversation", { root, conversationId });
      if (this.view.thread?.id === conversationId) {
        this.view.load(new Thread(root));
      }
    }
  }
}
