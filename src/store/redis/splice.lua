-- Replaces the ends of logs, each only if it is exactly as expected.
-- KEYS: the logs (in one slot, on Redis Cluster).
-- ARGV: four for each log: offset, expected end, replacement, and '1' to keep no spare room.
-- Returns for each log 1 if its end is now the replacement, and otherwise 0.
local done = {}
for i, key in ipairs(KEYS) do
  local offset, expected, replacement = ARGV[4 * i - 3], ARGV[4 * i - 2], ARGV[4 * i - 1]
  local found = redis.call('GETRANGE', key, offset, '-1')
  if found ~= expected and found ~= replacement then
    done[i] = 0
  else
    -- A repeat writes again, so that a WAIT after it has something to wait for.
    if ARGV[4 * i] == '1' or #replacement < #found then
      local start = offset == '0' and '' or redis.call('GETRANGE', key, 0, offset - 1)
      redis.call('SET', key, start .. replacement)
    else
      redis.call('SETRANGE', key, offset, replacement)
    end
    done[i] = 1
  end
end
return done
