-- Makes writes together, if every expectation before them holds.
-- KEYS: those of each command in turn, all in one slot.
-- ARGV: for each command its name, its numbers of keys and of arguments, and those arguments.
--   MGET has the expected value of each key, HMGET each field with its expected value, and MSET each key's value.
-- Returns 1, or 0 if an expectation failed. An empty expected value means absent.
local key, at = 1, 1
while at <= #ARGV do
  local name, keys, count = ARGV[at], tonumber(ARGV[at + 1]), tonumber(ARGV[at + 2])
  local args, list = {unpack(ARGV, at + 3, at + 2 + count)}, {}
  if name == 'MGET' then
    for i, found in ipairs(redis.call(name, unpack(KEYS, key, key + keys - 1))) do
      if (found or '') ~= args[i] then return 0 end
    end
  elseif name == 'HMGET' then
    for i = 1, count / 2 do list[i] = args[2 * i - 1] end
    for i, found in ipairs(redis.call(name, KEYS[key], unpack(list))) do
      if (found or '') ~= args[2 * i] then return 0 end
    end
  elseif name == 'MSET' then
    for i = 1, keys do list[2 * i - 1], list[2 * i] = KEYS[key + i - 1], args[i] end
    redis.call(name, unpack(list))
  else
    redis.call(name, KEYS[key], unpack(args))
  end
  key, at = key + keys, at + 3 + count
end
return 1
