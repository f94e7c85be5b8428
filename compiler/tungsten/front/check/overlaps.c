// Variables share words when they are pinned together, when one overlays another, and when two
// kernels on one PE both declare them. The initial values that they are declared with must then
// agree.
#include "compiler/tungsten/front/check/checker.h"

// The words of a variable, counted from address 0 if it is pinned, and else from its root's first.
typedef struct WordRange {
    const Variable *space; // the root; NULL for all that is pinned
    uint32_t first, end;
    const Variable *variable;
    const Initialisation *init; // NULL for a variable that some statement writes
} WordRange;

static void add_range(GArray *ranges, const Variable *variable, const Initialisation *init) {
    const Variable *root = variable_root(variable);
    bool pinned = root->address != UNSET;
    uint32_t first = pinned ? root->address : 0;
    WordRange range = {pinned ? NULL : root, first, first + variable->type->words, variable, init};
    if (is_reached(variable->owner) && variable->type->words) g_array_append_val(ranges, range);
}

static int space_number(const WordRange *range) { return range->space ? range->space->id : UNSET; }

static int in_order_of_place(gconstpointer first, gconstpointer second) {
    const WordRange *a = first, *b = second;
    return a->space != b->space ? space_number(a) - space_number(b) : (int)(a->first - b->first);
}

static Span span_of(const WordRange *range) {
    return range->init ? range->init->span : range->variable->span;
}

static bool report_values(Checker *checker, const Initialisation *one,
                          const Initialisation *other) {
    const Initialisation *later = one->number > other->number ? one : other;
    const Initialisation *earlier = later == one ? other : one;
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

static uint16_t initial_word(const WordRange *range, uint32_t at) {
    uint32_t offset = at - range->first;
    return offset < range->init->count ? range->init->words[offset] : 0;
}

// Of the initialisations that have started, all agree so far with the one that reaches furthest.
// Only its listed words and the new one's can differ, as the rest are zeros.
static bool values_agree(Checker *checker, const WordRange *furthest, const WordRange *next) {
    uint32_t listed = MAX(furthest->first + furthest->init->count, next->first + next->init->count);
    for (uint32_t at = next->first; at < MIN(listed, MIN(furthest->end, next->end)); at++)
        if (initial_word(furthest, at) != initial_word(next, at))
            return report_values(checker, furthest->init, next->init);
    return true;
}

static bool stays_constant(Checker *checker, const WordRange *table, const WordRange *written) {
    if (table->end <= written->first || written->end <= table->first ||
        (table->variable == written->variable && table->init->is_computed))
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

static const WordRange *further(const WordRange *known, const WordRange *next) {
    return known && known->end >= next->end ? known : next;
}

// Returns where the next space starts.
static const WordRange *check_space(Checker *checker, const WordRange *first,
                                    const WordRange *end) {
    const WordRange *initialised = NULL, *table = NULL, *written = NULL, *next = first;
    for (bool sound = true; next < end && next->space == first->space; next++) {
        if (!next->init) {
            sound = sound && (!table || stays_constant(checker, table, next));
            written = further(written, next);
            continue;
        }
        sound = sound && (!initialised || values_agree(checker, initialised, next));
        initialised = further(initialised, next);
        if (!next->init->is_table) continue;
        sound = sound && (!written || stays_constant(checker, next, written));
        table = further(table, next);
    }
    return next;
}

void check_overlaps(Checker *checker) {
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(WordRange));
    EACH (Initialisation, init, checker->initialisations) add_range(ranges, init->variable, init);
    EACH (Variable, variable, checker->variables)
        if (variable->written) add_range(ranges, variable, NULL);
    if (!ranges->len) return;
    g_array_sort(ranges, in_order_of_place);
    const WordRange *next = (const WordRange *)ranges->data, *end = next + ranges->len;
    while (next < end) next = check_space(checker, next, end);
}
