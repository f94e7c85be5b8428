// What the main thread does before a background transfer starts is no rival to it.
// loop tx rx
// loop out in
xp socket tx, rx, out, in;
xp got[20];
tx[] <- 3;
xp scale = rx[];
k in [0, ∞) out[] <- rx[] * scale;
parallel { i in [0, 20) tx[] <- 5; i in [0, 20) got[i] <- in[]; }
// expect got = 15*20
// code 3 is a microthread
// code ^independent;
