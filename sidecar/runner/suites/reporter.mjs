// A reporter for `node --test` that writes one JSON line a test. Node's own reporters do not say which file a test is in.
import { resolve } from "node:path";
import { inspect } from "node:util";

export default async function* report(events) {
  const titles = new Map();
  const printed = new Map();
  for await (const { type, data } of events) {
    const file = data?.file ? resolve(data.file) : "";
    if (type === "test:stderr") {
      printed.set(file, (printed.get(file) ?? "") + data.message);
    } else if (type === "test:start") {
      titles.set(file, [...(titles.get(file) ?? []).slice(0, data.nesting), data.name]);
    } else if (type === "test:pass" || type === "test:fail") {
      const outer = (titles.get(file) ?? []).slice(0, data.nesting);
      const test = describe(data, type === "test:pass", [...outer, data.name].join(" > "), file, printed.get(file));
      if (test) yield `${JSON.stringify({ file, ...test })}\n`;
    }
  }
}

function describe(data, passed, name, file, printed) {
  const error = data.details?.error;
  const isWholeFile = resolve(data.name) === file;
  if (data.skip || data.todo) return { name, outcome: "skipped", output: "" };
  if (passed) return data.details?.type === "suite" ? null : { name: isWholeFile ? "" : name, outcome: "passed", output: "" };
  if (isWholeFile) return { name: "", outcome: "unloadable", output: printed ?? String(error) };
  if (error?.failureType === "subtestsFailed") return null;
  const cause = error?.cause ?? error;
  return { name, outcome: "failed", output: cause?.stack ?? inspect(cause) };
}
