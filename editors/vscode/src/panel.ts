// The panel beside the code that shows one answer, with links that jump to their lines.

import * as vscode from "vscode";
import { type Buttons, tellFailure } from "./messages";
import { answerHtml, pageHtml } from "./page";
import { codeEditor, jump } from "./places";

export interface Page {
  title: string;
  html: string;
  buttons?: Buttons;
}

export function answerPage(title: string, markdown: string, buttons: Buttons = {}): Page {
  return { title, html: answerHtml(markdown, Object.keys(buttons)), buttons };
}

export class Panel {
  private panel: vscode.WebviewPanel | undefined;
  private page: Page | undefined;

  constructor(private readonly media: vscode.Uri) {}

  /** Shows the page, and returns a function that replaces it. That says false if the user has moved on meanwhile. */
  show(page: Page): (next: Page | undefined) => boolean {
    this.panel ??= this.open();
    this.panel.reveal(undefined, true);
    this.load(page);
    let shown: Page | undefined = page;
    return (next) => {
      if (!shown || this.page !== shown) {
        return false;
      }
      shown = next;
      next ? this.load(next) : this.dispose();
      return true;
    };
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private load(page: Page | undefined): void {
    this.page = page;
    if (this.panel && page) {
      this.panel.title = page.title;
      void this.panel.webview.postMessage({ html: page.html });
    }
  }

  private open(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "sidecar.answer",
      "Sidecar",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableFindWidget: true, localResourceRoots: [this.media] },
    );
    const { webview } = panel;
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
    webview.html = pageHtml(webview.cspSource, asset("answer.css"), asset("answer.js"));
    webview.onDidReceiveMessage((message) => this.receive(message).catch(tellFailure));
    panel.onDidDispose(() => {
      this.panel = this.page = undefined;
    });
    return panel;
  }

  private async receive({ ready, link, button }: { ready?: true; link?: string; button?: string }): Promise<void> {
    const command = button && this.page?.buttons?.[button];
    if (ready) {
      this.load(this.page);
    } else if (command) {
      await vscode.commands.executeCommand(...command);
    } else if (link) {
      await this.follow(vscode.Uri.parse(link));
    }
  }

  private async follow(uri: vscode.Uri): Promise<void> {
    if (uri.scheme === "file") {
      await jump(uri.with({ fragment: "" }), Number(/\d+/.exec(uri.fragment)?.[0] ?? 1), this.codeColumn());
    } else if (uri.scheme === "https" || uri.scheme === "http") {
      await vscode.env.openExternal(uri);
    }
  }

  /** A column in which code does not cover the answer. */
  codeColumn(): vscode.ViewColumn {
    const columns = [codeEditor()?.viewColumn, ...vscode.window.tabGroups.all.map((group) => group.viewColumn)];
    return columns.find((column) => column && column !== this.panel?.viewColumn) ?? vscode.ViewColumn.Beside;
  }
}
