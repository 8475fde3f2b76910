-- :checkhealth sidecar

local M = {}

local health = vim.health

local function check_server(client)
  vim.wait(10000, function()
    return client.initialized
  end)
  local response = client.initialized and client:request_sync("subagent/status", vim.empty_dict(), 30000)
  if not (response and response.result) then
    return health.error("The server for " .. client.root_dir .. " does not answer", "Run `sidecar doctor` there.")
  end
  health.ok(("Server %s is running for %s"):format(response.result.version, client.root_dir))
  if response.result.credentials then
    health.ok("It has credentials for the model")
  else
    health.warn(
      "It has no credentials, so explore answers from the index and review runs only its structural checks",
      "Set ANTHROPIC_API_KEY before starting Neovim, or `apiKeyCommand` in Sidecar's own settings."
    )
  end
end

function M.check()
  health.start("Sidecar")
  local options = require("sidecar").options
  if vim.fn.has("nvim-0.11") == 0 then
    return health.error("Sidecar needs Neovim 0.11 or later")
  elseif not options then
    return health.error("The plugin is not set up", 'Add `require("sidecar").setup({})` to init.lua.')
  elseif vim.fn.executable(options.cmd[1]) == 0 then
    return health.error(
      ("`%s` is not a program on PATH"):format(options.cmd[1]),
      'Install the server, or give its place: `setup({ cmd = { "/path/to/sidecar", "lsp" } })`.'
    )
  end
  health.ok("Found " .. vim.fn.exepath(options.cmd[1]))
  local clients = require("sidecar.server").clients()
  if #clients == 0 then
    health.info("No server is running. One starts with a file of a project, or with a :Sidecar command.")
  end
  vim.iter(clients):each(check_server)
  health.info("The server's errors are logged in " .. vim.lsp.log.get_filename())
end

return M
