// A thread that has returned out of `forever` is no longer endless, so its wait is a deadlock.
// loop tx rx
// status 3
// says return_from_forever.w:17
xp socket tx, rx;
xp got[n=1];
function first_large() -> xp {
    forever {
        xp v = rx[];
        if (v > 1) return v;
    }
}

tx[] <- 1;
tx[] <- 2;
got[0] = first_large();
got[0] <- rx[];
