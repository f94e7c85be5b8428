// The array is overwritten while its send is held up.
// with check
// loop tx rx
// loop there back
xp socket tx, rx, there, back;
xp a[40], out[40], room[1];
xp fifo done = {.mem=room};
parallel {
    i in [0, 40) there[] <- a[i];
    i in [0, 40) tx[] <- 7;
    { i in [0, 40) a[i] <- rx[]; done[] <- 1; }
    { xp go = done[]; i in [0, 40) out[i] <- back[]; }
}
// status 5
// says of a is read at race_between_transfers.w:9, and written at race_between_transfers.w:11
