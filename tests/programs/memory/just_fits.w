// The data, one store and the end of the task take every word.
xp a[24572];
a[24571] <- 1;
// code ^origin 0x5ffc;
