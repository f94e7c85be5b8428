xp a[4] address(0x100) = {1, 1, 1, 1};
xp b[4] address(0x102) = {1, 2};          // error: 'b' shares words with 'a', but gives them other
xp inner[1] address(&a);
xp c[4] = {1};
xp d[2] address(&c) = {1, 2};             // error: 'd' shares words with 'c'
xp const table[2] = {1, 2};
xp view[2] address(&table);               // error: 'view' is written, but shares words with the constant table 'table'
view[0] = 9;
xp const walked[2] = {1, 2};              // error: 'walked' is written, but is a constant table
iterator it = ∀i in [0, 2) walked[i];
it[] <- 3;
xp store[4];
xp fifo queue = {.mem=store};             // error: 'store', which therefore cannot be given a '.base'
store.base = 0x200;
