// loop tx rx
xp socket tx, rx;
xp store[64], got[50];
xp fifo held = {.mem=store};
k in [0, ∞) held[] <- rx[] + 1;
i in [0, 50) tx[] <- 6;
i in [0, 50) got[i] <- held[];
// expect got = 7*50
// code \.length=32767
// code 1 ^task 
// code ^independent;
