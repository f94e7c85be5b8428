// Variables share words when they are pinned together, when one overlays another, and when two
// kernels on one PE both declare them. What their declarations promise must then agree.
#include "compiler/tungsten/front/checker.h"

// The words of a variable, counted from address 0 if it is pinned, and else from its root's first.
typedef struct Extent {
    const Variable *space; // the root; NULL for all that is pinned
    uint32_t first, end;
    const Variable *variable;
    const Promise *promise; // NULL for a variable that some statement writes
} Extent;

static void add_extent(GArray *extents, const Variable *variable, const Promise *promise) {
    const Variable *root = variable_root(variable);
    bool pinned = root->address != UNSET;
    uint32_t first = pinned ? root->address : 0;
    Extent extent = {pinned ? NULL : root, first, first + variable->type->words, variable, promise};
    if (is_reached(variable->owner) && variable->type->words) g_array_append_val(extents, extent);
}

static int space_number(const Extent *extent) { return extent->space ? extent->space->id : UNSET; }

static int in_order_of_place(gconstpointer first, gconstpointer second) {
    const Extent *a = first, *b = second;
    return a->space != b->space ? space_number(a) - space_number(b) : (int)(a->first - b->first);
}

static Span span_of(const Extent *extent) {
    return extent->promise ? extent->promise->span : extent->variable->span;
}

static bool report_values(Checker *checker, const Promise *one, const Promise *other) {
    const Promise *later = one->number > other->number ? one : other;
    const Promise *earlier = later == one ? other : one;
    const char *name = later->variable->name;
    if (strcmp(name, earlier->variable->name) == 0 && later->span.source != earlier->span.source)
        diag_error(checker->diagnostics, later->span,
                   "'%s' has other initial values in the kernel that shares this PE", name);
    else
        diag_error(checker->diagnostics, later->span,
                   "'%s' shares words with '%s', but gives them other initial values", name,
                   earlier->variable->name);
    diag_note(checker->diagnostics, earlier->span, "the first values are given here");
    return false;
}

static uint16_t promised_word(const Extent *extent, uint32_t at) {
    uint32_t offset = at - extent->first;
    return offset < extent->promise->count ? extent->promise->words[offset] : 0;
}

// Of the promises that have started, all agree so far with the one that reaches furthest. Only its
// listed words and the new one's can differ, as the rest are zeros.
static bool values_agree(Checker *checker, const Extent *furthest, const Extent *next) {
    uint32_t listed =
        MAX(furthest->first + furthest->promise->count, next->first + next->promise->count);
    for (uint32_t at = next->first; at < MIN(listed, MIN(furthest->end, next->end)); at++)
        if (promised_word(furthest, at) != promised_word(next, at))
            return report_values(checker, furthest->promise, next->promise);
    return true;
}

static bool stays_constant(Checker *checker, const Extent *table, const Extent *written) {
    if (table->end <= written->first || written->end <= table->first ||
        (table->variable == written->variable && table->promise->is_computed))
        return true;
    const char *name = written->variable->name;
    if (strcmp(name, table->variable->name) == 0)
        diag_error(checker->diagnostics, span_of(written),
                   "'%s' is written, but is a constant table", name);
    else
        diag_error(checker->diagnostics, span_of(written),
                   "'%s' is written, but shares words with the constant table '%s'", name,
                   table->variable->name);
    diag_note(checker->diagnostics, span_of(table), "the table is declared here");
    return false;
}

static const Extent *further(const Extent *known, const Extent *next) {
    return known && known->end >= next->end ? known : next;
}

// Returns where the next space starts.
static const Extent *check_space(Checker *checker, const Extent *first, const Extent *end) {
    const Extent *promised = NULL, *table = NULL, *written = NULL, *next = first;
    for (bool sound = true; next < end && next->space == first->space; next++) {
        if (!next->promise) {
            sound = sound && (!table || stays_constant(checker, table, next));
            written = further(written, next);
            continue;
        }
        sound = sound && (!promised || values_agree(checker, promised, next));
        promised = further(promised, next);
        if (!next->promise->is_table) continue;
        sound = sound && (!written || stays_constant(checker, next, written));
        table = further(table, next);
    }
    return next;
}

void check_overlaps(Checker *checker) {
    g_autoptr(GArray) extents = g_array_new(false, false, sizeof(Extent));
    EACH (Promise, promise, checker->promises) add_extent(extents, promise->variable, promise);
    EACH (Variable, variable, checker->variables)
        if (variable->written) add_extent(extents, variable, NULL);
    if (!extents->len) return;
    g_array_sort(extents, in_order_of_place);
    const Extent *next = (const Extent *)extents->data, *end = next + extents->len;
    while (next < end) next = check_space(checker, next, end);
}
