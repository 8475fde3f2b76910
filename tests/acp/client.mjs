// The protocol's own TypeScript client, steered by lines of JSON. Each line on standard output is something it got.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";

const [modules, ...command] = process.argv.slice(2);
const acp = await import(createRequire(`${modules}/`).resolve("@agentclientprotocol/sdk"));
const agent = spawn(command[0], command.slice(1), { stdio: ["pipe", "pipe", "inherit"] });
const tell = (event) => console.log(JSON.stringify(event));
const editor = { permit: "reject", buffers: {} };

await acp
  .client({ name: "test" })
  .onNotification("session/update", ({ params }) => tell({ update: params.update }))
  .onRequest("session/request_permission", ({ params }) => {
    tell({ permission: params });
    const option = params.options.find(({ kind }) => kind.startsWith(editor.permit));
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  })
  .onRequest("fs/read_text_file", ({ params }) => ({ content: editor.buffers[params.path] }))
  .onRequest("fs/write_text_file", ({ params }) => {
    tell({ written: params });
    return {};
  })
  .connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (connection) => {
    for await (const line of createInterface({ input: process.stdin })) {
      const { request, notify, params, ...settings } = JSON.parse(line);
      Object.assign(editor, settings);
      if (notify) {
        await connection.notify(notify, params);
      } else if (request) {
        connection.request(request, params).then(
          (result) => tell({ result }),
          ({ code, message }) => tell({ error: { code, message } }),
        );
      }
    }
  });
agent.stdin.end();
