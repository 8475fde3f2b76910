-- Messages to the user.

local M = {}

local function at(level)
  return function(text)
    vim.notify("Sidecar: " .. text, level)
  end
end

M.info = at(vim.log.levels.INFO)
M.warn = at(vim.log.levels.WARN)
M.error = at(vim.log.levels.ERROR)

return M
