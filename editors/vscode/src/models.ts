// Lends the editor's language models, such as Copilot's, to the server.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { messageOf } from "./messages";
import type { Chat, ChatAnswer, ChatFailure, ChatMessage } from "./protocol";

const JUSTIFICATION = "Sidecar's agents send it the code that they explore and review.";
const LISTING_MS = 3000;
/** These vendors list models only for their own chat sessions, and give anyone else an empty reply. */
const SILENT_VENDORS = ["copilotcli", "claude-code"];
const { User, Assistant } = vscode.LanguageModelChatMessage;

export function serveChats(client: LanguageClient): void {
  client.onRequest("subagent/chat", (chat: Chat, token: vscode.CancellationToken) =>
    answer(chat, token, (text) => client.sendNotification("subagent/didWriteChat", { chatId: chat.chatId, text })),
  );
}

/** Tells the server which models there are. Listing them asks for no consent. A slow provider is not waited for. */
export async function lendModels(client: LanguageClient): Promise<void> {
  const tell = async () => {
    const models = (await listed()).map(({ id, maxInputTokens }) => ({ id, maxInputTokens }));
    await client.sendNotification("subagent/didChangeModels", { models });
  };
  const told = tell().catch((failure) => client.warn(`Could not list the models: ${messageOf(failure)}`, null, false));
  await Promise.race([told, new Promise((resolve) => setTimeout(resolve, LISTING_MS))]);
}

/** Copilot's come first, since the server takes the first that fits an alias. */
async function listed(): Promise<vscode.LanguageModelChat[]> {
  const models = (await vscode.lm.selectChatModels()).filter(({ vendor }) => !SILENT_VENDORS.includes(vendor));
  return models.sort((a, b) => Number(b.vendor === "copilot") - Number(a.vendor === "copilot"));
}

async function answer(chat: Chat, token: vscode.CancellationToken, tell: (text: string) => unknown) {
  const reply: ChatAnswer = { text: "", calls: [] };
  try {
    const model = (await listed()).find(({ id }) => id === chat.model);
    if (!model) {
      throw vscode.LanguageModelError.NotFound(`${chat.model} is gone.`);
    }
    // The API has no system role.
    const messages = [User(chat.system), ...chat.messages.flatMap(messagesOf)];
    const tools = chat.tools.map(({ name, description, schema }) => ({ name, description, inputSchema: schema }));
    const response = await model.sendRequest(messages, { justification: JUSTIFICATION, tools }, token);
    for await (const part of response.stream) {
      // VS Code passes a cancellation on to the provider only until the reply has begun.
      if (token.isCancellationRequested) {
        break;
      }
      if (part instanceof vscode.LanguageModelToolCallPart) {
        reply.calls.push({ id: part.callId, name: part.name, arguments: part.input });
      }
      const text = part instanceof vscode.LanguageModelTextPart ? part.value : "";
      reply.text += text;
      // A part with no text, such as thinking, still shows that the model is alive.
      await tell(text);
    }
    return reply;
  } catch (failure) {
    return { ...reply, failure: { kind: kindOf(failure), message: messageOf(failure) } };
  }
}

/** Results go in a message of their own, as Copilot asks. */
function messagesOf({ role, text, calls = [], results = [] }: ChatMessage): vscode.LanguageModelChatMessage[] {
  const words = text ? [new vscode.LanguageModelTextPart(text)] : [];
  if (role === "assistant") {
    const called = calls.map((call) => new vscode.LanguageModelToolCallPart(call.id, call.name, call.arguments));
    return [Assistant([...words, ...called])];
  }
  const answered = results.map(
    (result) => new vscode.LanguageModelToolResultPart(result.id, [new vscode.LanguageModelTextPart(result.text)]),
  );
  return [answered, words].filter((parts) => parts.length).map((parts) => User(parts));
}

/** The API has three codes. Copilot tells the rest only by an error's name or its words. */
function kindOf(failure: unknown): ChatFailure {
  const code = failure instanceof vscode.LanguageModelError ? failure.code : "";
  const said = failure instanceof Error ? `${failure.name} ${failure.message}` : "";
  if (code === "NoPermissions") {
    return "consent";
  }
  if (code === "NotFound") {
    return "missing";
  }
  if (/rate.?limit|overloaded/i.test(said)) {
    return "busy";
  }
  if (/quota/i.test(said)) {
    return "quota";
  }
  // Copilot blocks an extension for a while when it has made too many requests.
  if (code === "Blocked") {
    return "busy";
  }
  return /filtered|off.topic/i.test(said) ? "refusal" : "other";
}
