// An agent's proposed edits: a preview of them all, and applying them when the user says so.

import * as vscode from "vscode";
import { Trouble } from "./messages";
import type { Edit, Named } from "./protocol";
import type { Server } from "./server";
import { address } from "./tasks";
import { offeringUndo } from "./undo";

const SCHEME = "sidecar-proposal";
const TITLE = "Proposed Edits";

export class Proposals {
  private readonly texts = new Map<string, string>();
  private readonly listeners = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.toString()),
    }),
    vscode.window.tabGroups.onDidChangeTabs(() => {
      const visible = previews().some((tab) => tab.isActive);
      void vscode.commands.executeCommand("setContext", "sidecar.previewing", visible);
    }),
  );
  private readonly applying = new Set<string>();
  private last: Named | undefined;

  constructor(private readonly server: Server) {}

  /** The task whose preview is open. There is one preview at a time, so that Apply means what the user sees. */
  previewed(): Named | undefined {
    return previews().length ? this.last : undefined;
  }

  async show(task: Named): Promise<void> {
    const edits = (await this.server.request("check", address(task))).report?.edits ?? [];
    await vscode.window.tabGroups.close(previews());
    this.texts.clear();
    this.last = task;
    const files = edits.map((edit) => {
      const file = vscode.Uri.joinPath(vscode.Uri.file(task.root), edit.path);
      return [file, this.version(task, file, edit, "oldText"), this.version(task, file, edit, "newText")];
    });
    await vscode.commands.executeCommand("vscode.changes", TITLE, files);
  }

  /** The second half of a double click would get the same edit as the first, before that has been made. */
  async apply(task: Named): Promise<void> {
    if (this.applying.has(task.taskId)) {
      return;
    }
    this.applying.add(task.taskId);
    try {
      await this.makeEdits(task);
    } finally {
      this.applying.delete(task.taskId);
    }
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** The server refuses if a file has changed since the proposal, so the edit is asked for only now. */
  private async makeEdits(task: Named): Promise<void> {
    const client = await this.server.client();
    const proposed = await this.server.request("edit", address(task));
    const edit = await client.protocol2CodeConverter.asWorkspaceEdit(proposed);
    if (!(await offeringUndo(proposed, () => vscode.workspace.applyEdit(edit, { isRefactoring: true })))) {
      throw new Trouble("VS Code could not apply the proposed edits.");
    }
    await vscode.window.tabGroups.close(previews());
  }

  private version(task: Named, file: vscode.Uri, edit: Edit, side: "oldText" | "newText"): vscode.Uri | undefined {
    const text = edit[side];
    if (text === null) {
      return undefined;
    }
    const uri = file.with({ scheme: SCHEME, query: `${task.taskId}-${side}` });
    this.texts.set(uri.toString(), text);
    return uri;
  }
}

function previews(): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter((tab) => tab.label.startsWith(TITLE) && !(tab.input instanceof vscode.TabInputText));
}
