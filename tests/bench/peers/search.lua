local band, rshift = bit.band, bit.rshift
local table, seed, total = {}, 1, 0
for i = 0, 511 do table[i] = 7 * i + band(i, 3) end
for _ = 1, 3000 do
  for k = 0, 999 do
    seed = (seed * 13 + 5) % 2048
    local low, high = 0, 512
    while high - low > 1 do
      local middle = rshift(low + high, 1)
      if table[middle] <= seed then low = middle else high = middle end
    end
    local a, b = low + 1, k % 64 + 20
    while a ~= b do if a > b then a = a - b else b = b - a end end
    total = (total + a + low) % 8192
  end
end
print(total)
