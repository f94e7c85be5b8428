// A loop that can be left is not endless, so a wait in it is a deadlock.
// loop s
// status 3
// says forever_that_can_return.w:8
xp socket s;
xp o[1];
function wait() {
    forever { xp v = s[]; if (v == 7) return; }
}
s[] <- 1;
wait();
o[0] = 1;
