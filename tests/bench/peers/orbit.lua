local inside
for _ = 1, 300 do
  inside = 0
  for row = 0, 31 do
    for column = 0, 31 do
      local cx, cy = column * 0.015625 - 0.375, row * 0.015625 - 0.25 + row % 2 * 2
      local x, y, steps = 0, 0, 0
      while steps < 200 and x * x + y * y < 4 do
        x, y = x * x - y * y + cx, 2 * x * y + cy
        steps = steps + 1
      end
      if steps == 200 then inside = inside + 1 end
    end
  end
end
print(inside)
