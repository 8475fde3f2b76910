// Which settings start the server, and which are passed on to it.

import { homedir } from "node:os";
import * as vscode from "vscode";
import { providerEnvironment } from "./providers";

const PASSED_ON = ["review.onSave", "review.minSeverity", "review.exclude", "review.rules", "limits", "subagents"];

/** The program that the user has named, if it is another than `sidecar` on PATH. */
export function serverPath(): string | undefined {
  const path = own("serverPath");
  return path && path !== "sidecar" ? path.replace(/^~(?=[/\\])/, homedir) : undefined;
}

/** The provider, its key and the endpoint travel here, because the server distrusts settings that a repository could carry. */
export async function serverEnvironment(secrets: vscode.SecretStorage): Promise<NodeJS.ProcessEnv> {
  const endpoint = own("endpoint");
  return { ...process.env, ...(await providerEnvironment(secrets)), ...(endpoint && { ANTHROPIC_BASE_URL: endpoint }) };
}

export function needsRestart(change: vscode.ConfigurationChangeEvent): boolean {
  return change.affectsConfiguration("sidecar.serverPath") || change.affectsConfiguration("sidecar.endpoint");
}

/** What the user has set, in the shape of the settings file. A default would override that file, so none is sent. */
export function serverSection(scope?: vscode.Uri): Record<string, unknown> {
  const configuration = vscode.workspace.getConfiguration("sidecar", scope);
  const section: Record<string, object> = {};
  for (const key of PASSED_ON) {
    const set = configuration.inspect(key);
    if ((set?.workspaceFolderValue ?? set?.workspaceValue ?? set?.globalValue) !== undefined) {
      const [group, name] = key.split(".") as [string, string?];
      const value = configuration.get(key) as object;
      section[group] = name ? { ...section[group], [name]: value } : value;
    }
  }
  return section;
}

function own(key: string): string {
  return vscode.workspace.getConfiguration("sidecar").get(key, "").trim();
}
