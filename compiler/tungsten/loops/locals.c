// A local array belongs to one round of a loop only if each round fills it. One that does not may
// hold what the last round left, or the zeros that it started with, as the rim of a padded row
// does.
#include "compiler/tungsten/loops/rewrites.h"

typedef struct Filling {
    const Variable *array;
    const Place *store;
} Filling;

static bool is_other_use(const Expr *expr, void *context) {
    const Filling *filling = context;
    return is_load_of(expr, filling->array) && !same_place(expr->place, filling->store);
}

// The store that a statement starts its use of the array with, if it then keeps to that element.
static const Place *first_store(const Stmt *stmt, const Variable *array) {
    const Stmt *first = stmt;
    if (stmt->kind == STMT_LOOP)
        for (first = stmt->loop.body; first && !count_mentions(first, array);) first = first->next;
    if (!first || first->kind != STMT_ASSIGN || first->assign.place->variable != array ||
        count_mentions(first, array) > 1)
        return NULL;
    return any_expr(stmt, is_other_use, &(Filling){array, first->assign.place})
               ? NULL
               : first->assign.place;
}

bool is_filled_first(const Variable *array, const Stmt *list) {
    int64_t words = array->type->words, left = words;
    g_autofree bool *filled = g_new0(bool, words);
    for (; list && left; list = list->next) {
        if (!count_mentions(list, array)) continue;
        const Place *store = first_store(list, array);
        if (!store) return false;
        bool repeats = list->kind == STMT_LOOP;
        Linear address = address_of(store);
        int64_t stride = repeats ? take_term(&address, list->loop.index) : 0;
        int rounds = repeats ? constant_rounds(list) : 1;
        if (!linear_is_constant(&address) || rounds == UNSET) return false;
        if (repeats) address.constant += stride * number_of(list->loop.lower);
        for (; rounds--; address.constant += stride) {
            for (int64_t word = address.constant; word < address.constant + store->type->words;
                 word++) {
                if (word < 0 || word >= words) return false;
                left -= !filled[word];
                filled[word] = true;
            }
        }
    }
    return !left;
}
