// Every dividend, against the dividing instructions.
s16 d[9];
xp wrong[1];
inline function try(s16 x) {
    wrong[0] += (x / 3:s16 != x / d[0]) + (x % 3:s16 != x % d[0]);
    wrong[0] += (x / 7:s16 != x / d[1]) + (x % 7:s16 != x % d[1]);
    wrong[0] += (x / 10:s16 != x / d[2]) + (x % 10:s16 != x % d[2]);
    wrong[0] += (x / 97:s16 != x / d[3]) + (x % 97:s16 != x % d[3]);
    wrong[0] += (x / 32767:s16 != x / d[4]) + (x % 32767:s16 != x % d[4]);
    wrong[0] += (x / -1:s16 != x / d[5]) + (x % -1:s16 != x % d[5]);
    wrong[0] += (x / -4:s16 != x / d[6]) + (x % -4:s16 != x % d[6]);
    wrong[0] += (x / -7:s16 != x / d[7]) + (x % -7:s16 != x % d[7]);
    wrong[0] += (x / (s16)(-32768) != x / d[8]) + (x % (s16)(-32768) != x % d[8]);
}
i in [0, 256) j in [0, 256) try((s16)(256 * i + j));
// in d = 3 7 10 97 32767 -1 -4 -7 -32768
// expect wrong = 0
// code 9 idiv16
// code 9 imod16
