-- Edits k.w in Neovim, and writes what the editor then holds to seen.json.
local seen = {}

local function ask(method, params)
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000))
  return reply.result
end

local function wait_for(condition)
  assert(vim.wait(60000, condition, 10))
end

wait_for(function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
seen.marked = vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col)

vim.api.nvim_buf_set_text(0, found.lnum, found.col, found.lnum, found.end_col, { "total" })
wait_for(function() return #vim.diagnostic.get(0) == 0 end)

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.definition()
wait_for(function() return vim.fn.line(".") ~= found.lnum + 1 end)
seen.defined = vim.api.nvim_win_get_cursor(0)
seen.hover = ask("hover", { position = { line = seen.defined[1] - 1, character = 10 } }).contents.value
seen.filetype = vim.bo.filetype

if vim.fn.has("nvim-0.11") == 1 then
  wait_for(function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) == 1 end)
  seen.hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label
end
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
