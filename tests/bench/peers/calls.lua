local rshift = bit.rshift
local heap, moves, seed, answer = {}, 0, 0, 0
for i = 1, 255 do heap[i] = 0 end
local function sink(value)
  local least, at, child = heap[1], 1, 2
  while child < 255 do
    if heap[child + 1] < heap[child] then child = child + 1 end
    if heap[child] < value then
      heap[at] = heap[child]
      at, child, moves = child, 2 * child, (moves + 1) % 1024
    else
      child = 255
    end
  end
  heap[at] = value
  if least > 4000 then
    for i = 1, 255 do heap[i] = heap[i] - 4000 end
    least = least - 4000
  end
  return least
end
for _ = 1, 2000 * 500 do
  seed = (seed * 21 + 3) % 1024
  local a = sink(heap[1] + seed)
  local b = sink(a + rshift(seed, 1))
  local c = sink(b + rshift(seed, 2))
  answer = (answer + sink(c + rshift(seed, 3)) + moves) % 8192
end
print(answer)
