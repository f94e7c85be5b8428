// with check
// loop tx rx
// loop there back
// in a = 1 2 3 4 5 6 7 8
// in at = 0
xp socket tx, rx, there, back;
xp a[8], b[2][4], at[1], room[8], c[1], out[3];
xp fifo q = {.mem=room};
parallel { i in [0, 8) tx[] <- a[i]; i in [0, 8) a[i] <- rx[] + 10; }
parallel { i in [0, 4) tx[] <- b[at[0]][i]; i in [0, 4) b[at[0]][i] <- rx[] + 1; }
// A socket is handed from one branch to the other.
parallel {
    tx[] <- 1;
    { xp got = rx[]; tx[] <- got + 1; out[0] <- rx[]; }
}
i in [0, ∞) q[] <- back[];
parallel {
    { out[1] <- q[]; out[2] <- c[0]; }
    { c[0] <- 6; there[] <- 5; }
}
// expect a = 11 12 13 14 15 16 17 18
// expect b = 1*4 0*4
// expect out = 2 5 6
