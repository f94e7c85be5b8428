xp socket tx, rx, tx2, rx2;
xp word[1], out[2];
parallel {
    {
        out[0] = word[0];
        xp go = rx[];
        out[1] = word[0] + go;
    }
    {
        xp late = rx2[];
        word[0] = late;
        tx[] <- 1;
    }
    { i in [0, 50) { } tx2[] <- 40; }
}
// loop tx rx
// loop tx2 rx2
// in word = 7
// expect out = 7 41
