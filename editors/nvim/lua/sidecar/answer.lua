-- The split that shows an answer. Its links are shown by their words alone, and <CR> follows one.

local notify = require("sidecar.notify")

local M = {}

local namespace = vim.api.nvim_create_namespace("sidecar.answer")
local NAME = "sidecar://answer"

--- The links and backslash escapes in Markdown, in order. Each is { first, last, words, target? }, in bytes from 0.
local function markup_in(text)
  local query = vim.treesitter.query.parse(
    "markdown_inline",
    "(inline_link (link_text) @words (link_destination) @target) @whole (backslash_escape) @whole"
  )
  local parser, found = vim.treesitter.get_string_parser(text, "markdown"), {}
  parser:parse(true)
  -- Only the document's own prose: a code block that quotes Markdown has a parser further down.
  local prose = parser:children().markdown_inline
  for _, tree in pairs(prose and prose:trees() or {}) do
    for _, match in query:iter_matches(tree:root(), text) do
      local parts, item = {}, {}
      for id, nodes in pairs(match) do
        parts[query.captures[id]] = vim.treesitter.get_node_text(nodes[1], text)
        if query.captures[id] == "whole" then
          item.first, item.last = select(3, nodes[1]:start()), select(3, nodes[1]:end_())
        end
      end
      local words = parts.words or parts.whole
      item.words, item.target = words:match("^`(.*)`$") or words:gsub("\\(%p)", "%1"), parts.target
      table.insert(found, item)
    end
  end
  table.sort(found, function(a, b)
    return a.first < b.first
  end)
  return found
end

--- Concealed text still takes room on a wrapped line, so the markup is removed, and the links become extmarks.
local function fill(buf, markdown)
  local text, links, at = "", {}, 0
  for _, item in ipairs(markup_in(markdown)) do
    if item.first >= at then
      text = text .. markdown:sub(at + 1, item.first)
      table.insert(links, item.target and { first = #text, last = #text + #item.words, target = item.target } or nil)
      text, at = text .. item.words, item.last
    end
  end
  text = text .. markdown:sub(at + 1)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(text:gsub("\n+$", ""), "\n"))

  local function place(offset)
    local row = select(2, text:sub(1, offset):gsub("\n", ""))
    return row, offset - vim.api.nvim_buf_get_offset(buf, row)
  end
  local targets = {}
  for _, link in ipairs(links) do
    local row, column = place(link.first)
    local end_row, end_col = place(link.last)
    local look = { end_row = end_row, end_col = end_col, hl_group = "Underlined" }
    targets[vim.api.nvim_buf_set_extmark(buf, namespace, row, column, look)] = link.target
  end
  return targets
end

--- The window of a file, the latest first; nil if there is none.
local function code_window()
  local windows = { vim.fn.win_getid(), vim.fn.win_getid(vim.fn.winnr("#")), unpack(vim.api.nvim_tabpage_list_wins(0)) }
  return vim.iter(windows):find(function(window)
    return window ~= 0 and vim.fn.win_gettype(window) == "" and vim.bo[vim.api.nvim_win_get_buf(window)].buftype == ""
  end)
end

--- Follows the link under the cursor, else the next on its line, else the last on its line.
local function follow(targets)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local marks = vim.api.nvim_buf_get_extmarks(0, namespace, { row - 1, 0 }, { row - 1, -1 }, { details = true })
  local mark = vim.iter(marks):find(function(mark)
    return mark[4].end_col > column
  end) or marks[#marks]
  local target = mark and targets[mark[1]]
  if not target then
    notify.info("no link on this line")
  elseif target:match("^https?://") then
    vim.ui.open(target)
  elseif target:match("^file:") then
    local line = tonumber(target:match("#L(%d+)")) or 1
    vim.api.nvim_set_current_win(code_window() or vim.api.nvim_open_win(0, false, { split = "left" }))
    vim.cmd("normal! m'")
    vim.api.nvim_win_set_buf(0, vim.uri_to_bufnr((target:gsub("#.*", ""))))
    vim.bo.buflisted = true
    vim.cmd(("normal! %dG^zv"):format(line))
  end
end

--- Shows `markdown` beside the code. The cursor stays where it is: the user may be typing by now.
function M.show(root, markdown)
  local buf = vim.api.nvim_create_buf(false, true)
  local targets = fill(buf, markdown)
  local old = vim.fn.bufnr("^" .. NAME .. "$")
  local window = vim.fn.bufwinid(old)
  if window == -1 then
    local code = code_window()
    local width = code and vim.api.nvim_win_get_width(code) or vim.o.columns
    window = vim.api.nvim_open_win(buf, false, { win = code or -1, split = width >= 120 and "right" or "below" })
  end
  vim.api.nvim_win_set_buf(window, buf)
  if vim.api.nvim_buf_is_valid(old) then
    vim.api.nvim_buf_delete(old, { force = true })
  end
  vim.api.nvim_buf_set_name(buf, NAME)
  vim.b[buf].sidecar_root = root
  vim.bo[buf].modeline = false
  vim.bo[buf].modifiable = false
  vim.bo[buf].filetype = "markdown"
  for name, value in pairs({ wrap = true, linebreak = true, breakindent = true, number = false, signcolumn = "no" }) do
    vim.wo[window][0][name] = value
  end
  vim.keymap.set("n", "q", "<C-w>c", { buffer = buf, desc = "Close the answer" })
  vim.keymap.set("n", "<CR>", function()
    follow(targets)
  end, { buffer = buf, desc = "Follow the link" })
end

return M
