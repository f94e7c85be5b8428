// The border that is received, the edge that is sent and the inside lie apart.
// with check
// loop tx rx
sp socket tx, rx;
sp u[10][10], out[1];
parallel {
    i in [1, 9) tx[] <- u[i][8];
    i in [1, 9) u[i][0] <- rx[] + 1.0;
    i in [2, 8) j in [2, 8) u[i][j] <- 2.0;
}
out[0] <- u[1][0] + u[2][2];
// expect out = 3
// code 0 ^ +(watch|bound|trap)
// code 2 this thread is a microthread
