-- Replaces the ends of logs, each only if it is exactly as expected.
-- KEYS: the logs (in one slot, on Redis Cluster).
-- ARGV: three for each log: offset, expected end and replacement. Then the number, from 1, of each log that is to be
-- written whole, since it shrinks or should keep no spare room.
-- Returns the numbers of the logs whose end is not now the replacement.
local call, args, is_whole, refused = redis.call, ARGV, {}, {}
for i = 3 * #KEYS + 1, #args do is_whole[tonumber(args[i])] = true end
for i, key in ipairs(KEYS) do
  local offset, replacement = args[3 * i - 2], args[3 * i]
  local log = is_whole[i] and (call('GET', key) or '')
  local found = log and log:sub(offset + 1) or call('GETRANGE', key, offset, '-1')
  -- A repeat writes again, so that a WAIT after it has something to wait for.
  if found ~= args[3 * i - 1] and found ~= replacement then
    refused[#refused + 1] = i
  elseif log then
    call('SET', key, log:sub(1, tonumber(offset)) .. replacement)
  else
    call('SETRANGE', key, offset, replacement)
  end
end
return refused
