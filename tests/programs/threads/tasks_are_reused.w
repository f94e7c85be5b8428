// loop tx rx
xp socket tx, rx;
xp out[2];
inline function relay(xp k) {
    parallel {
        { tx[] <- k; tx[] <- out[1]; }
        { xp first = rx[]; out[0] <+- first * rx[]; }
    }
    out[1] <+- 1;
}
inline function five(xp k) { relay(k); relay(k); relay(k); relay(k); relay(k); }
five(1); five(1); five(1); five(1); five(2);
// expect out = 410 25
// code 2 ^task 
// code 25 actvt 0x9
