// The HTML of the answer panel. Whatever a model wrote, it holds no raw HTML, no image and no command link.

import MarkdownIt from "markdown-it";
import type { Reference } from "./protocol";

const markdown = new MarkdownIt({ html: false }).disable("image");
// A relative link has no scheme, and so no colon before its first slash.
markdown.validateLink = (url) => /^(file:|https?:|[^:/]*(\/|$))/i.test(url);
const escaped = markdown.utils.escapeHtml;

export function answerHtml(text: string, buttons: string[]): string {
  const row = buttons.map((title) => `<button>${escaped(title)}</button>`).join("");
  return `${markdown.render(text)}<footer>${row}</footer>`;
}

/** What is shown while the agent works. */
export function waitingHtml(agent: string, question: string, hits: Reference[]): string {
  const head = `<h1>${escaped(question)}</h1><p class="working">The ${escaped(agent)} agent is working…</p>`;
  return hits.length ? `${head}<h2>From the index</h2><ul>${hits.map(hitHtml).join("")}</ul>` : head;
}

export function pageHtml(source: string, style: string, script: string): string {
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${source}; script-src ${source}">
<link rel="stylesheet" href="${style}">
</head>
<body><main></main><script src="${script}"></script></body>
</html>`;
}

/** The first paragraph of some Markdown, for a place that shows only text. */
export function firstParagraph(text: string): string {
  const words = markdown.parse(text, {}).find((token) => token.type === "inline")?.children ?? [];
  return words.map((token) => (token.type.endsWith("break") ? " " : token.content)).join("");
}

function hitHtml({ path, startLine, note, location }: Reference): string {
  const link = `<a href="${escaped(location.uri)}#L${startLine}">${escaped(path)}:${startLine}</a>`;
  return `<li>${link}<div class="note">${escaped(note)}</div></li>`;
}
