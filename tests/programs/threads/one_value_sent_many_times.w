// A transfer's scalar stays in its register from one element to the next.
// loop tx rx
// in a = 7 9
xp socket tx, rx;
xp a[2], got[6], last[1];
xp v = a[0] * a[1];
i in [0, 6) tx[] <- v;
i in [0, 6) got[i] <- rx[];
parallel {
    i in [0, 6) tx[] <- got[i] + i;
    { xp kept = 0; i in [0, 6) kept <- rx[]; last[0] = kept + v; }
}
// expect got = 63*6
// expect last = 131
