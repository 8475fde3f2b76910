// Puts the parts together, and registers the commands.

import * as vscode from "vscode";
import { askingCommands } from "./asking";
import { ConversationView } from "./conversation";
import { Findings } from "./findings";
import { History } from "./history";
import { openPlace } from "./links";
import { inert, Trouble, tell, tellFailure } from "./messages";
import { chooseRoot, codeEditor, roots } from "./places";
import { Proposals } from "./proposals";
import type { Reference, RunParams, Task } from "./protocol";
import { chooseProvider } from "./providers";
import { reviewingCommands } from "./reviewing";
import { Runs } from "./runs";
import { searchCode } from "./search";
import { Server } from "./server";
import { needsRestart, serverPath } from "./settings";
import { Setup } from "./setup";
import { address, Tasks } from "./tasks";
import { undo } from "./undo";
import { openWalkthrough } from "./walkthrough";
import { activity, isActive } from "./wording";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { secrets, subscriptions, globalState } = context;
  const log = vscode.window.createOutputChannel("Sidecar", { log: true });
  const setup = new Setup(context, log);
  const server = new Server(secrets, log, setup);
  const view = new ConversationView(context, server);
  const history = new History(server, view);
  const runs = new Runs(server, view, globalState);
  const findings = new Findings(server);
  const tasks = new Tasks(server);
  const proposals = new Proposals(server);
  running = server;

  const { send, ...asking } = askingCommands({ server, view, history, runs, tasks });
  const served = {
    ...asking,
    ...reviewingCommands(runs),
    ...findings.commands(),
    search: () => search(server),
    open: (place: Reference, root: string) => openPlace(server, place, root),
    conversations: () => history.pick(),
    cancel: (task?: Task) => cancel(server, tasks, task),
    tryAgain: (params: RunParams) => runs.tryAgain(params),
    showAnswer: (task: Task) => history.showTask(task),
    showEdits: (task?: Task) => proposals.show(task ?? lastProposal(tasks)),
    // The button on the preview passes the preview's URI.
    applyEdits: (given?: Task | vscode.Uri) =>
      proposals.apply(given && "taskId" in given ? given : (proposals.previewed() ?? lastProposal(tasks))),
    refreshTasks: () => tasks.refresh(),
    clear: () => Promise.all(roots().map((root) => server.request("clear", { root }))),
    restore: () => restore(server),
    usage: () => vscode.commands.executeCommand("sidecar.usage"),
  };
  const local = {
    send,
    undo,
    newConversation: () => history.startAfresh(),
    walkthrough: () => openWalkthrough(context.extension.id),
    setKey: () => chooseProvider(secrets),
    setUp: () => setUp(setup, server),
    restart: () => server.restart(),
    showLog: () => log.show(),
  };

  // Nobody should type a question only to learn that there is no server.
  subscriptions.push(...register(served, () => server.client()), ...register(local));

  const start = () => {
    if (vscode.workspace.isTrusted && roots().length) {
      server.restart().catch(tellFailure);
    }
  };
  subscriptions.push(
    log,
    view,
    findings,
    tasks,
    proposals,
    vscode.window.registerTreeDataProvider("sidecar.tasks", tasks),
    vscode.workspace.onDidGrantWorkspaceTrust(start),
    vscode.workspace.onDidChangeConfiguration((change) => needsRestart(change) && start()),
    secrets.onDidChange(start),
    vscode.lm.onDidChangeChatModels(() => server.lend()),
    server.onStart(() => tasks.refresh().catch((failure) => log.warn(String(failure)))),
  );
  start();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** The client library takes the ids `sidecar.NAME` for the server's own commands, so ours have another prefix. */
function register(commands: Record<string, (...args: never[]) => unknown>, first?: () => Promise<unknown>) {
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`sidecar.editor.${name}`, async (...args: never[]) => {
      try {
        await first?.();
        await command(...args);
      } catch (failure) {
        tellFailure(failure);
      }
    }),
  );
}

async function setUp(setup: Setup, server: Server): Promise<void> {
  if (serverPath()) {
    throw new Trouble("The setting sidecar.serverPath names a server. Reset it to use the extension's own.", {
      "Open Settings": ["workbench.action.openSettings", "sidecar.serverPath"],
    });
  }
  if (await setup.install()) {
    await server.restart();
    tell("info", "Sidecar is ready.", {
      Explore: ["sidecar.editor.explore"],
      "Review Changes": ["sidecar.editor.reviewChanges"],
    });
  }
}

async function search(server: Server): Promise<void> {
  const editor = codeEditor();
  const root = await chooseRoot();
  if (root) {
    const selected = editor?.selection.isSingleLine ? editor.document.getText(editor.selection) : "";
    searchCode(server, root, selected);
  }
}

async function cancel(server: Server, tasks: Tasks, given?: Task): Promise<void> {
  if (!given) {
    await tasks.refresh();
  }
  let chosen = given ? [given] : tasks.top().filter(isActive);
  if (chosen.length === 0) {
    tell("info", "Sidecar has nothing running.");
  } else if (chosen.length > 1) {
    const each = chosen.map((task) => ({
      label: inert(task.label),
      description: inert(activity(task)),
      tasks: [task],
    }));
    const items = [{ label: "All tasks", tasks: chosen }, ...each];
    chosen = (await vscode.window.showQuickPick(items, { title: "Cancel" }))?.tasks ?? [];
  }
  await Promise.all(chosen.map((task) => server.request("cancel", address(task))));
  await tasks.refresh();
}

function lastProposal(tasks: Tasks): Task {
  const task = tasks.top().find((each) => each.report?.edits?.length);
  if (!task) {
    throw new Trouble("No edits have been proposed. The general agent makes them.", {
      "Run Agent": ["sidecar.editor.run"],
    });
  }
  return task;
}

async function restore(server: Server): Promise<void> {
  const root = await chooseRoot();
  if (!root) {
    return;
  }
  const { dismissals } = await server.request("dismissals", { root });
  if (!dismissals.length) {
    return tell("info", "No findings have been dismissed.");
  }
  const items = dismissals.map(({ id, title, path, quote }) => ({
    id,
    label: inert(title),
    description: inert(path),
    detail: inert(quote),
  }));
  const chosen = await vscode.window.showQuickPick(items, { title: "Restore Dismissed Finding" });
  if (chosen) {
    await server.request("restore", { root, findingId: chosen.id });
  }
}
