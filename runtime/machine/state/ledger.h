// Each gang keeps a ledger of what its work has cost, and of what it would have cost lone PEs.
// These prices, in tenths of a nanosecond, are rough: where they could mislead, either choice is
// about as good.
#pragma once

#include "runtime/machine/state/gang.h"

typedef struct Price {
    int32_t together; // once for all the lanes
    int32_t alone;    // for each
} Price;

#define PRICE_VISIT ((Price){300, 0})
#define PRICE_COHORT ((Price){80, 0}) // for looking at one during a visit
#define PRICE_RUN ((Price){250, 0})
#define PRICE_TRANSLATED_UOP ((Price){50, 2})
#define PRICE_INTERPRETED_UOP ((Price){50, 30})
#define PRICE_SCATTERED_ACCESS ((Price){20, 2})
#define PRICE_SWEEP ((Price){200, 40})
#define PRICE_WIDE_ELEMENTS ((Price){260, 2}) // for 8 of them
#define PRICE_FUSED_ELEMENTS ((Price){120, 2})
#define PRICE_SERIAL_ELEMENTS ((Price){300, 50})
#define PRICE_SERIAL_HALVES ((Price){500, 400})
#define PRICE_BATCH ((Price){200, 0})
#define PRICE_ALIGNMENT ((Price){600, 0}) // of one lane's ring
#define PRICE_INLINE_TRANSFER ((Price){200, 10})
#define PRICE_TRANSFER ((Price){200, 500})
#define PRICE_ELEMENT ((Price){50, 35})
#define PRICE_EXCHANGE ((Price){3000, 2000})

INLINE void ledger_charge(Gang *gang, Price price, Lanes lanes, int64_t times) {
    gang->cost_together += times * price.together;
    gang->cost_alone += times * price.alone * __builtin_popcountll(lanes);
}
