#include "compiler/tungsten/opt/accesses.h"

void accesses_add(RecentAccesses *accesses, Value *access) {
    if (accesses->count == MOST_ACCESSES) {
        accesses->count--;
        for (int i = 0; i < accesses->count; i++) accesses->items[i] = accesses->items[i + 1];
    }
    accesses->items[accesses->count++] = access;
}

Value *accesses_find(const RecentAccesses *accesses, Footprint footprint) {
    for (int i = 0; i < accesses->count; i++)
        if (footprints_are_equal(ir_footprint(accesses->items[i]), footprint))
            return accesses->items[i];
    return NULL;
}

void accesses_forget(RecentAccesses *accesses, const Value *value,
                     bool (*touches)(const Value *value, Footprint footprint)) {
    if (ir_is_inert(value)) return;
    int kept = 0;
    for (int i = 0; i < accesses->count; i++)
        if (!touches(value, ir_footprint(accesses->items[i])))
            accesses->items[kept++] = accesses->items[i];
    accesses->count = kept;
}

void accesses_intersect(RecentAccesses *accesses, const RecentAccesses *others) {
    int kept = 0;
    for (int i = 0; i < accesses->count; i++) {
        bool found = false;
        for (int k = 0; k < others->count; k++) found |= others->items[k] == accesses->items[i];
        if (found) accesses->items[kept++] = accesses->items[i];
    }
    accesses->count = kept;
}
