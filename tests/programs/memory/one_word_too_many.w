xp a[24573]; // error: it needs 24577 words
a[24572] <- 1;
