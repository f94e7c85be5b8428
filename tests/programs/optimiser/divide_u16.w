// Every dividend, against the dividing instructions.
u16 d[6];
xp wrong[1];
inline function try(u16 x) {
    wrong[0] += (x / 3:u16 != x / d[0]) + (x % 3:u16 != x % d[0]);
    wrong[0] += (x / 7:u16 != x / d[1]) + (x % 7:u16 != x % d[1]);
    wrong[0] += (x / 14:u16 != x / d[2]) + (x % 14:u16 != x % d[2]);
    wrong[0] += (x / 1000:u16 != x / d[3]) + (x % 1000:u16 != x % d[3]);
    wrong[0] += (x / 32769:u16 != x / d[4]) + (x % 32769:u16 != x % d[4]);
    wrong[0] += (x / 65535:u16 != x / d[5]) + (x % 65535:u16 != x % d[5]);
}
i in [0, 256) j in [0, 256) try((u16)(256 * i + j));
// in d = 3 7 14 1000 32769 65535
// expect wrong = 0
// code 6 udiv16
// code 6 umod16
