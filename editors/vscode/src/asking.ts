// The commands that ask a question: each gathers what the user means, and makes it a turn of a conversation.

import * as vscode from "vscode";
import type { ConversationView } from "./conversation";
import type { History } from "./history";
import { inert, messageOf, Trouble } from "./messages";
import { chooseRoot, codeEditor, inView, selected } from "./places";
import type { Finding, Task } from "./protocol";
import type { Question, Runs } from "./runs";
import type { Server } from "./server";
import type { Tasks } from "./tasks";
import { Thread } from "./thread";
import { isAnswered, titleOf } from "./wording";

const EXAMPLES: Record<string, string> = {
  explore: "A question about the code, such as: who calls this?",
  plan: "A change to plan, such as: add rate limits to the API",
  research: "A question for the web. None of your code is sent with it.",
  ask: "A larger task, which is shared out among agents",
};
const GRAPH_QUESTIONS = ["references", "callers", "callees", "implementations", "impact"];
const GRAPH_PLACES = 1000;

interface Parts {
  server: Server;
  view: ConversationView;
  history: History;
  runs: Runs;
  tasks: Tasks;
}

export function askingCommands({ server, view, history, runs, tasks }: Parts) {
  /** What is in view gives "this" its meaning. */
  function put(thread: Thread, question: Question): Promise<void> {
    const { label, ...place } = inView(thread.root) ?? {};
    const isOfFinding = thread.continuation.findingId !== undefined;
    return isOfFinding ? runs.ask(thread, question) : runs.ask(thread, { ...place, ...question }, label);
  }

  /** Nobody should type a request only to learn that it needs a model. */
  async function typed(agent: string, root: string, title: string, placeHolder?: string): Promise<string | undefined> {
    if (agent !== "explore" && !(await server.modelOf(agent, root))) {
      const words = `${titleOf(agent)} needs a model. Explore, Search and the structural checks work without one.`;
      throw new Trouble(words, { "Choose a Provider": ["sidecar.editor.setKey"] }, "info");
    }
    placeHolder ??= "What would you like to know, or have done?";
    return (await vscode.window.showInputBox({ title, placeHolder, ignoreFocusOut: true }))?.trim();
  }

  async function ask(agent: string, given: { title?: string; root?: string; task?: unknown } = {}): Promise<void> {
    const root = given.root ?? (await chooseRoot());
    if (!root) {
      return;
    }
    // A menu passes its file as the argument, and a link or a key binding may pass the question.
    const title = given.title ?? titleOf(agent);
    const task = typeof given.task === "string" ? given.task : await typed(agent, root, title, EXAMPLES[agent]);
    if (task) {
      await put(new Thread(root), { agent, task });
    }
  }

  async function askGraph(question: string): Promise<void> {
    const editor = codeEditor();
    if (!editor?.document.getWordRangeAtPosition(editor.selection.active)) {
      throw new Trouble("Put the cursor on the name of a function, a class or a variable, and try again.", {}, "info");
    }
    const { uri } = editor.document;
    const { line, character } = editor.selection.active;
    const root = (await chooseRoot(uri)) ?? "";
    const asked = { root, question, uri: uri.toString(), position: { line, character }, limit: GRAPH_PLACES };
    const progress = { location: vscode.ProgressLocation.Window, title: `Sidecar: finding ${question}` };
    const graph = await vscode.window.withProgress(progress, () => server.request("graph", asked));
    const name = graph.symbols[0]?.name;
    const thread = new Thread(root);
    thread.add({ question: `${titleOf(question)}${name ? ` of ${name}` : ""}`, graph });
    await view.show(thread);
  }

  async function findingOf({ findingId, root }: { findingId: string; root?: string }) {
    const { findings } = await server.request("findings", { root });
    const finding = findings.find(({ id }) => id.startsWith(findingId));
    if (!finding) {
      throw new Trouble("That finding was dismissed, or its code has changed.");
    }
    return finding;
  }

  return {
    explore: (task?: unknown) => ask("explore", { task }),
    exploreSelection: () => selected() && ask("explore", { title: "Explore Selection" }),
    plan: () => ask("plan"),
    research: () => ask("research"),
    ask: () => ask("ask"),
    ...Object.fromEntries(GRAPH_QUESTIONS.map((question) => [question, () => askGraph(question)])),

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
        await ask(chosen.label, { root });
      }
    },

    /** From the palette it continues the answer on screen, or else the latest. */
    async followUp(given?: Task) {
      const earlier = given ?? (view.thread?.latestAnswer ? undefined : tasks.top().find(isAnswered));
      const thread = earlier ? await history.showTask(earlier) : view.thread;
      if (!thread?.latestAnswer) {
        throw new Trouble("There is no answer to follow up yet.", { Explore: ["sidecar.editor.explore"] });
      }
      // Following up an answer that has later ones opens a conversation that branches off there.
      const end = earlier ? thread.turns.findIndex(({ task }) => task?.taskId === earlier.taskId) + 1 : undefined;
      const continued = end ? new Thread(thread.root, thread.turns.slice(0, end)) : thread;
      const task = await typed(continued.agent, thread.root, "Follow Up");
      if (task) {
        await put(continued, { agent: continued.agent, task, ...(earlier && { followUp: earlier.taskId }) });
      }
    },

    /** The message in the view's box. Whatever keeps it from being sent, it goes back there. */
    async send(text: string) {
      try {
        await server.client();
        const root = view.thread?.turns.length ? view.thread.root : await chooseRoot();
        if (!root) {
          return view.refuse(text, "Choose the folder that the question is about.");
        }
        const thread = view.thread?.turns.length ? view.thread : new Thread(root);
        await put(thread, { agent: thread.agent, task: text.trim(), slash: true });
      } catch (failure) {
        view.refuse(text, messageOf(failure));
      }
    },

    async discuss(finding: Finding & { root: string }) {
      await history.showFinding(finding);
      await view.focusBox();
    },

    /** With no argument, it explains the finding that the view shows. */
    async explain(named?: { findingId: string; root?: string; task?: string }) {
      const thread = named ? await history.showFinding(await findingOf(named)) : view.thread;
      await (thread && put(thread, { agent: "explore", task: named?.task ?? "" }));
    },

    showProof: async (named: { findingId: string; root?: string }) => history.showFinding(await findingOf(named)),
  };
}
