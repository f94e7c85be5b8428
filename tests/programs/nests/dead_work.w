xp a[100];
xp unused = 0;
i in [0, 100) j in [0, 100) unused = a[i] + a[j];
i in [0, 100) {}
// code 1 jnc
// code w:4: .*kept as a delay
