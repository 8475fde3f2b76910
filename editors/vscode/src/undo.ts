// Undo for edits that were applied. Ctrl+Z reaches only the file in view, which need not be one of them.

import * as vscode from "vscode";
import type { WorkspaceEdit } from "vscode-languageclient";
import { Trouble, tell } from "./messages";

const NAMES_SHOWN = 5;

/** A file that does not exist has no text. `bytes` bring back a deleted one in its own encoding. */
interface Version {
  text?: string;
  bytes?: Uint8Array;
}

export interface Change {
  uri: vscode.Uri;
  before: Version;
  after: Version;
}

/** Runs `apply`, which makes the edit, and then names the files that it changed. */
export async function offeringUndo<T>(edit: WorkspaceEdit, apply: () => PromiseLike<T> | T): Promise<T> {
  const uris = filesOf(edit);
  const before = await Promise.all(uris.map(versionOf));
  const result = await apply();
  const after = await Promise.all(uris.map(versionOf));
  const changes = uris
    .map((uri, index) => ({ uri, before: before[index] ?? {}, after: after[index] ?? {} }))
    .filter((change) => change.before.text !== change.after.text);
  if (changes.length) {
    tell("info", `The edits were applied to ${namesOf(changes)}.`, { Undo: ["sidecar.editor.undo", changes] });
  }
  return result;
}

/** All or nothing, so that nothing that the user has written since is lost. */
export async function undo(changes: Change[]): Promise<void> {
  const now = await Promise.all(changes.map(({ uri }) => versionOf(uri)));
  const edited = changes.filter(({ after }, index) => after.text !== now[index]?.text);
  if (edited.length) {
    throw new Trouble(`Nothing was undone, because of later changes to ${namesOf(edited)}.`, {
      "Try Again": ["sidecar.editor.undo", changes],
    });
  }
  const edit = new vscode.WorkspaceEdit();
  for (const { uri, before, after } of changes) {
    if (before.text === undefined) {
      edit.deleteFile(uri);
    } else if (after.text === undefined) {
      edit.createFile(uri, { contents: before.bytes });
    } else {
      edit.replace(uri, new vscode.Range(0, 0, after.text.split("\n").length, 0), before.text);
    }
  }
  if (!(await vscode.workspace.applyEdit(edit, { isRefactoring: true }))) {
    throw new Trouble("VS Code could not undo the edits.");
  }
  tell("info", `The edits to ${namesOf(changes)} were undone.`);
}

function filesOf({ changes = {}, documentChanges = [] }: WorkspaceEdit): vscode.Uri[] {
  const named = documentChanges.flatMap((change) =>
    "textDocument" in change ? change.textDocument.uri : "uri" in change ? change.uri : [],
  );
  return [...new Set([...Object.keys(changes), ...named])].map((uri) => vscode.Uri.parse(uri));
}

async function versionOf(uri: vscode.Uri): Promise<Version> {
  try {
    const saved = await vscode.workspace.fs.readFile(uri);
    const document = await vscode.workspace.openTextDocument(uri);
    const text = document.getText();
    return { text, bytes: document.isDirty ? new TextEncoder().encode(text) : saved };
  } catch (failure) {
    if (failure instanceof vscode.FileSystemError && failure.code === "FileNotFound") {
      return {};
    }
    throw failure;
  }
}

function namesOf(changes: Change[]): string {
  const names = changes.slice(0, NAMES_SHOWN).map(({ uri }) => vscode.workspace.asRelativePath(uri));
  const more = changes.length > NAMES_SHOWN ? [`${changes.length - NAMES_SHOWN} more`] : [];
  return new Intl.ListFormat("en").format([...names, ...more]);
}
