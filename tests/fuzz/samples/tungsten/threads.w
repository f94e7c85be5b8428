xp socket rx, tx;
xp routes[24] address(0x7c00), ready[1], view[4];
function relay(xp count) -> xp { i in [0, count) tx[] <- rx[] + 1; return count; }
view.base = routes.base + 4;
parallel {
    { while (ready[0] == 0) {} view[1] = relay(3); }
    ready[0] = relay(2);
    forever dispatch(rx) { wavelet() { tx[] <- 1; } }
}
