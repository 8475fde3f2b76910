-- One server a project: starting it, attaching buffers to it, and asking it.

local notify = require("sidecar.notify")
local progress = require("sidecar.progress")

local M = {}

-- By client id: what to do once that server is up.
local waiting = {}
-- By client id: the URIs of the files that were saved before that server was up.
local saved_early = {}

local function options()
  return require("sidecar").options
end

--- The name of the file in `buf`, or nil if it holds something else, such as a terminal or a plugin's URL.
function M.file_of(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  local is_url = name:match("^%a[%w+.-]+://")
  if vim.bo[buf].buftype == "" and name ~= "" and not is_url and vim.fn.isdirectory(name) == 0 then
    return name
  end
end

--- Every server, those that are still starting too.
function M.clients()
  return vim.tbl_filter(function(client)
    return not client:is_stopped()
  end, vim.lsp.get_clients({ name = "sidecar", _uninitialized = true }))
end

local function client_at(root)
  return vim.iter(M.clients()):find(function(client)
    return client.root_dir == root
  end)
end

--- The project that `path` is in: one with a root marker, else a folder that a command has made a server's root.
local function project_of(path)
  local serving = vim.iter(M.clients()):find(function(client)
    return vim.fs.relpath(client.root_dir, path) ~= nil
  end)
  return vim.fs.root(path, options().root_markers) or serving and serving.root_dir
end

--- The root that a command given in the current buffer works in.
function M.root()
  local cwd, file = vim.fs.normalize(vim.fn.getcwd()), M.file_of(0)
  return vim.b.sidecar_root
    or project_of(file or cwd)
    or file and not vim.fs.relpath(cwd, file) and vim.fs.dirname(file)
    or cwd
end

local function on_init(client)
  -- Scheduled, so that the server is told of the open buffers first.
  vim.schedule(function()
    for uri in pairs(saved_early[client.id] or {}) do
      client:notify("textDocument/didSave", { textDocument = { uri = uri } })
    end
    local callbacks = waiting[client.id] or {}
    waiting[client.id], saved_early[client.id] = nil, nil
    progress.waiting(client.id, false)
    for _, callback in ipairs(callbacks) do
      callback(client)
    end
  end)
end

local function on_exit(_, _, client_id)
  vim.schedule(function()
    waiting[client_id] = nil
    if progress.forget(client_id) then
      notify.error("the server stopped before it was done. See :checkhealth sidecar")
    end
  end)
end

local handlers = {
  ["subagent/didUpdateTask"] = function(_, task, context)
    progress.update(context.client_id, task)
    require("sidecar.answer").draft(context.client_id, task)
    require("sidecar.reports").note(context.client_id, task)
  end,
  ["window/showMessage"] = function(_, params)
    local say = ({ notify.error, notify.warn })[params.type] or notify.info
    say((params.message:gsub("^Sidecar: ", "")))
  end,
  -- Neovim's own handler would put the answer in place of the code.
  ["window/showDocument"] = function(_, params, context)
    local root = vim.lsp.get_client_by_id(context.client_id).root_dir
    require("sidecar.answer").show(root, vim.fn.readblob(vim.uri_to_fname(params.uri)), params.uri)
    return { success = true }
  end,
  -- Neovim's own handler would end a new file with an empty line.
  ["workspace/applyEdit"] = function(_, params, context)
    require("sidecar.reports").make(vim.lsp.get_client_by_id(context.client_id), params.edit)
    return { applied = true }
  end,
  ["subagent/didUpdatePage"] = function(_, page)
    require("sidecar.answer").update(page.uri, page.markdown)
  end,
  ["textDocument/publishDiagnostics"] = function(failure, params, context)
    vim.lsp.handlers["textDocument/publishDiagnostics"](failure, params, context)
    require("sidecar.quickfix").published(params.uri, params.diagnostics)
  end,
}

local function start(root)
  if vim.fn.executable(options().cmd[1]) == 0 then
    return
  end
  local id = vim.lsp.start({
    name = "sidecar",
    cmd = options().cmd,
    root_dir = root,
    settings = { sidecar = next(options().settings) and options().settings or vim.empty_dict() },
    init_options = { announceBreaks = true },
    handlers = handlers,
    on_init = on_init,
    on_exit = on_exit,
  }, { attach = false })
  -- The server must see every unsaved buffer of the project, not only the one that started it.
  for _, buf in ipairs(id and vim.api.nvim_list_bufs() or {}) do
    local file = vim.api.nvim_buf_is_loaded(buf) and M.file_of(buf)
    if file and project_of(file) == root then
      vim.lsp.buf_attach_client(buf, id)
    end
  end
  return id and vim.lsp.get_client_by_id(id)
end

--- Attaches `buf` to its project's server. Outside a project none starts unasked: it might index a whole home folder.
function M.attach(buf)
  local file = vim.api.nvim_buf_is_loaded(buf) and M.file_of(buf)
  local root = file and project_of(file)
  local client = root and (client_at(root) or options().autostart and start(root))
  if client then
    vim.lsp.buf_attach_client(buf, client.id)
  end
  return client
end

--- Attaches `buf`, which was just saved. Neovim would never tell a server that is still starting of the save.
function M.saved(buf)
  local client = M.attach(buf)
  if client and not client.initialized then
    saved_early[client.id] = saved_early[client.id] or {}
    saved_early[client.id][vim.uri_from_bufnr(buf)] = true
  end
end

--- Calls `callback(client)` once the current buffer's server is up, starting it if need be.
function M.when_ready(callback)
  local root = M.root()
  local client = client_at(root) or start(root)
  if not client then
    return notify.error(("cannot run `%s`. See :checkhealth sidecar"):format(options().cmd[1]))
  end
  if client.initialized and not waiting[client.id] then
    return callback(client)
  end
  waiting[client.id] = waiting[client.id] or {}
  table.insert(waiting[client.id], callback)
  progress.waiting(client.id, true)
end

--- Drops the commands that wait for `client`, and says whether there were any.
function M.stop_waiting(client)
  local any = waiting[client.id] ~= nil
  waiting[client.id] = nil
  progress.waiting(client.id, false)
  return any
end

--- Sends a request. Its result goes to `callback`, and its error to the user.
function M.request(client, method, params, callback)
  progress.waiting(client.id, true)
  client:request(method, next(params) and params or vim.empty_dict(), function(failure, result)
    progress.waiting(client.id, false)
    if failure then
      notify.error(failure.message)
    elseif callback then
      callback(result)
    end
  end)
end

return M
