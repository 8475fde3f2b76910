// Notifications, with buttons that run commands.

import * as vscode from "vscode";

export type Level = "info" | "warning" | "error";

export type Command = [command: string, ...args: unknown[]];

/** Button titles, each with its command. */
export type Buttons = Record<string, Command>;

/** A failure that the user can do something about. */
export class Trouble extends Error {
  constructor(
    message: string,
    readonly buttons: Buttons = {},
    readonly level: Level = "error",
  ) {
    super(message);
  }
}

/** Shows a message without waiting for the user. */
export function tell(level: Level, text: string, buttons: Buttons = {}): void {
  const { showInformationMessage: info, showWarningMessage: warning, showErrorMessage: error } = vscode.window;
  void { info, warning, error }[level](inert(text), ...Object.keys(buttons)).then((title) => {
    const chosen = title && buttons[title];
    return chosen ? vscode.commands.executeCommand(...chosen) : undefined;
  });
}

export function tellFailure(failure: unknown): void {
  if (failure instanceof Trouble) {
    tell(failure.level, failure.message, failure.buttons);
  } else {
    tell("error", `Sidecar: ${messageOf(failure)}`);
  }
}

export function messageOf(failure: unknown): string {
  return failure instanceof Error ? failure.message : String(failure);
}

/** For words of a model or a repository: VS Code makes `[words](command:...)` a live link, and `$(name)` an icon. */
export function inert(text: string): string {
  return text.replace(/(?<=[\]$])\(/g, "\u200b(");
}
