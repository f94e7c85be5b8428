sp x[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, out[1];
sp a = x[0], b = x[1], c = x[2], d = x[3], e = x[4], f = x[5];
sp g = x[6], h = x[7], i = x[8], j = x[9], k = x[10], l = x[11];
while (a < 5.0) {
    sp first = a;
    a = b; b = c; c = d; d = e; e = f; f = g; g = h; h = i; i = j; j = k; k = l; l = first;
    k <+- i * j;
}
out[0] = a + b + c + d + e + f + g + h + i + j + k + l;
// expect out = 220213250
// code __frame_slots
