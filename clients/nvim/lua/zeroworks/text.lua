-- Making stored text fit to show. People edit session files, so a field may hold anything.

local M = {}

local CODE_POINT = "[^\128-\191][\128-\191]*"
local UTF8 = (vim.lpeg.utfR(0, 0xD7FF) + vim.lpeg.utfR(0xE000, 0x10FFFF)) ^ 0 * -1
local AGES = { { "y", 31536000 }, { "mo", 2592000 }, { "d", 86400 }, { "h", 3600 }, { "m", 60 } }

--- Any value as a string.
function M.of(value)
  if type(value) == "table" then
    return vim.json.encode(value)
  end
  return (value == nil or value == vim.NIL) and "" or tostring(value)
end

--- The objects in what should be a list of them.
function M.objects(value)
  local is_list = type(value) == "table" and vim.islist(value)
  return vim.tbl_filter(function(each)
    return type(each) == "table"
  end, is_list and value or {})
end

--- Buffer lines, without colour codes and carriage returns.
function M.lines(value)
  local plain = M.of(value)
  if plain:find("\27", 1, true) or plain:find("\r", 1, true) then
    plain = plain:gsub("\27%[[%d;]*m", ""):gsub("\r", "")
  end
  return vim.split(plain, "\n", { plain = true })
end

function M.length(text)
  return #text - select(2, text:gsub("[\128-\191]", ""))
end

--- What follows the first `count` code points.
function M.after(text, count)
  return (text:gsub(CODE_POINT, "", count))
end

function M.one_line(value, longest)
  local line = vim.trim((M.of(value):sub(1, 4000):gsub("[%z\1-\32\127]+", " ")))
  local rest = M.after(line, longest or 500)
  return rest == "" and line or line:sub(1, #line - #rest) .. "…"
end

function M.is_utf8(text)
  return UTF8:match(text) ~= nil
end

function M.reference(session)
  return session.workspace .. "/" .. session.id
end

function M.title(session)
  return M.one_line(session.name or session.preview or "(new session)", 80)
end

function M.absolute(path)
  return vim.fs.normalize(vim.fn.fnamemodify(path, ":p"), { expand_env = false })
end

function M.directory(session)
  local path = session.workingDirectory
  return path and vim.fn.fnamemodify(M.one_line(path), ":~") or "no directory"
end

function M.age(timestamp)
  local seconds = os.time() - timestamp / 1000
  for _, unit in ipairs(AGES) do
    if seconds >= unit[2] then
      return math.floor(seconds / unit[2]) .. unit[1]
    end
  end
  return "now"
end

return M
