-- The :Sidecar command: its subcommands and their completion.

local notify = require("sidecar.notify")
local progress = require("sidecar.progress")
local quickfix = require("sidecar.quickfix")
local reports = require("sidecar.reports")
local server = require("sidecar.server")

local M = {}

local MAX_DIAGNOSTICS = 5000
local MAX_UNREAD = 3
local SCOPES = { "file", "changes", "staged", "branch", "commit", "pr" }
local FLAGS = {
  ["--quick"] = { thoroughness = "quick" },
  ["--thorough"] = { thoroughness = "very_thorough" },
  ["--fresh"] = { fresh = true },
  ["--no-model"] = { noModel = true },
  ["--run"] = { run = true },
  ["--uncommitted"] = { uncommitted = true },
}

local function first_word(text)
  return text:match("^%s*(%S*)%s*(.*)$")
end

--- Takes the leading flags off `text`, and adds them to `params`.
local function take_flags(text, params)
  local word, rest = first_word(text)
  if not FLAGS[word] then
    return text, params
  end
  return take_flags(rest, vim.tbl_extend("force", params, FLAGS[word]))
end

--- What the user is looking at: the file, and the lines if the command had a range.
local function view_of(call)
  local view = { uri = server.file_of(0) and vim.uri_from_bufnr(0) }
  if view.uri and call.range > 0 then
    view.range = { start = { line = call.line1 - 1, character = 0 }, ["end"] = { line = call.line2, character = 0 } }
  end
  return view
end

local function with_text(text, prompt, callback)
  if text ~= "" then
    return callback(text)
  end
  vim.ui.input({ prompt = prompt }, function(typed)
    if typed and typed:match("%S") then
      callback(typed)
    end
  end)
end

local function pick(items, prompt, describe, callback)
  vim.ui.select(items, { prompt = prompt, format_item = describe }, function(item)
    if item then
      callback(item)
    end
  end)
end

--- The gravest of what compilers and linters have reported in files.
local function evidence()
  local reported = {}
  for _, each in ipairs(vim.diagnostic.get()) do
    if each.source ~= "sidecar" and vim.api.nvim_buf_is_valid(each.bufnr) and server.file_of(each.bufnr) then
      local first, last = math.max(each.lnum, 0), math.max(each.end_lnum or each.lnum, 0)
      table.insert(reported, {
        uri = vim.uri_from_bufnr(each.bufnr),
        range = { start = { line = first, character = 0 }, ["end"] = { line = last, character = 1 } },
        message = tostring(each.message),
        severity = each.severity,
        source = type(each.source) == "string" and each.source or nil,
        code = each.code and each.code ~= vim.NIL and tostring(each.code) or nil,
      })
    end
  end
  table.sort(reported, function(a, b)
    return a.severity < b.severity
  end)
  return reported[1] and vim.list_slice(reported, 1, MAX_DIAGNOSTICS)
end

local function start(client, agent, params)
  params = vim.tbl_extend("force", params, { agent = agent, diagnostics = agent == "review" and evidence() or nil })
  server.request(client, "subagent/run", params, function(report)
    reports.show(client, report)
  end)
end

--- With no range, the cursor says what "this" means.
local function with_cursor(view)
  if view.range or not view.uri then
    return view
  end
  -- While Neovim starts, the cursor is on line 0.
  local line, column = math.max(vim.fn.line("."), 1), math.max(vim.fn.charcol("."), 1)
  return vim.tbl_extend("force", view, { lines = { line, line }, column = column })
end

local function asks(agent, prompt)
  return function(text, view)
    local words, params = take_flags(text, with_cursor(view))
    with_text(words, prompt, function(task)
      server.when_ready(function(client)
        start(client, agent, vim.tbl_extend("force", params, { task = task }))
      end)
    end)
  end
end

--- A subcommand that runs one of the server's commands, which shows its own result.
local function executes(command)
  return function()
    server.when_ready(function(client)
      server.request(client, "workspace/executeCommand", { command = command })
    end)
  end
end

--- Calls `callback(client, task)` with the task whose report was shown last.
local function with_last(callback)
  local id = reports.last[server.root()]
  if not id then
    return notify.warn("there is no answer yet")
  end
  server.when_ready(function(client)
    server.request(client, "subagent/check", { taskId = id }, function(task)
      callback(client, task)
    end)
  end)
end

local subcommands = {
  explore = asks("explore", "Explore: "),
  plan = asks("plan", "Plan: "),
  research = asks("research", "Research: "),
  ask = asks("ask", "Ask: "),
  usage = executes("sidecar.usage"),
  agents = executes("sidecar.agents"),
}

function subcommands.review(text, view)
  local words, params = take_flags(text, {})
  local scope, rest = first_word(words)
  rest, params = take_flags(rest, params)
  scope = scope ~= "" and scope or params.run and not view.range and "changes" or "file"
  if not vim.list_contains(SCOPES, scope) then
    return notify.error("review takes one of: " .. table.concat(SCOPES, ", "))
  elseif view.range and scope ~= "file" then
    return notify.error("a range goes only with `review file`")
  elseif scope == "file" and not view.uri then
    return notify.error("this buffer is not a file. Name it, or try :Sidecar review changes")
  elseif scope == "file" then
    params.uris, params.range = { view.uri }, view.range
  elseif scope == "branch" or scope == "commit" then
    local ref
    ref, rest = first_word(rest)
    rest, params = take_flags(rest, params)
    params.ref = ref ~= "" and ref or scope == "commit" and "HEAD" or nil
  elseif scope == "pr" then
    params.pullRequest, rest = first_word(rest)
    if params.pullRequest == "" then
      return notify.error("give its number or its URL: :Sidecar review pr 7")
    end
    scope = "branch"
  end
  params.scope, params.task = scope == "file" and "files" or scope, rest ~= "" and rest or nil
  server.when_ready(function(client)
    start(client, "review", params)
  end)
end

function subcommands.run(text, view)
  local agent, task = first_word(text)
  if agent ~= "" then
    return asks(agent, agent .. ": ")(task, view)
  end
  server.when_ready(function(client)
    server.request(client, "subagent/agents", {}, function(result)
      pick(result.agents, "Agent", function(item)
        return ("%s: %s"):format(item.name, item.description:match("[^\n]*"))
      end, function(item)
        asks(item.name, item.name .. ": ")("", view)
      end)
    end)
  end)
end

function subcommands.followup(text, view)
  with_last(function(_, task)
    -- A question about a review is not another review.
    local agent = task.agent == "review" and "explore" or task.agent
    asks(agent, "Follow up: ")(text, vim.tbl_extend("force", view, { followUp = task.taskId }))
  end)
end

function subcommands.answer()
  with_last(function(client, task)
    reports.open(client, task.report)
  end)
end

local times_applied = 0

function subcommands.apply()
  with_last(function(client, task)
    local when_asked = times_applied
    server.request(client, "subagent/edit", { taskId = task.taskId }, function(edit)
      -- A command that is given twice in a row gets the same edit twice.
      if times_applied == when_asked then
        times_applied = times_applied + 1
        reports.apply(client, edit)
      end
    end)
  end)
end

function subcommands.search(text)
  with_text(text, "Search: ", function(query)
    server.when_ready(function(client)
      server.request(client, "subagent/search", { query = query, limit = 20 }, function(result)
        if #result.references == 0 then
          return notify.info("nothing matches")
        end
        quickfix.set(client, "search", result.references)
        quickfix.open()
      end)
    end)
  end)
end

--- A question on the code graph, about the symbol that is named or else the one under the cursor.
local function graph(question)
  return function(text, view)
    local row, column = unpack(vim.api.nvim_win_get_cursor(0))
    local line = vim.api.nvim_get_current_line()
    server.when_ready(function(client)
      local params = { question = question, uri = view.uri }
      if text == "" then
        params.position = { line = row - 1, character = vim.str_utfindex(line, client.offset_encoding, column, false) }
      elseif not (question == "impact" and text == "--changes") then
        params.symbol = text
      end
      server.request(client, "subagent/graph", params, function(answer)
        vim.iter(answer.notes):each(notify.info)
        for _, file in ipairs(vim.list_slice(answer.unread, 1, MAX_UNREAD)) do
          notify.warn(("%s holds the name, but %s"):format(file.path, file.reason))
        end
        for _, place in ipairs(answer.mentions) do
          place.note = "(outside code)"
        end
        vim.list_extend(answer.references, answer.mentions)
        if #answer.references == 0 then
          return notify.info(question .. ": none found")
        end
        for _, place in ipairs(answer.references) do
          local doubt = place.certainty == "name" and "(by name only) " or ""
          place.title = ("%s%s  %s"):format(doubt, vim.trim(place.excerpt), place.note)
        end
        quickfix.set(client, question, answer.references)
        quickfix.open()
      end)
    end)
  end
end

for _, question in ipairs({ "references", "callers", "callees", "implementations", "impact" }) do
  subcommands[question] = graph(question)
end

function subcommands.tasks()
  server.when_ready(function(client)
    server.request(client, "subagent/list", {}, function(result)
      if #result.tasks == 0 then
        return notify.info("no tasks yet")
      end
      pick(vim.iter(result.tasks):rev():take(20):totable(), "Open a task, or cancel a running one", function(task)
        return ("%-9s  %-8s  %s"):format(task.state, task.agent, task.label:match("[^\n]*"))
      end, function(task)
        if progress.is_running(task) then
          server.request(client, "subagent/cancel", { taskId = task.taskId })
        elseif task.report then
          reports.open(client, task.report)
        end
      end)
    end)
  end)
end

function subcommands.cancel()
  local any = false
  for _, client in ipairs(server.clients()) do
    any = server.stop_waiting(client) or any
    -- The request covers a task that the server has not announced yet; the task, one that a code action started.
    for id, request in pairs(client.requests) do
      if request.method == "subagent/run" and request.type == "pending" then
        any = client:cancel_request(id) or any
      end
    end
    for _, task in ipairs(progress.tasks(client.id)) do
      server.request(client, "subagent/cancel", { taskId = task.taskId })
      any = true
    end
  end
  notify.info(any and "cancelled" or "nothing is running")
end

function subcommands.clear()
  server.when_ready(function(client)
    server.request(client, "subagent/clear", {}, function()
      notify.info("findings cleared")
    end)
  end)
end

function subcommands.restore()
  server.when_ready(function(client)
    server.request(client, "subagent/dismissals", {}, function(result)
      if #result.dismissals == 0 then
        return notify.info("no finding has been dismissed")
      end
      pick(result.dismissals, "Restore a dismissed finding", function(item)
        return ("%s: %s"):format(item.path, item.title)
      end, function(item)
        server.request(client, "subagent/restore", { findingId = item.id })
      end)
    end)
  end)
end

local function names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

---@param call table What Neovim gives a user command.
function M.run(call)
  local name, text = first_word(call.args)
  local view = view_of(call)
  if name == "" then
    pick(names(), "Sidecar", tostring, function(chosen)
      subcommands[chosen]("", view)
    end)
  elseif subcommands[name] then
    subcommands[name](text, view)
  else
    notify.error(("no command `%s`. See :help :Sidecar"):format(name))
  end
end

--- Completion cannot wait, so this gives up on a server that is not up or is slow.
local function agent_names()
  local root = server.root()
  local client = vim.iter(vim.lsp.get_clients({ name = "sidecar" })):find(function(client)
    return client.root_dir == root
  end)
  local response = client and client:request_sync("subagent/agents", vim.empty_dict(), 3000)
  return vim.tbl_map(function(agent)
    return agent.name
  end, response and response.result and response.result.agents or {})
end

---@param line string The command line up to the cursor.
function M.complete(lead, line)
  local before = vim.split(line:sub(1, #line - #lead):match("%u%a*(.*)$"), "%s+", { trimempty = true })
  local choices = {}
  if #before == 0 then
    choices = names()
  elseif vim.startswith(lead, "-") then
    choices = vim.fn.sort(vim.tbl_keys(FLAGS))
  elseif #before == 1 and before[1] == "review" then
    choices = SCOPES
  elseif #before == 1 and before[1] == "run" then
    choices = agent_names()
  end
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)
end

return M
