// It is refused as it would be without checks, although checked code takes no memory.
// with check
xp a[24574]; // error: the kernel does not fit in memory
i in [0, 100) a[i] <- i;
