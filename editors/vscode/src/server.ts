// The connection to `sidecar lsp`, which starts when it is first needed and again after it has gone.

import { homedir } from "node:os";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { type Buttons, inert, messageOf, Trouble, tell } from "./messages";
import { lendModels, serveChats } from "./models";
import type { Requests, Task } from "./protocol";
import { serverEnvironment, serverPath, serverSection } from "./settings";
import type { Setup } from "./setup";
import { offeringUndo } from "./undo";

/** The server would answer these with a page. Here they are shown in the Conversation view. */
const IN_THE_VIEW = ["sidecar.explain", "sidecar.showProof"];

export class Server {
  private readonly taskUpdates = new vscode.EventEmitter<Task>();
  private readonly diagnostics = new vscode.EventEmitter<void>();
  private readonly starts = new vscode.EventEmitter<void>();
  private readonly stops = new vscode.EventEmitter<void>();
  private current: Promise<lsp.LanguageClient> | undefined;
  private stopping: Promise<unknown> = Promise.resolve();

  readonly onTask = this.taskUpdates.event;
  readonly onDiagnostics = this.diagnostics.event;
  readonly onStart = this.starts.event;
  readonly onStop = this.stops.event;

  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly log: vscode.LogOutputChannel,
    private readonly setup: Setup,
  ) {}

  get isStarted(): boolean {
    return this.current !== undefined;
  }

  /** The running client. Rejects with a Trouble that says why there can be none. */
  client(): Promise<lsp.LanguageClient> {
    if (!this.current) {
      const starting = this.start();
      this.current = starting;
      starting.then(
        () => this.starts.fire(),
        () => this.current === starting && this.forget(),
      );
    }
    return this.current;
  }

  async request<M extends keyof Requests>(
    method: M,
    params: Requests[M][0],
    token?: vscode.CancellationToken,
  ): Promise<Requests[M][1]> {
    const client = await this.client();
    const name = `subagent/${method}`;
    return token ? client.sendRequest(name, params, token) : client.sendRequest(name, params);
  }

  /** The model that an agent would run on, or null for a user who has no provider. */
  async modelOf(agent: string, root: string): Promise<string | null> {
    await this.lend();
    return (await this.request("model", { agent, root })).model;
  }

  /** Tells a running server that the editor's models have changed. */
  async lend(): Promise<void> {
    await this.current?.then(lendModels, () => "Whoever started it has told of the failure.");
  }

  async restart(): Promise<void> {
    void this.stop();
    await this.client();
  }

  async stop(): Promise<void> {
    const current = this.current;
    if (current) {
      this.forget();
      this.stopping = current.then((client) => client.dispose()).catch((failure) => this.log.warn(messageOf(failure)));
    }
    await this.stopping;
  }

  private forget(): void {
    this.current = undefined;
    this.stops.fire();
  }

  private async start(): Promise<lsp.LanguageClient> {
    // Two clients at once would both register the server's commands.
    await this.stopping;
    if (!vscode.workspace.isTrusted) {
      throw new Trouble("Sidecar is off in Restricted Mode. Trust this folder to use it.", {
        "Manage Workspace Trust": ["workbench.trust.manage"],
      });
    }
    if (!vscode.workspace.workspaceFolders?.length) {
      throw new Trouble("Sidecar works on a folder. Open one first.", {
        "Open Folder": ["workbench.action.files.openFolder"],
      });
    }
    const command = serverPath() ?? (await this.setup.program()) ?? "sidecar";
    // Windows looks for a program in the working folder first, so that must not be the repository.
    const options = { cwd: homedir(), env: await serverEnvironment(this.secrets) };
    const client: lsp.LanguageClient = new QuietClient(
      "sidecar",
      "Sidecar",
      { command, args: ["lsp"], options },
      this.options(() => client.isRunning()),
    );
    client.onNotification("subagent/didUpdateTask", (task: Task) => this.taskUpdates.fire(task));
    client.onNotification(lsp.ShowMessageNotification.type, ({ type, message }) =>
      tell(type === lsp.MessageType.Error ? "error" : type === lsp.MessageType.Warning ? "warning" : "info", message),
    );
    serveChats(client);
    try {
      await client.start();
    } catch (failure) {
      throw startTrouble(command, messageOf(failure), !serverPath() && Boolean(await this.setup.wheel()));
    }
    await lendModels(client);
    return client;
  }

  private options(wasRunning: () => boolean): lsp.LanguageClientOptions {
    return {
      documentSelector: [{ scheme: "file" }],
      outputChannel: this.log,
      initializationOptions: { announceTasks: false },
      initializationFailedHandler: () => false,
      synchronize: { configurationSection: "sidecar" },
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue }),
        closed: () => {
          if (wasRunning()) {
            this.forget();
            tell("error", "Sidecar's server stopped unexpectedly.", {
              Restart: ["sidecar.editor.restart"],
              "Show Log": ["sidecar.editor.showLog"],
            });
          }
          return { action: lsp.CloseAction.DoNotRestart };
        },
      },
      middleware: {
        // The library passes on the object that it gave, whatever `next` is given.
        handleWorkDoneProgress: (token, progress, next) => {
          progress.message &&= inert(progress.message);
          next(token, progress);
        },
        handleDiagnostics: (uri, diagnostics, next) => {
          next(uri, diagnostics);
          this.diagnostics.fire();
        },
        executeCommand: (command, args, next) =>
          IN_THE_VIEW.includes(command) && args[0]?.findingId
            ? vscode.commands.executeCommand(command.replace(".", ".editor."), args[0])
            : next(command, args),
        workspace: {
          handleApplyEdit: (params, next) =>
            offeringUndo(params.edit, async () => {
              const result = await next(params, new vscode.CancellationTokenSource().token);
              if (result instanceof lsp.ResponseError) {
                throw result;
              }
              return result;
            }),
          configuration: ({ items }) =>
            items.map(({ section, scopeUri }) =>
              section === "sidecar" ? serverSection(scopeUri ? vscode.Uri.parse(scopeUri) : undefined) : null,
            ),
          didChangeConfiguration: async () => {
            const client = await this.current;
            const settings = { sidecar: serverSection() };
            await client?.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings });
          },
        },
        window: {
          // The server's own pages, such as the table of usage.
          showDocument: async ({ uri }) => {
            const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
            const editor = uri.endsWith(".md") ? "vscode.markdown.preview.editor" : "default";
            await vscode.commands.executeCommand("vscode.openWith", vscode.Uri.parse(uri), editor, beside);
            return { success: true };
          },
        },
      },
    };
  }
}

/** Keeps the library's errors to the log: it would show up to three for a failure that we explain in one. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

function startTrouble(command: string, reason: string, canSetUp: boolean): Trouble {
  const ways: Buttons = {
    ...(canSetUp && { "Set Up": ["sidecar.editor.setUp"] }),
    "Set the Path": ["workbench.action.openSettings", "sidecar.serverPath"],
  };
  if (!reason.includes("ENOENT")) {
    return new Trouble(`Sidecar's server "${command}" did not start. Check that it is the sidecar program.`, {
      ...ways,
      "Show Log": ["sidecar.editor.showLog"],
    });
  }
  if (canSetUp) {
    const offer = "This takes Python 3.11 or later, and downloads the server's dependencies with pip.";
    return new Trouble(`Sidecar needs its server, and can set one up in its own folder. ${offer}`, ways, "info");
  }
  return new Trouble(`Sidecar's server "${command}" was not found. Install it, or set the path to the program.`, {
    ...ways,
    "Try Again": ["sidecar.editor.restart"],
  });
}
