// The commands that run an agent: each gathers what the user means, and hands it to Runs.

import * as vscode from "vscode";
import { inert, Trouble } from "./messages";
import { chooseRoot, codeEditor, isInWorkspace, selectionOf } from "./places";
import type { RunParams, Task } from "./protocol";
import type { Runs } from "./runs";
import type { Server } from "./server";
import { address, isActive, type Tasks, titleOf } from "./tasks";

const EXAMPLES: Record<string, string> = {
  explore: "A question about the code, such as: where are passwords checked?",
  plan: "A change to plan, such as: add rate limits to the API",
  research: "A question for the web. None of your code is sent with it.",
  ask: "A larger task, which is shared out among agents",
};

export function askingCommands(server: Server, runs: Runs, tasks: Tasks) {
  async function ask(agent: string, title = titleOf(agent), more: Partial<RunParams> = {}): Promise<void> {
    const editor = codeEditor();
    const root = more.root ?? (await chooseRoot());
    if (!root) {
      return;
    }
    const placeHolder =
      (!more.followUp && !more.range && EXAMPLES[agent]) || "What would you like to know, or have done?";
    const task = (await vscode.window.showInputBox({ title, placeHolder, ignoreFocusOut: true }))?.trim();
    const uri = editor?.document.uri;
    const looking = uri && vscode.workspace.getWorkspaceFolder(uri)?.uri.toString() === root && { uri: uri.toString() };
    if (task) {
      await runs.ask({ agent, task, root, ...looking, ...more });
    }
  }

  return {
    explore: () => ask("explore"),
    exploreSelection: () => ask("explore", "Explore Selection", { range: selected().range }),
    plan: () => ask("plan"),
    research: () => ask("research"),
    ask: () => ask("ask"),

    async run() {
      const root = await chooseRoot();
      if (!root) {
        return;
      }
      const { agents } = await server.request("agents", { root });
      const items = agents
        .filter(({ output }) => output !== "verdict")
        .map(({ name, model, description }) => ({ label: name, description: model, detail: inert(description) }));
      const chosen = await vscode.window.showQuickPick(items, { title: "Run Agent", matchOnDetail: true });
      if (chosen?.label === "review") {
        await runs.review({ root, scope: "changes" });
      } else if (chosen) {
        await ask(chosen.label, titleOf(chosen.label), { root });
      }
    },

    async followUp(given?: Pick<Task, "taskId" | "root" | "agent">) {
      const task = given ?? tasks.top().find((each) => each.state !== "cancelled" && !isActive(each));
      if (!task) {
        throw new Trouble("There is no answer to follow up yet.", { Explore: ["sidecar.editor.explore"] });
      }
      // A question about a review wants an answer, not another review.
      const agent = task.agent === "review" ? "explore" : task.agent;
      await ask(agent, "Follow Up", { root: address(task).root, followUp: task.taskId });
    },
  };
}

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
    reviewBranchUncommitted: () => reviewBranch("Review Branch with Uncommitted Changes", true),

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

function openFile(): vscode.TextEditor {
  const editor = codeEditor();
  if (!editor) {
    const isUntitled = vscode.window.activeTextEditor?.document.isUntitled;
    throw new Trouble(isUntitled ? "Save this text in the workspace first." : "Open a file of this workspace first.");
  }
  return editor;
}

function selected() {
  const editor = openFile();
  const range = selectionOf(editor);
  if (!range) {
    throw new Trouble("Select some code first.");
  }
  return { uri: editor.document.uri, range };
}
