-- Long work, spread over server steps. Work is counted in nodes of ground visited.

local task = {}
local allowance = 0

---Counts work without stopping. It may be called outside a task.
---@param work number
function task.charge(work) allowance = allowance - work end

---Counts work, and waits for the next step if this one's budget is spent.
---@param work number
function task.spend(work)
  allowance = allowance - work
  if allowance <= 0 then coroutine.yield() end
end

---@param thread thread
---@param budget number
---@return any # What the task returned, or nil while it goes on.
function task.resume(thread, budget)
  allowance = budget
  local is_valid, result = coroutine.resume(thread)
  if not is_valid then error(debug.traceback(thread, result), 0) end
  return result
end

return task
