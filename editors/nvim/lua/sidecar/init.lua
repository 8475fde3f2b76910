-- Sidecar for Neovim: `setup` makes the :Sidecar command and attaches the server to files.

local M = {}

---@class sidecar.Options
local defaults = {
  cmd = { "sidecar", "lsp" },
  root_markers = { ".git" },
  autostart = true,
  progress = true,
  settings = {},
}

---@type sidecar.Options?
M.options = nil

---@param options? table See :help sidecar-options.
function M.setup(options)
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.notify("Sidecar needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  end
  M.options = vim.tbl_extend("force", defaults, options or {})

  vim.api.nvim_create_user_command("Sidecar", function(call)
    require("sidecar.commands").run(call)
  end, {
    nargs = "*",
    range = true,
    desc = "Explore and review code with Sidecar's agents",
    complete = function(lead, line, cursor)
      return require("sidecar.commands").complete(lead, line:sub(1, cursor))
    end,
  })

  local server = require("sidecar.server")
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, {
    group = vim.api.nvim_create_augroup("sidecar", {}),
    callback = function(event)
      local handle = event.event == "BufWritePost" and server.saved or server.attach
      handle(event.buf)
    end,
  })
  vim.iter(vim.api.nvim_list_bufs()):each(server.attach)
end

--- What is running, in one line for a status line; empty when nothing is.
function M.status()
  return table.concat(require("sidecar.progress").lines(), " | ")
end

return M
