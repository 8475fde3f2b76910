// Search Code: the index's best definitions, as the user types.

import * as vscode from "vscode";
import { inert, tellFailure } from "./messages";
import { jump } from "./places";
import type { Reference } from "./protocol";
import type { Server } from "./server";
import { nameOf } from "./wording";

const LIMIT = 30;

type Item = vscode.QuickPickItem & { reference?: Reference };

export function searchCode(server: Server, root: string, query: string): void {
  const picker = vscode.window.createQuickPick<Item>();
  let latest = new vscode.CancellationTokenSource();

  async function search(text: string): Promise<void> {
    latest.cancel();
    latest = new vscode.CancellationTokenSource();
    const { token } = latest;
    picker.busy = true;
    const items = await itemsFor(server, root, text.trim(), token).catch((failure): Item[] => {
      if (!token.isCancellationRequested) {
        tellFailure(failure);
      }
      return [];
    });
    if (!token.isCancellationRequested) {
      picker.items = items;
      picker.busy = false;
    }
  }

  // The picker would sort by its own fuzzy match and undo the ranking. VS Code has this switch, but no type for it.
  Object.assign(picker, { sortByLabel: false });
  picker.title = "Search Code";
  picker.placeholder = "A name, or what the code does";
  picker.onDidChangeValue(search);
  picker.onDidAccept(() => {
    const reference = picker.selectedItems[0]?.reference;
    if (reference) {
      picker.hide();
      jump(vscode.Uri.parse(reference.location.uri), reference.startLine).catch(tellFailure);
    }
  });
  picker.onDidHide(() => {
    latest.cancel();
    picker.dispose();
  });
  picker.value = query;
  picker.show();
  void search(query);
}

async function itemsFor(server: Server, root: string, query: string, token: vscode.CancellationToken): Promise<Item[]> {
  if (!query) {
    return [];
  }
  const { references } = await server.request("search", { root, query, limit: LIMIT }, token);
  const items = references.map((reference) => ({
    label: inert(nameOf(reference)),
    description: inert(`${reference.path}:${reference.startLine}`),
    alwaysShow: true,
    reference,
  }));
  return items.length ? items : [{ label: "Nothing matches", alwaysShow: true }];
}
