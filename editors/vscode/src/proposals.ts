// An agent's proposed edits: a preview of them all, and applying them when the user says so.

import * as vscode from "vscode";
import { Trouble, tell } from "./messages";
import type { Edit } from "./protocol";
import type { Server } from "./server";
import { address } from "./tasks";

export const PROPOSAL_SCHEME = "sidecar-proposal";

type Named = { taskId: string; root: string };

export class Proposals implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();

  constructor(private readonly server: Server) {}

  provideTextDocumentContent(uri: vscode.Uri): string | undefined {
    return this.texts.get(uri.toString());
  }

  async show(task: Named): Promise<void> {
    const edits = (await this.server.request("check", address(task))).report?.edits ?? [];
    const files = edits.map((edit) => {
      const file = vscode.Uri.joinPath(vscode.Uri.file(task.root), edit.path);
      return [file, this.version(task, file, edit, "oldText"), this.version(task, file, edit, "newText")];
    });
    await vscode.commands.executeCommand("vscode.changes", TITLE, files);
    const count = edits.length === 1 ? "1 file" : `${edits.length} files`;
    tell("info", `Sidecar proposes edits to ${count}. Nothing changes until you apply them.`, {
      Apply: ["sidecar.editor.applyEdits", task],
    });
  }

  /** The server refuses if a file has changed since the proposal, so the edit is asked for only now. */
  async apply(task: Named): Promise<void> {
    const client = await this.server.client();
    const edit = await client.protocol2CodeConverter.asWorkspaceEdit(await this.server.request("edit", address(task)));
    if (!(await vscode.workspace.applyEdit(edit, { isRefactoring: true }))) {
      throw new Trouble("VS Code could not apply the proposed edits.");
    }
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(tabs.filter((tab) => tab.label.startsWith(TITLE)));
    tell("info", "The proposed edits were applied.");
  }

  private version(task: Named, file: vscode.Uri, edit: Edit, side: "oldText" | "newText"): vscode.Uri | undefined {
    const text = edit[side];
    if (text === null) {
      return undefined;
    }
    const uri = file.with({ scheme: PROPOSAL_SCHEME, query: `${task.taskId}-${side}` });
    this.texts.set(uri.toString(), text);
    return uri;
  }
}

const TITLE = "Proposed Edits";
