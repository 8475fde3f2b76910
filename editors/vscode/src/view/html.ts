// HTML in which every value is text unless it is HTML already, and whatever can be clicked names an action.

import type { Command } from "../messages";
import type { Reference } from "../protocol";

export class Html {
  constructor(readonly source: string) {}
}

export type Part = Html | string | number | false | null | undefined | Part[];

export function html(fixed: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(fixed.map((text, index) => text + sourceOf(parts[index])).join(""));
}

export function icon(name: string): Html {
  return html`<span class="codicon codicon-${name}" aria-hidden="true"></span>`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

const placeIds = new WeakMap<Reference, number>();
let placeCount = 0;

/**
 * What a click may do in one turn. The page holds only keys, so it can ask for nothing that was not offered.
 * A key stays the same when the turn is drawn again, so that a click on its way still means what the user saw.
 */
export class Actions {
  readonly commands = new Map<string, Command>();
  readonly places = new Set<Reference>();

  /** `root` is the URI of the workspace folder. */
  constructor(readonly root: string) {}

  link(place: Reference, label: Part, style = "", title = ""): Html {
    if (!placeIds.has(place)) {
      placeIds.set(place, ++placeCount);
    }
    const key = `place ${placeIds.get(place)}`;
    this.places.add(place);
    this.commands.set(key, ["sidecar.editor.open", place, this.root]);
    const where = this.where(place);
    return html`<a href="#" class="${style}" data-action="${key}" title="${title || where}">${label}</a>`;
  }

  /** `subject` tells apart the buttons of one title. */
  button(title: string, command: Command, style = "secondary", subject = ""): Html {
    const key = `${title} ${subject}`;
    this.commands.set(key, command);
    return html`<button type="button" class="${style}" data-action="${key}">${title}</button>`;
  }

  /** The place's file may have been moved since it was cited. */
  path({ path, location: { uri } }: Reference): string {
    return uri.startsWith(`${this.root}/`) ? decodeURIComponent(uri.slice(this.root.length + 1)) : path;
  }

  where(place: Reference): string {
    const [first, last] = linesOf(place);
    return `${this.path(place)}:${first}${last > first ? `-${last}` : ""}`;
  }
}

/** Where a place stands now, counted from 1. */
export function linesOf({ location: { range } }: Reference): [first: number, last: number] {
  return [range.start.line + 1, range.end.line + 1];
}

function sourceOf(part: Part): string {
  if (part instanceof Html) {
    return part.source;
  }
  if (Array.isArray(part)) {
    return part.map(sourceOf).join("");
  }
  const text = part === false ? "" : String(part ?? "");
  // Characters that reorder text would make code read as something that it is not.
  const ordered = text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
  return ordered.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
