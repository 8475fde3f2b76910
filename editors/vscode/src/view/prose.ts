// A model's Markdown. Its formatting is kept, its HTML, images and links stay text, and checked citations become links.

import MarkdownIt, { type Token } from "markdown-it";
import type { Citation } from "../protocol";
import { codeBlock } from "./code";
import { type Actions, Html, html, type Part } from "./html";

const markdown = new MarkdownIt({ html: false }).disable(["link", "image", "autolink", "reference"]);
const FILE_HEADING = /^\*\*`.+`\*\*$/;

/**
 * Gives what to show in place of a list that cites these places, or nothing to keep the list.
 * It has `rows` if each item is only a place and its code.
 */
export type ListView = (cited: Citation[], rows?: Citation[]) => Html | undefined;

export function prose(text: string, actions: Actions, citations: Citation[] = [], listView?: ListView): Html {
  const byText = new Map(citations.map((citation) => [citation.text, citation]));
  const mentions = [...byText.keys()].sort((a, b) => b.length - a.length).map(asPattern);
  // With no citations, the pattern matches nothing.
  const mention = new RegExp(`(?<![\\w./-])(${mentions.join("|") || "(?!)"})(?!\\w|[-–]\\d| \\(unverified\\))`);

  /** The words, in which the citations stand as records. */
  function piecesOf({ content, type }: Token, next?: Token): (string | Citation)[] {
    if (type === "code_inline" && next?.content.startsWith(" (unverified)")) {
      return [content];
    }
    return content.split(mention).map((piece, index) => (index % 2 ? (byText.get(piece) ?? piece) : piece));
  }

  function drawn(token: Token, index: number, siblings: Token[]): Part {
    if (token.type === "text" || token.type === "code_inline") {
      const pieces = piecesOf(token, siblings[index + 1]).filter(Boolean);
      const words = pieces.map((piece) =>
        typeof piece === "string" ? piece : actions.link(piece, actions.where(piece), "citation"),
      );
      const isCode = token.type === "code_inline" && pieces.some((piece) => typeof piece === "string");
      return isCode ? html`<code>${words}</code>` : words;
    }
    if (token.type === "fence" || token.type === "code_block") {
      return codeBlock(token.content, token.info.trim());
    }
    if (token.type.endsWith("break")) {
      return token.type === "hardbreak" ? html`<br>` : " ";
    }
    if (token.children) {
      return token.children.map(drawn);
    }
    // The parser chooses the tag, and of its attributes only a list's first number is kept.
    const start = token.type === "ordered_list_open" ? ` start="${Number(token.attrGet("start") ?? 1)}"` : "";
    return !token.hidden && new Html(`<${token.nesting < 0 ? "/" : ""}${token.tag}${start}>`);
  }

  function drawnBlock(block: Token[]): Part {
    if (!(listView && block.some(({ type }) => type.endsWith("_list_open")))) {
      return block.map(drawn);
    }
    const items = block.filter(({ type, content }) => type === "inline" && !FILE_HEADING.test(content));
    const words = items.flatMap(({ children }) => children ?? []);
    const cited = words
      .flatMap((word, index) => piecesOf(word, words[index + 1]))
      .filter((piece) => typeof piece !== "string");
    const rows = items.flatMap(rowOf);
    return listView(cited, rows.length === items.length ? rows : undefined) ?? block.map(drawn);
  }

  /** The citation with which an item starts, given the code with which it ends as its excerpt. */
  function rowOf({ children }: Token): Citation[] {
    const [first, ...rest] = children ?? [];
    const [citation, code] = [byText.get(first?.content ?? ""), rest.at(-1)];
    if (!citation || code?.type !== "code_inline") {
      return [];
    }
    citation.excerpt ||= code.content;
    return [citation];
  }

  const blocks = blocksOf(markdown.parse(text, {})).map(drawnBlock);
  return html`<div class="prose">${blocks}</div>`;
}

/** The paragraphs of some Markdown, for a place that shows only text. */
export function paragraphs(text: string): string[] {
  return markdown
    .parse(text, {})
    .flatMap(
      ({ children }) => children?.map((word) => (word.type.endsWith("break") ? " " : word.content)).join("") ?? [],
    );
}

/** The tokens of each outermost paragraph, list or other block. Lists under the names of their files are one block. */
function blocksOf(tokens: Token[]): Token[][] {
  const isFileHeading = (block: Token[] = [], at = 0) => FILE_HEADING.test(block[at + 1]?.content ?? "");
  const blocks: Token[][] = [];
  for (const [index, token] of tokens.entries()) {
    const continuesFiles =
      isFileHeading(blocks.at(-1)) && (token.type === "bullet_list_open" || isFileHeading(tokens, index));
    if (token.level === 0 && token.nesting >= 0 && !continuesFiles) {
      blocks.push([]);
    }
    blocks.at(-1)?.push(token);
  }
  return blocks;
}

function asPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
