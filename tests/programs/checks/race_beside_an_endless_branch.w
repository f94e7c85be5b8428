// with check
// loop tx rx
// loop there back
xp socket tx, rx, there, back;
xp a[2][4], at[1], out[1];
i in [0, 4) tx[] <- i;
there[] <- 1;
parallel {
    i in [0, 4) a[at[0]][i] <- rx[];
    forever { out[0] <- back[] + a[0][2]; }
}
// status 5
// says word 2 of a
