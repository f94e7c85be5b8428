// A return out of one `forever` into another leaves the thread endless.
// loop tx rx
// expect got = 2
xp socket tx, rx;
xp got[n=1];
function first_large() -> xp {
    forever {
        xp v = rx[];
        if (v > 1) return v;
    }
}

tx[] <- 2;
forever {
    got[0] = first_large();
    got[0] <- rx[];
}
