// Choosing a provider of models. The choice is kept with its key in VS Code's secret storage, out of a repository's reach.

import * as vscode from "vscode";
import { tell } from "./messages";

const CHOICE = "provider";
/** Anthropic's key alone, for users who stored one before there was a choice. */
const ANTHROPIC_KEY = "apiKey";
const KEY_VARIABLE = "SIDECAR_API_KEY";

interface Choice {
  provider: string;
  key?: string;
  baseUrl?: string;
  model?: string;
}

/** `baseUrl` and `model` are examples of what the provider has to be asked for. */
interface Provider extends vscode.QuickPickItem {
  name?: string;
  key?: "required" | "optional";
  baseUrl?: string;
  model?: string;
}

const PROVIDERS: Provider[] = [
  { name: "anthropic", label: "Anthropic", description: "Claude", key: "required" },
  { name: "openai", label: "OpenAI", key: "required" },
  { name: "gemini", label: "Google Gemini", key: "required" },
  { name: "openrouter", label: "OpenRouter", key: "required" },
  {
    name: "azure",
    label: "Azure OpenAI",
    key: "required",
    baseUrl: "https://NAME.openai.azure.com",
    model: "gpt-6-luna",
  },
  { name: "editor", label: "VS Code's Models", description: "such as GitHub Copilot's, with no key" },
  { name: "ollama", label: "Ollama", key: "optional", baseUrl: "http://127.0.0.1:11434", model: "qwen3-coder" },
  {
    name: "custom",
    label: "Another Endpoint",
    description: "OpenAI-compatible, such as llama.cpp, vLLM or a gateway",
    key: "optional",
    baseUrl: "http://127.0.0.1:8080/v1",
    model: "local",
  },
  { label: "", kind: vscode.QuickPickItemKind.Separator },
  { label: "Forget My Choice and Key", description: "Sidecar's settings file and the environment decide" },
];

/** Nothing changes unless the user answers every question. The server restarts when a secret does. */
export async function chooseProvider(secrets: vscode.SecretStorage): Promise<void> {
  const placeHolder = "Where the code that agents read is sent";
  const chosen = await vscode.window.showQuickPick(PROVIDERS, { title: "Provider", placeHolder, ignoreFocusOut: true });
  if (!chosen) {
    return;
  }
  if (!chosen.name) {
    await Promise.all([secrets.delete(CHOICE), secrets.delete(ANTHROPIC_KEY)]);
    return tell("info", "Sidecar's provider and API key are removed.");
  }
  const choice: Choice = { provider: chosen.name };
  for (const [field, box] of questionsFor(chosen)) {
    const typed = await vscode.window.showInputBox({ ...box, ignoreFocusOut: true });
    if (typed === undefined) {
      return;
    }
    if (typed.trim()) {
      choice[field] = typed.trim();
    }
  }
  await secrets.store(CHOICE, JSON.stringify(choice));
  tell("info", `Sidecar now uses ${chosen.label}.${choice.key ? " The API key is saved." : ""}`);
}

/** The choice as the server takes it. A key goes in a variable that only its own provider reads. */
export async function providerEnvironment(secrets: vscode.SecretStorage): Promise<NodeJS.ProcessEnv> {
  const [stored, anthropicKey] = await Promise.all([secrets.get(CHOICE), secrets.get(ANTHROPIC_KEY)]);
  const environment: NodeJS.ProcessEnv = anthropicKey ? { ANTHROPIC_API_KEY: anthropicKey } : {};
  if (!stored) {
    return environment;
  }
  const { provider, key, baseUrl, model }: Choice = JSON.parse(stored);
  const isBuiltIn = provider === "anthropic" || provider === "editor";
  const providers = isBuiltIn ? undefined : { [provider]: { baseUrl, model, apiKeyVariable: key && KEY_VARIABLE } };
  return {
    ...environment,
    ...(key && { [provider === "anthropic" ? "ANTHROPIC_API_KEY" : KEY_VARIABLE]: key }),
    SIDECAR_SETTINGS: JSON.stringify({ provider, providers }),
  };
}

function* questionsFor({ label, key, baseUrl, model }: Provider): Generator<[keyof Choice, vscode.InputBoxOptions]> {
  if (baseUrl) {
    const validateInput = (text: string) =>
      /^https?:\/\/\S+$/.test(text.trim()) && URL.canParse(text) ? "" : "Give an address that starts with http(s)://.";
    yield ["baseUrl", { title: `${label} Address`, value: baseUrl, validateInput }];
  }
  if (model) {
    const validateInput = (text: string) => (text.trim() ? "" : "Give the name of a model, or of a deployment.");
    yield ["model", { title: `${label} Model`, placeHolder: `Its name, such as ${model}`, validateInput }];
  }
  if (key) {
    const isOptional = key === "optional";
    const prompt = `It is kept in VS Code's secret storage.${isOptional ? " Leave it empty if none is needed." : ""}`;
    const validateInput = (text: string) =>
      /^[!-~]+$/.test(text.trim()) || (isOptional && !text.trim()) ? "" : "Paste the key, with no space in it.";
    yield ["key", { title: `${label} API Key`, prompt, password: true, validateInput }];
  }
}
