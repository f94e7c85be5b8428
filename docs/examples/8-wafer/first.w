socket out;

out[] <- 1:u32;
