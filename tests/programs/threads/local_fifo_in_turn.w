// loop s
xp socket s;
xp o[3];
function delay() -> xp {
    xp store[4];
    xp fifo held = {.mem=store};
    held[] <- s[];
    s[];
    return held[];
}
parallel { o[0] = delay(); k in [0, 2) s[] <- 1; }
parallel { k in [0, 2) s[] <- 2; o[1] = delay(); }
k in [0, 2) s[] <- 3;
o[2] = delay();
// expect o = 1 2 3
