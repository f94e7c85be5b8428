// Each PE adds one to the count that passes along its row.
socket from, out;

out[] <- (u32)from[] + 1:u32;
