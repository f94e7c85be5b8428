// loop tx rx
// loop out in
xp socket tx, rx, out, in;
xp got[40], scale[1] = {3};
xp factor = scale[0], count = 0;
parallel {
    i in [0, 40) tx[] <- i * factor;
    i in [0, 40) { xp v = rx[]; if (v & 1) v = -v; out[] <- v; }
    i in [0, 40) { got[i] <- in[]; count += 1; }
}
scale[0] <- count + got[39];
// expect scale = -77
// code 2 actvt
// code ^independent;
// code 0 yield
