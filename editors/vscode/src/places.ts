// Where the user is, and taking them to a place in the code.

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";
import { Trouble } from "./messages";
import { contextOf } from "./thread";

/**
 * The editor that the user was last in, even while an answer or the output panel has the focus. If the user is in
 * a text that is no file of the workspace, there is none: they do not mean the file beside it.
 */
export function codeEditor(): vscode.TextEditor | undefined {
  const active = vscode.window.activeTextEditor;
  const editors = active && active.document.uri.scheme !== "output" ? [active] : vscode.window.visibleTextEditors;
  return editors.find((editor) => isInWorkspace(editor.document.uri));
}

export function isInWorkspace(uri: vscode.Uri): boolean {
  return uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri) !== undefined;
}

export function roots(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.toString());
}

/** The workspace folder of a file or of the editor. Where that leaves a choice, the user makes it. */
export async function chooseRoot(uri = codeEditor()?.document.uri): Promise<string | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const folder =
    (uri && vscode.workspace.getWorkspaceFolder(uri)) ??
    (folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0]);
  return folder?.uri.toString();
}

export function openFile(): vscode.TextEditor {
  const editor = codeEditor();
  if (!editor) {
    const isUntitled = vscode.window.activeTextEditor?.document.isUntitled;
    throw new Trouble(isUntitled ? "Save this text in the workspace first." : "Open a file of this workspace first.");
  }
  return editor;
}

export function selected(): { uri: vscode.Uri; range: Range } {
  const editor = openFile();
  if (editor.selection.isEmpty) {
    throw new Trouble("Select some code first.");
  }
  return { uri: editor.document.uri, range: rangeOf(editor.selection) };
}

/** The selection or the cursor, unless it is in another workspace folder than `root`. */
export function inView(root?: string): { uri: string; range: Range; label: string } | undefined {
  const editor = codeEditor();
  if (!editor || (root && vscode.workspace.getWorkspaceFolder(editor.document.uri)?.uri.toString() !== root)) {
    return undefined;
  }
  const { document, selection } = editor;
  const first = selection.start.line + 1;
  // A selection that ends where a line starts does not hold that line.
  const last = Math.max(first, selection.end.line + Math.sign(selection.end.character));
  return {
    uri: document.uri.toString(),
    range: rangeOf(selection),
    label: contextOf(document.uri.path, [first, last]),
  };
}

function rangeOf({ start, end }: vscode.Range): Range {
  const position = ({ line, character }: vscode.Position) => ({ line, character });
  return { start: position(start), end: position(end) };
}

/** Opens a file at a line, counted from 1. Several lines are selected, with the cursor on the first. */
export async function jump(uri: vscode.Uri, first: number, last = first): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const row = (line: number) => document.lineAt(Math.max(0, Math.min(line, document.lineCount) - 1));
  const start = row(first).range.start.with({ character: row(first).firstNonWhitespaceCharacterIndex });
  const selection = new vscode.Selection(last > first ? row(last).range.end : start, start);
  const editor = await vscode.window.showTextDocument(document, { viewColumn: codeEditor()?.viewColumn, selection });
  // Opening drops a selection's direction.
  editor.selection = selection;
  editor.revealRange(selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
