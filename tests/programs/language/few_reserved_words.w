typedef xp pair[2];
typedef u16 word;
union { sp sp; xp xp[2]; } pun;
struct { xp base, len, flip; } record;
xp bank[2] bank(0) = {1, 2}, control[1], counter[1], in[2] = {3, 4}, address[1], out[9];
xp x = -8, reset = 1, stream = 2, filter = 3, fifo = 4, socket = 5, param = 6, n = 7, forever = 0;
function dot(xp in[], pair wavelet) -> xp { return in[0] * wavelet[1]; }
let i in [0, 2);

∀i in[i] <+- 1;
stream in [0, 2) counter[0] <+- stream;
pun.sp = -2.0;
record.base = 5;
main {
    out[0] = dot(in, bank);
    out[1] = x x>> 1;
    out[2] = (xp) x>>1;
    out[3] = x>>14;
    out[4] = reset ? 1:n;
    out[5] = pun.xp[1] x>> 14;
    out[6] = (word) - 1 > 0 ? bank[counter[0]] : 0;
    out[7]<-1;
    out[8] = record.base + stream + filter + fifo + socket + param + forever;
}
// expect out = 8 -4 32764 3 1 -1 2 1 25
