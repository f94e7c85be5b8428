// loop tx rx
xp socket tx, rx;
xp v = rx[];
tx[] <- v;
// status 3
// says waits_on_its_own_line.w:3
