xp a[2], out[2];
function work() {
    xp unread[40];
    xp table[12] = {5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0x321};
    unread[a[0] & 31] = 0x777;
    out[0] = 0x777;
    out[1] = table[11];
    out[0] = a[1];
}
work();
// in a = 3 4
// expect out = 4 801
// code 0 0x777
// code st16 .* = 0x321
