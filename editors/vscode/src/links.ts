// The places in an answer follow their lines through edits, and their files through moves.

import * as vscode from "vscode";
import { Trouble } from "./messages";
import { jump } from "./places";
import type { Reference } from "./protocol";
import type { Server } from "./server";
import { linesOf } from "./view/html";

/** Moves the places that lie in the document, and says whether there were any. */
export function followEdit(places: Iterable<Reference>, edit: vscode.TextDocumentChangeEvent): boolean {
  const { document, contentChanges } = edit;
  const uris = new Set([...places].map(({ location }) => location.uri));
  const spellings = [...uris].filter((uri) => vscode.Uri.parse(uri).toString() === document.uri.toString());
  const inDocument = [...places].filter(({ location }) => spellings.includes(location.uri));
  for (const place of inDocument) {
    const { start, end } = place.location.range;
    // The changes come last first, so each has the positions of the text before them all.
    for (const change of contentChanges) {
      const isRetyped = change.range.isSingleLine && start.line <= change.range.start.line;
      const isInside = change.range.start.line <= end.line;
      start.line = lineAfter(change, start.line);
      end.line = Math.max(start.line, lineAfter(change, end.line));
      if (isRetyped && isInside && contentChanges.length === 1 && place.excerpt) {
        const last = Math.min(start.line + place.excerpt.split("\n").length - 1, end.line);
        const lines = new vscode.Range(start.line, 0, last, Number.MAX_SAFE_INTEGER);
        place.excerpt = document.getText(lines).replaceAll("\r\n", "\n");
      }
    }
  }
  return inDocument.length > 0;
}

/** Moves the places that lie in a renamed file or folder, and says whether there were any. */
export function followRename(places: Iterable<Reference>, { files }: vscode.FileRenameEvent): boolean {
  let moved = false;
  for (const { location } of places) {
    const uri = vscode.Uri.parse(location.uri).toString();
    const rename = files.find(({ oldUri }) => `${uri}/`.startsWith(`${oldUri}/`));
    if (rename) {
      location.uri = rename.newUri + uri.slice(rename.oldUri.toString().length);
      moved = true;
    }
  }
  return moved;
}

/** Whether any of the places lies in this file or folder. */
export function anyIn(places: Iterable<Reference>, parent: vscode.Uri): boolean {
  const uris = new Set([...places].map(({ location }) => location.uri));
  return [...uris].some((uri) => `${vscode.Uri.parse(uri)}/`.startsWith(`${parent}/`));
}

/** The server finds the lines again if they have changed behind the editor's back, as in a checkout. */
export async function openPlace(server: Server, place: Reference, root: string): Promise<void> {
  const [startLine, endLine] = linesOf(place);
  const asked = { root, path: place.location.uri, startLine, endLine, excerpt: place.excerpt };
  const now = await server.request("locate", asked);
  const uri = vscode.Uri.parse(now.location.uri);
  try {
    await vscode.workspace.fs.stat(uri);
  } catch {
    throw new Trouble(`${now.path} is no longer in the workspace. Ask again for the code as it is now.`, {}, "warning");
  }
  await jump(uri, ...linesOf(now));
}

/** A line inside what was replaced stays where it is, as far as the new text reaches. */
function lineAfter({ range, text }: vscode.TextDocumentContentChangeEvent, line: number): number {
  const added = text.split("\n").length - 1;
  const endsAbove = range.end.line < line || (range.end.line === line && range.end.character === 0);
  if (endsAbove) {
    return line + added - (range.end.line - range.start.line);
  }
  return Math.min(line, range.start.line + added);
}
