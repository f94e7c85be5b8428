socket from;
u32 count[n=1];

count[0] <- (u32)from[] + 1:u32;
