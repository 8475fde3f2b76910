-- The running tasks, shown in a corner of the screen.

local M = {}

-- Each is { client_id, text, task? }, oldest first. One with no task stands for work that has yet to begin.
local rows = {}
local window, buffer

function M.lines()
  return vim.tbl_map(function(row)
    return row.text
  end, rows)
end

local function draw()
  vim.api.nvim_exec_autocmds("User", { pattern = "SidecarProgress", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
  if window and vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_win_close(window, true)
  end
  if #rows == 0 or not require("sidecar").options.progress then
    return
  end
  local lines = vim.iter(M.lines()):take(8):map(function(line)
    return " " .. line .. " "
  end):totable()
  buffer = buffer and vim.api.nvim_buf_is_loaded(buffer) and buffer or vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  window = vim.api.nvim_open_win(buffer, false, {
    relative = "editor",
    anchor = "SE",
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = math.min(math.max(unpack(vim.tbl_map(vim.api.nvim_strwidth, lines))), 80, vim.o.columns),
    height = #lines,
    style = "minimal",
    border = "none",
    focusable = false,
    noautocmd = true,
  })
  vim.wo[window].wrap = false
end

local function describe(task)
  local words = { task.agent }
  if task.progress.turn > 0 then
    table.insert(words, ("turn %d of %d"):format(task.progress.turn, task.progress.maxTurns))
  end
  table.insert(words, task.progress.message ~= "" and task.progress.message or task.state)
  return (table.concat(words, " · "):gsub("%c", " "))
end

function M.is_running(task)
  return task.state == "queued" or task.state == "running"
end

local function remove(unwanted)
  local before = #rows
  rows = vim.tbl_filter(function(row)
    return not unwanted(row)
  end, rows)
  draw()
  return #rows < before
end

--- Shows, or stops showing, that a command waits for its server.
function M.waiting(client_id, waits)
  remove(function(row)
    return row.client_id == client_id and not row.task
  end)
  if waits then
    table.insert(rows, { client_id = client_id, text = "waiting for Sidecar" })
    draw()
  end
end

function M.update(client_id, task)
  local at = vim.iter(ipairs(rows)):find(function(_, row)
    return row.task and row.task.taskId == task.taskId
  end)
  if M.is_running(task) then
    rows[at or #rows + 1] = { client_id = client_id, task = task, text = describe(task) }
  elseif at then
    table.remove(rows, at)
  end
  M.waiting(client_id, false)
end

--- Removes a server's rows, and says whether it had any.
function M.forget(client_id)
  return remove(function(row)
    return row.client_id == client_id
  end)
end

--- The running tasks of one server.
function M.tasks(client_id)
  return vim.iter(rows):map(function(row)
    return row.client_id == client_id and row.task or nil
  end):totable()
end

vim.api.nvim_create_autocmd({ "VimResized", "TabEnter" }, {
  group = vim.api.nvim_create_augroup("sidecar.progress", {}),
  callback = vim.schedule_wrap(draw),
})

return M
