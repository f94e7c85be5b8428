// loop s
xp socket s;
xp o[2];
function delay() -> xp {
    xp store[4];
    xp fifo held = {.mem=store}; // error: threads that run at once call 'delay'
    held[] <- s[];
    s[];
    return held[];
}
parallel { o[0] = delay(); o[1] = delay(); }
