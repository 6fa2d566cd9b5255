-- Makes writes together, if every expectation before them holds.
-- KEYS: one for each operation, all in one slot.
-- ARGV: three for each operation: its name and two arguments, unused ones empty.
-- Returns 1, or 0 if an expectation failed. An empty expected value means absent.
for i, key in ipairs(KEYS) do
  local op, a, b = ARGV[3 * i - 2], ARGV[3 * i - 1], ARGV[3 * i]
  if op == 'expect' then
    if (redis.call('GET', key) or '') ~= a then return 0 end
  elseif op == 'expect_field' then
    if (redis.call('HGET', key, a) or '') ~= b then return 0 end
  elseif op == 'set_for' then
    redis.call('SET', key, a, 'PX', b)
  elseif op == 'DEL' then
    redis.call(op, key)
  elseif op == 'HSET' or op == 'ZADD' then
    redis.call(op, key, a, b)
  else
    redis.call(op, key, a)
  end
end
return 1
