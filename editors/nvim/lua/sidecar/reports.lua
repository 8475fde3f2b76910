-- Showing a report: its words in the split, and its places in the quickfix list.

local answer = require("sidecar.answer")
local notify = require("sidecar.notify")
local quickfix = require("sidecar.quickfix")
local server = require("sidecar.server")

local M = {}

--- By root: the id of the task whose report was shown last, for a follow-up or its edits.
M.last = {}

--- Keeps `last` true for a task that a code action started, whose page the server shows by itself.
function M.note(client_id, task)
  local client = vim.lsp.get_client_by_id(client_id)
  if client and task.report and type(task.parentId) ~= "string" and task.state ~= "cancelled" then
    M.last[client.root_dir] = task.taskId
  end
end

local function counted(count, noun)
  return ("%s %s%s"):format(count == 0 and "no" or count, noun, count == 1 and "" or "s")
end

local function outcome(report)
  local words = { counted(#report.references, "reference") }
  if #(report.edits or {}) > 0 then
    words = { counted(#report.edits, "file") .. " to change with :Sidecar apply" }
  elseif report.stopReason == "nothing_to_review" and #report.findings == 0 then
    words = { "nothing to review" }
  elseif report.agent == "review" or #report.findings > 0 then
    words = { counted(#report.findings, "finding") }
  end
  if report.stopReason == "no_model" then
    table.insert(words, "no model was used")
  end
  if #report.skipped > 0 then
    table.insert(words, counted(#report.skipped, "file") .. " skipped")
  end
  if type(report.usage.costUsd) == "number" and report.usage.costUsd > 0 then
    table.insert(words, report.usage.costUsd < 0.01 and "under $0.01" or ("$%.2f"):format(report.usage.costUsd))
  end
  return table.concat(words, ", ")
end

function M.open(client, report)
  M.last[client.root_dir] = report.taskId
  server.request(client, "subagent/render", { taskId = report.taskId, thread = true }, function(rendered)
    answer.show(client.root_dir, rendered.markdown, rendered.uri)
  end)
end

--- Makes the changes in a workspace edit, and leaves the buffers unsaved. Returns the files that it deleted.
function M.make(client, edit)
  local created, deleted = {}, {}
  for _, change in ipairs(edit.documentChanges or {}) do
    if change.kind == "create" then
      created[change.uri] = true
    elseif change.kind == "delete" then
      table.insert(deleted, vim.fn.fnamemodify(vim.uri_to_fname(change.uri), ":~:."))
    elseif change.textDocument and created[change.textDocument.uri] and change.edits[1] then
      -- An empty buffer has one line, which would stay at the end of the new file.
      change.edits[1].range["end"] = { line = 1, character = 0 }
    end
  end
  vim.lsp.util.apply_workspace_edit(edit, client.offset_encoding)
  return deleted
end

function M.apply(client, edit)
  local deleted = M.make(client, edit)
  local gone = #deleted > 0 and ", and deleted " .. table.concat(deleted, ", ") or ""
  notify.info(("applied%s; :wall saves the changes"):format(gone))
end

--- Tells the user that a task has ended. A review's split says what was checked, and what was not.
function M.show(client, report)
  if report.status == "cancelled" then
    return notify.info(report.agent .. " cancelled")
  end
  -- A pull request's lines are not those of the files here, until it is checked out.
  local elsewhere = type(report.pullRequest) == "table"
  local places = elsewhere and {} or vim.list_extend(vim.list_slice(report.findings), report.references)
  if #places > 0 then
    quickfix.set(client, report.agent, places)
  elseif vim.fn.getqflist({ title = 0 }).title == "Sidecar " .. report.agent then
    -- The list of an earlier run would pass for this one's.
    quickfix.set(client, report.agent, {})
    vim.cmd("silent! cclose")
  end
  M.open(client, report)
  if #report.findings > 0 and not elsewhere then
    quickfix.open()
  end
  if report.status == "completed" then
    notify.info(("%s done: %s"):format(report.agent, outcome(report)))
  elseif report.status == "partial" then
    notify.warn(("%s is incomplete: %s"):format(report.agent, outcome(report)))
  else
    notify.error(report.agent .. " failed")
  end
end

return M
