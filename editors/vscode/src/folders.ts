// Where the extension keeps the Python environments of its own server.

import { createHash } from "node:crypto";
import { posix, win32 } from "node:path";

/**
 * Windows ends a path at 260 characters. The extension's storage takes 70 of them, and a dependency's longest file 150.
 * So there the environments lie higher up, in a folder for each editor, since a set-up removes those beside its own.
 */
export function serversFolder(storage: string, { platform, env }: Pick<NodeJS.Process, "platform" | "env">): string {
  if (platform !== "win32") {
    return posix.join(storage, "servers");
  }
  if (!env.LOCALAPPDATA) {
    return win32.join(storage, "servers");
  }
  const editor = createHash("sha256").update(storage.toLowerCase()).digest("hex").slice(0, 4);
  return win32.join(env.LOCALAPPDATA, "sidecar", `vs${editor}`);
}

/** The start of the name of an environment that was made from this wheel. */
export function prefixOf(wheel: Uint8Array): string {
  return `${createHash("sha256").update(wheel).digest("hex").slice(0, 8)}-`;
}
