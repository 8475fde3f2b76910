// The page of the Conversation view. Its policy lets it load the extension's own files, and nothing else.

import { randomUUID } from "node:crypto";
import { html, icon } from "./html";

/** `source` is where the extension's files are served from, and `asset` gives the address of one. */
export function pageHtml(source: string, asset: (path: string) => string): string {
  const nonce = randomUUID();
  const allowed = [`style-src ${source}`, `font-src ${source}`, `script-src 'nonce-${nonce}'`];
  const policy = ["default-src 'none'", "base-uri 'none'", "form-action 'none'", ...allowed].join("; ");
  return html`<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" href="${asset("dist/conversation.css")}">
</head>
<body>
  <main tabindex="-1"></main>
  <div id="composer">
    <p id="refusal" role="alert" hidden></p>
    <ul id="commands" role="listbox" aria-label="Commands" hidden></ul>
    <div id="box">
      <textarea rows="1" aria-label="Message" aria-controls="commands"></textarea>
      <div id="bar">
        <span id="context" title="What “this” means"></span>
        <button type="button" id="model" title="Set the provider and its API key"></button>
        <button type="button" id="send" aria-label="Send" title="Send (Enter)">${icon("send")}</button>
        <button type="button" id="stop" aria-label="Stop" title="Stop" hidden>${icon("debug-stop")}</button>
      </div>
    </div>
  </div>
  <script nonce="${nonce}" src="${asset("media/conversation.js")}"></script>
</body>
</html>`.source;
}
