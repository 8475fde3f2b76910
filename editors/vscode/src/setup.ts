// The extension's own server: the wheel that it ships, in a Python environment of its own.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { prefixOf, serversFolder } from "./folders";
import { inert, messageOf, Trouble } from "./messages";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const SCRIPTS = process.platform === "win32" ? "Scripts" : "bin";
/** Written last, so that a set-up that was cut short is never taken for a server. */
const READY = "ready";

export class Setup {
  private readonly shipped: string;
  private readonly servers: string;
  private installing: Thenable<boolean> | undefined;

  constructor(
    { extensionPath, globalStorageUri }: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.shipped = join(extensionPath, "dist");
    this.servers = serversFolder(globalStorageUri.fsPath, process);
  }

  /** The wheel in this extension. A build for development has none. */
  async wheel(): Promise<string | undefined> {
    return (await contents(this.shipped)).find((file) => file.endsWith(".whl"));
  }

  /** The program that was set up from that very wheel. */
  async program(): Promise<string | undefined> {
    const wheel = await this.wheel();
    const ours = wheel && prefixOf(await readFile(wheel));
    const made = (await contents(this.servers)).filter((folder) => ours && basename(folder).startsWith(ours));
    const folder = made.find((each) => existsSync(join(each, READY)));
    return folder && join(folder, SCRIPTS, "sidecar");
  }

  /** False if the user cancels. A call during a set-up joins it. */
  install(): Thenable<boolean> {
    this.installing ??= vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Setting up Sidecar's server", cancellable: true },
      async (progress, token) => {
        const stop = new AbortController();
        token.onCancellationRequested(() => stop.abort());
        try {
          await this.make(stop.signal, (line) => progress.report({ message: inert(line) }));
          return true;
        } catch (failure) {
          if (stop.signal.aborted) {
            return false;
          }
          throw failure instanceof Trouble ? failure : troubleOf(failure);
        } finally {
          this.installing = undefined;
        }
      },
    );
    return this.installing;
  }

  private async make(signal: AbortSignal, report: (line: string) => void): Promise<void> {
    const wheel = await this.wheel();
    if (!wheel) {
      throw new Trouble("This build of the extension holds no server. Install one that scripts/release.py made.");
    }
    const python = await findPython(signal);
    await mkdir(this.servers, { recursive: true });
    // A folder of its own, since another window may be setting up too.
    const ours = prefixOf(await readFile(wheel));
    const folder = await mkdtemp(join(this.servers, ours));
    const hear = (output: string) => {
      this.log.info(output.trimEnd());
      const step = /^(?:Collecting [\w.-]+|Installing)/m.exec(output);
      if (step) {
        report(`${step[0]}…`);
      }
    };
    try {
      // It is left to end, since the processes that it starts would outlive it and go on writing.
      await run(python, ["-m", "venv", folder], undefined, hear);
      const install = ["-m", "pip", "install", "--no-input", "--prefer-binary", "--disable-pip-version-check"];
      await run(join(folder, SCRIPTS, "python"), [...install, `${wheel}[mcp]`], signal, hear);
      await writeFile(join(folder, READY), "");
    } catch (failure) {
      await remove(folder);
      throw failure;
    }
    this.log.info(`The server is ${join(folder, SCRIPTS, "sidecar")}`);
    const outdated = (other: string) => !basename(other).startsWith(ours) || existsSync(join(other, READY));
    await Promise.all((await contents(this.servers)).filter((it) => it !== folder && outdated(it)).map(remove));
  }
}

async function findPython(signal: AbortSignal): Promise<string> {
  for (const name of PYTHONS) {
    try {
      await run(name, ["-c", "import sys; sys.exit(sys.version_info < (3, 11))"], signal);
      return name;
    } catch {
      signal.throwIfAborted();
    }
  }
  throw new Trouble("Sidecar's server needs Python 3.11 or later, and none is on PATH. Install it, then try again.", {
    "Try Again": ["sidecar.editor.setUp"],
  });
}

/** In the home folder and isolated, so that no file of a repository is run or imported. */
async function run(python: string, args: string[], signal?: AbortSignal, hear?: (output: string) => void) {
  const running = promisify(execFile)(python, ["-I", "-u", ...args], { cwd: homedir(), signal, maxBuffer: 2 ** 26 });
  running.child.stdout?.on("data", (output) => hear?.(output));
  running.child.stderr?.on("data", (output) => hear?.(output));
  await running;
}

/** pip gives its reason in its last error. venv gives it in its first paragraph, on standard output. */
function troubleOf(failure: unknown): Trouble {
  const { stdout = "", stderr = "" } = failure as { stdout?: string; stderr?: string };
  const reason = [...stderr.matchAll(/^error: (.*)/gim)].at(-1)?.[1] ?? (stdout.split("\n\n", 2).join(" ") || stderr);
  return new Trouble(`Sidecar's server could not be set up: ${(reason || messageOf(failure)).slice(0, 400)}`, {
    "Try Again": ["sidecar.editor.setUp"],
    "Show Log": ["sidecar.editor.showLog"],
  });
}

async function contents(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.map((name) => join(folder, name));
}

/** What cannot be removed now, as a running program on Windows, goes with the next set-up. */
async function remove(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
}
