// How far an innermost loop is unrolled, if memory allows. Sizes are in instructions, and 0 rounds
// stands for a number that is known only at run time.
#pragma once

#include <stdbool.h>

enum { BOOKKEEPING = 3 }; // a round's step, test and branch

bool unrolls_completely(int size, int rounds);
int unrolled_copies(int size, int rounds); // that share one test
