// The Findings view: the findings that stand, by file, each with its proof and the code that it rests on.

import * as vscode from "vscode";
import { inert } from "./messages";
import type { Finding, Reference } from "./protocol";
import type { Server } from "./server";
import { counted, linesOf } from "./view/html";
import { paragraphs } from "./view/prose";
import { assuranceOf, proofSentence } from "./view/report";

const REFRESH_MS = 300;
const COLORS = {
  error: "problemsErrorIcon.foreground",
  warning: "problemsWarningIcon.foreground",
  info: "problemsInfoIcon.foreground",
};

type Standing = Finding & { root: string };

/** The commands of a row get the row itself. */
class Row extends vscode.TreeItem {
  children: Row[] = [];
  finding?: Standing;
}

export class Findings implements vscode.TreeDataProvider<Row> {
  private readonly changes = new vscode.EventEmitter<undefined>();
  private readonly tree: vscode.TreeView<Row>;
  private readonly listener: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;

  readonly onDidChangeTreeData = this.changes.event;

  constructor(private readonly server: Server) {
    this.tree = vscode.window.createTreeView("sidecar.findings", { treeDataProvider: this });
    this.listener = vscode.Disposable.from(
      server.onDiagnostics(() => this.refreshSoon()),
      server.onStart(() => this.refreshSoon()),
      server.onStop(() => this.refreshSoon()),
    );
  }

  /** VS Code asks only while the view can be seen. */
  async getChildren(parent?: Row): Promise<Row[]> {
    if (parent || !this.server.isStarted) {
      return parent?.children ?? [];
    }
    const { findings } = await this.server.request("findings", {}).catch(() => ({ findings: [] }));
    const files = new Map<string, Row>();
    for (const finding of findings.sort((a, b) => a.path.localeCompare(b.path) || a.startLine - b.startLine)) {
      const file = files.get(finding.location.uri) ?? fileRow(finding);
      files.set(finding.location.uri, file);
      file.children.push(findingRow(finding));
    }
    return [...files.values()];
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  /** The commands of a finding's row. */
  commands() {
    const onServer = (command: string) => (row: Row) => {
      const named = { findingId: row.finding?.id, root: row.finding?.root };
      // The server shows the failures of its own commands.
      return vscode.commands.executeCommand(command, named).then(undefined, () => {});
    };
    return {
      discussFinding: (row: Row) => vscode.commands.executeCommand("sidecar.editor.discuss", row.finding),
      fixFinding: onServer("sidecar.apply"),
      dismissFinding: onServer("sidecar.dismiss"),
    };
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listener.dispose();
    this.tree.dispose();
  }

  private refreshSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const diagnostics = vscode.languages.getDiagnostics().flatMap(([, inFile]) => inFile);
      const count = diagnostics.filter(({ source, code }) => source === "sidecar" && code !== "settings").length;
      this.tree.badge = count ? { value: count, tooltip: counted(count, "finding") } : undefined;
      void vscode.commands.executeCommand("setContext", "sidecar.hasFindings", count > 0);
      this.changes.fire(undefined);
    }, REFRESH_MS);
  }
}

function fileRow({ location }: Standing): Row {
  const row = new Row(vscode.Uri.parse(location.uri), vscode.TreeItemCollapsibleState.Expanded);
  row.id = location.uri;
  row.iconPath = vscode.ThemeIcon.File;
  row.description = true;
  return row;
}

function findingRow(finding: Standing): Row {
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  const { root, proof, related } = finding;
  const title = finding.title.replaceAll("`", "");
  const row = new Row(
    inert(`Ln ${linesOf(finding)[0]}: ${title}`),
    proof ? Expanded : related.length ? Collapsed : None,
  );
  row.finding = finding;
  row.iconPath = new vscode.ThemeIcon(finding.severity, new vscode.ThemeColor(COLORS[finding.severity]));
  row.description = assuranceOf(finding);
  row.tooltip = [title, ...paragraphs(finding.message), finding.doubt].filter(Boolean).join("\n\n");
  row.contextValue = finding.fix ? "fixable" : "finding";
  row.command = opening({ ...finding, excerpt: finding.before + finding.quote + finding.after }, root);
  if (proof) {
    const proofRow = new Row("Proof");
    proofRow.iconPath = new vscode.ThemeIcon("beaker", new vscode.ThemeColor("testing.iconPassed"));
    proofRow.description = proofSentence(proof);
    const named = { findingId: finding.id, root };
    proofRow.command = { title: "Show Proof", command: "sidecar.editor.showProof", arguments: [named] };
    row.children.push(proofRow);
  }
  for (const place of related) {
    const placeRow = new Row(inert(place.note.replaceAll("`", "") || "Related code"));
    placeRow.iconPath = new vscode.ThemeIcon("references");
    placeRow.description = inert(`${place.path}:${linesOf(place)[0]}`);
    placeRow.command = opening(place, root);
    row.children.push(placeRow);
  }
  return row;
}

function opening(place: Reference, root: string): vscode.Command {
  return { title: "Open", command: "sidecar.editor.open", arguments: [place, root] };
}
