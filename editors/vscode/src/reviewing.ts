// The commands that review: each gathers what the user means, and hands it to Runs.

import * as vscode from "vscode";
import { Trouble } from "./messages";
import { chooseRoot, isInWorkspace, openFile, selected } from "./places";
import type { RunParams } from "./protocol";
import type { Runs } from "./runs";

export function reviewingCommands(runs: Runs) {
  async function review(scope: RunParams["scope"], uris: vscode.Uri[], more: Partial<RunParams> = {}): Promise<void> {
    const root = await chooseRoot(uris[0]);
    if (root) {
      const paths = uris.map(String).filter((uri) => scope === "files" || uri !== root);
      await runs.review({ root, scope, ...(paths.length && { uris: paths }), ...more });
    }
  }

  async function reviewBranch(title: string, uncommitted: boolean): Promise<void> {
    const placeHolder = "The branch to compare with. Leave it empty for the default branch.";
    const ref = await vscode.window.showInputBox({ title, placeHolder });
    if (ref !== undefined) {
      await review("branch", [], { ref: ref.trim() || undefined, uncommitted });
    }
  }

  return {
    reviewFile: () => review("files", [openFile().document.uri]),
    reviewChanges: () => review("changes", []),
    reviewAndRun: () => review("changes", [], { run: true }),
    reviewStaged: () => review("staged", []),

    // For the menus that other extensions share, where a title has to name Sidecar.
    reviewTheseFiles: (clicked: vscode.Uri, all?: vscode.Uri[]) => review("files", all?.length ? all : [clicked]),
    reviewTheseChanges: (...targets: Target[]) => review("changes", changed(targets)),
    reviewTheseStaged: (...targets: Target[]) => review("staged", changed(targets)),

    reviewSelection() {
      const { uri, range } = selected();
      return review("files", [uri], { range });
    },

    reviewBranch: () => reviewBranch("Review Branch", false),
    reviewBranchUncommitted: () => reviewBranch("Review All Unmerged Work", true),

    async reviewPullRequest() {
      const typed = await vscode.window.showInputBox({
        title: "Review Pull Request",
        placeHolder: "Its number or its URL, on GitHub or GitLab. Nothing is posted.",
        ignoreFocusOut: true,
      });
      if (typed?.trim()) {
        await review("branch", [], { pullRequest: typed.trim() });
      }
    },
  };
}

/** What a menu of the source control view points at: files, a group of them, or a repository. */
type Target = { resourceUri?: vscode.Uri; rootUri?: vscode.Uri; resourceStates?: Target[] } | undefined;

function changed(targets: Target[]): vscode.Uri[] {
  const repository = targets[0]?.rootUri;
  if (repository) {
    return [repository].filter(isInWorkspace);
  }
  const files = targets
    .flatMap((target) => target?.resourceStates ?? [target])
    .flatMap((target) => target?.resourceUri ?? [])
    .filter(isInWorkspace);
  // A row that Git refreshed while its menu was open comes as undefined. No paths would mean every change.
  if (!files.length) {
    throw new Trouble("Choose a changed file of this workspace, and try again.");
  }
  return files;
}
