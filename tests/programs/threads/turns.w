// Splitting these transfers would deadlock: each answer is needed for the next question.
// loop tx rx
xp socket tx, rx;
xp a[41] = {1};
i in [0, 40) { tx[] <- a[i]; a[i + 1] <- rx[]; }
// expect a = 1*41
// code its transfers take turns
