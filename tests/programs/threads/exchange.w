// loop tx rx
// loop up down
sp socket tx, rx, up, down;
sp u[3][4];
// in u = 1 2 3 4 5 6 7 8 9 10 11 12
parallel {
    i in [0, 3) tx[] <- u[i][1];
    i in [0, 3) u[i][0] <- rx[] * 2.0;
    up[] <- u[0][2];
    u[2][3] <- down[];
}
// expect u = 4 2 3 4 12 6 7 8 20 10 11 3
// code 4 is a microthread
// code 1 join 0xf;
// code ^independent;
// code 0 actvt|setd|lds
