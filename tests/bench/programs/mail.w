// Trades messages of eight values with the PE opposite.
xp param SIDE, ROUNDS;
u32 socket mail;
u16 row[1] address(0x7c45), column[1] address(0x7c46);
u32 payload[n=8] = {0, 1, 2, 3, 4, 5, 6, 7};
u32 total[n=1];
u32 header = (u32)(SIDE - 1 - column[0]) << 20 | (u32)(SIDE - 1 - row[0]) << 8 | 8;
round in [0, ROUNDS) {
    mail[] <- header;
    i in [0, 8) mail[] <- payload[i];
    u32 from = mail[];
    i in [0, 8) total[0] <+- mail[];
}
