// Prints an Express 4 application's own routes as JSON: node express_routes.js MAIN
// Express is real. Any other package that is not installed is a stand-in, and the application never listens.
const Module = require("module");
const path = require("path");
const express = require("express");

const anything = new Proxy(function () {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => "" : key === "then" ? undefined : anything),
  apply: () => anything,
  construct: () => anything,
});
const load = Module._load;
Module._load = function (name, ...rest) {
  try {
    return load.call(this, name, ...rest);
  } catch (error) {
    if (error.code === "MODULE_NOT_FOUND" && !/^[./]/.test(name)) return anything;
    throw error;
  }
};

// A layer keeps only a regular expression, so note the prefix as it is mounted.
const use = express.Router.use;
express.Router.use = function (first, ...rest) {
  const before = this.stack.length;
  use.call(this, first, ...rest);
  for (const layer of this.stack.slice(before)) layer.prefix = typeof first === "string" ? first : "";
  return this;
};

function* routes(router, prefix) {
  for (const layer of router.stack) {
    if (layer.route) {
      for (const method of Object.keys(layer.route.methods))
        for (const own of [layer.route.path].flat())
          yield { method: method.replace("_all", "any").toUpperCase(), path: prefix + own, own: true, file: null };
    } else if (Array.isArray(layer.handle.stack)) yield* routes(layer.handle, prefix + layer.prefix);
  }
}

express.application.listen = function () {
  process.stdout.write(`\n${JSON.stringify([...routes(this._router, "")])}\n`, () => process.exit());
  return anything;
};
require(path.resolve(process.argv[2]));
