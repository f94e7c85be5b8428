// A body of one operation is a single instruction, even where it reads what it wrote.
xp smear[12] = {1, 2, 3}, prefix[6] = {1, 2, 3, 4, 5, 6}, pull[5] = {1, 2, 3, 4, 5}, back[4];
i in [0, 9) smear[i + 3] <- smear[i];
i in [1, 6) prefix[i] <+- prefix[i - 1];
i in [0, 4) pull[i] <- pull[i + 1] + pull[0];
i in [0, 4) back[3 - i] <- prefix[i];
// expect smear = 1 2 3 1 2 3 1 2 3 1 2 3
// expect prefix = 1 3 6 10 15 21
// expect pull = 3 6 7 8 5
// expect back = 10 6 3 1
// code 4 one vector instruction
// code 0 jnc
