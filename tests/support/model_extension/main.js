// Stands in for Copilot. It has a model once the user has signed in, and the task's last word says how that behaves.

const vscode = require("vscode");

const MODEL = { id: "gpt-mini", name: "Mini", family: "gpt", version: "1", maxInputTokens: 64000, maxOutputTokens: 4000 };

exports.activate = () => {
  const changes = new vscode.EventEmitter();
  let signedIn = false;
  vscode.commands.registerCommand("scripted.toggle", () => {
    signedIn = !signedIn;
    changes.fire();
    vscode.window.showInformationMessage(signedIn ? "Signed in." : "Signed out.");
  });
  // Copilot also lists its models under two vendors that answer nothing.
  for (const vendor of ["copilotcli", "claude-code", "scripted"]) {
    vscode.lm.registerLanguageModelChatProvider(vendor, {
      onDidChangeLanguageModelChatInformation: changes.event,
      provideLanguageModelChatInformation: () => (signedIn ? [{ ...MODEL, capabilities: { toolCalling: true } }] : []),
      provideTokenCount: async () => 1,
      provideLanguageModelChatResponse: vendor === "scripted" ? respond : async () => {},
    });
  }
};

let wasBlocked = false;

async function respond(_model, messages, { tools }, progress) {
  const word = /\w+$/.exec(messages[1].content[0].value.trim())[0];
  const [result] = messages.at(-1).content;
  const call = (name, input) => progress.report(new vscode.LanguageModelToolCallPart(`call-${name}`, name, input));
  if (word === "consent") {
    throw vscode.LanguageModelError.NoPermissions();
  } else if (word === "quota") {
    throw Object.assign(new vscode.LanguageModelError("Your allowance renews in May."), { name: "ChatQuotaExceeded" });
  } else if (word === "blocked" && !wasBlocked) {
    wasBlocked = true;
    throw vscode.LanguageModelError.Blocked("Too many requests for now.");
  } else if (word === "slowly") {
    progress.report(new vscode.LanguageModelTextPart("Let me think."));
    await new Promise(() => {});
  } else if (result.callId === "call-file_read") {
    const [, line, quote] = /(\d+)\W+(return Math.*)/.exec(result.content[0].value);
    const place = { path: "coupons.ts", start_line: Number(line), end_line: Number(line), quote };
    call("submit_report", { summary: "The lent model has read it.", references: [place] });
  } else if (tools.some(({ name, inputSchema }) => name === "file_read" && inputSchema.properties.path)) {
    call("file_read", { path: "coupons.ts" });
  }
}
