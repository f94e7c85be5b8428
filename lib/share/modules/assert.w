// Stops the PE unless `holds`. Scheelite makes each call a fault at the caller's line. This body is
// for other compilers, under which the PE goes no further.
function assert(u1 holds) {
    while (!holds) {}
}
