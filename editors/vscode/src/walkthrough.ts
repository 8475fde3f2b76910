// Opening the walkthrough, beside the code that its steps are about.

import { setTimeout } from "node:timers/promises";
import * as vscode from "vscode";
import { codeEditor } from "./places";

const TRIES = 50;
const PAUSE_MS = 200;

/**
 * VS Code loads walkthroughs when it first needs one, and until it has, it opens its own in place of ours.
 * Marking a step starts the loading, and fails until that has ended. This step is hidden once the server runs.
 */
export async function openWalkthrough(extensionId: string): Promise<void> {
  const walkthrough = `${extensionId}#start`;
  for (let tried = 0; tried < TRIES; tried++) {
    try {
      await vscode.commands.executeCommand("welcome.markStepIncomplete", `${walkthrough}#server`);
      break;
    } catch {
      await setTimeout(PAUSE_MS);
    }
  }
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", walkthrough, codeEditor() !== undefined);
}
