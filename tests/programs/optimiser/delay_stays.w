i in [0, 10) { }
// code jnc
// code 0 unrolled
