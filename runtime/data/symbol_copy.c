// A map line's dimensions fall in three groups: those that cross rows, those that stay in a row,
// and the innermost, which make one run of words on a PE. Each group is tabulated once, so the work
// for each PE is a few additions and a copy.
#include "runtime/data/symbol_copy.h"

#include "lib/base/headroom.h"
#include "lib/base/workers.h"

#include <string.h>
#include <sys/mman.h>

enum { WORDS_WORTH_A_THREAD = 1 << 16, HUGE_PAGE = 2 << 20 };

typedef struct WordPlace {
    int32_t address, x, y;
    size_t word; // in the host's array
} WordPlace;

typedef struct RowPlan {
    GArray *columns; // of WordPlace: each run of a row, from the row's first
    GArray *pieces;  // of WordPlace: each stretch of a run that is unbroken in the host's array too
    uint32_t memory_run_words, piece_words;
} RowPlan;

typedef struct RowCopy {
    WordPlace first;
    const RowPlan *plan;
} RowCopy;

typedef struct Copying {
    const Memories *memories;
    bool writing;
    uint16_t *words;
    GArray *copies;     // by row
    GArray *row_starts; // where each row's copies begin, and the last one's end
} Copying;

static WordPlace add(WordPlace a, WordPlace b) {
    return (WordPlace){a.address + b.address, a.x + b.x, a.y + b.y, a.word + b.word};
}

static GArray *places_new(Arena *arena, WordPlace first) {
    return g_array_append_val(arena_array(arena, sizeof(WordPlace)), first);
}

// Repeats the places along a dimension that lies outside those that they already cover.
static void repeat(GArray *places, const SelectedLine *line, int index) {
    const MapDimension *dimension = &line->entry->dimensions[index];
    WordPlace step = {dimension->address_step, dimension->x_step, dimension->y_step,
                      line->strides[index]};
    guint count = places->len;
    headroom_require(2 * sizeof(WordPlace) * count * dimension->extent);
    WordPlace *place = (WordPlace *)g_array_set_size(places, count * dimension->extent)->data;
    for (guint i = count; i < places->len; i++) place[i] = add(place[i - count], step);
}

static void plan_line(const SelectedLine *line, Arena *arena, GArray *copies) {
    const MapEntry *entry = line->entry;
    RowPlan *plan = ARENA_NEW(arena, RowPlan, 1);
    *plan = (RowPlan){places_new(arena, (WordPlace){0}), places_new(arena, (WordPlace){0}), 1, 1};
    GArray *rows = places_new(arena, (WordPlace){entry->address, entry->x, entry->y, line->first});
    int i = entry->rank - 1;
    for (int outer = map_entry_outer_rank(entry); i >= outer; i--) {
        if (plan->pieces->len == 1 && line->strides[i] == plan->piece_words)
            plan->piece_words *= entry->dimensions[i].extent;
        else
            repeat(plan->pieces, line, i);
        plan->memory_run_words *= entry->dimensions[i].extent;
    }
    for (; i >= 0; i--) repeat(entry->dimensions[i].y_step ? rows : plan->columns, line, i);
    for (guint row = 0; row < rows->len; row++)
        g_array_append_val(copies, ((RowCopy){g_array_index(rows, WordPlace, row), plan}));
}

static inline void copy_pieces(const RowPlan *plan, size_t piece_words, uint16_t *host,
                               uint16_t *run, bool to_run) {
    const WordPlace *piece = (const WordPlace *)plan->pieces->data,
                    *end = piece + plan->pieces->len;
    for (; piece < end; piece++, run += piece_words)
        memcpy(to_run ? run : host + piece->word, to_run ? host + piece->word : run,
               piece_words * sizeof *run);
}

// A transposed array goes a value at a time, and a copy of constant size is one instruction.
static void shuffle(const RowPlan *plan, uint16_t *host, uint16_t *run, bool to_run) {
    switch (plan->piece_words) {
    case 1: copy_pieces(plan, 1, host, run, to_run); break;
    case 2: copy_pieces(plan, 2, host, run, to_run); break;
    default: copy_pieces(plan, plan->piece_words, host, run, to_run);
    }
}

static void copy_run(const Copying *copying, void *row, const RowPlan *plan, WordPlace place) {
    const Memories *memories = copying->memories;
    MemoryRun run = {place.x, place.address, plan->memory_run_words};
    bool shuffled = plan->pieces->len > 1;
    uint16_t scratch[MEMORY_WORDS], *host = copying->words + place.word;
    uint16_t *words = shuffled ? scratch : host;
    if (copying->writing) {
        if (shuffled) shuffle(plan, host, words, true);
        memories->write(row, run, words);
        return;
    }
    if (layout_at(&memories->image->layout, place.x, place.y)->kernel == NO_KERNEL)
        memset(words, 0, run.count * sizeof *words);
    else
        memories->read(row, run, words);
    if (shuffled) shuffle(plan, host, words, false);
}

static bool copy_row(void *context, size_t index, Diagnostics *diagnostics) {
    const Copying *copying = context;
    const guint *bounds = &g_array_index(copying->row_starts, guint, index);
    const RowCopy *copies = (const RowCopy *)copying->copies->data;
    void *row =
        copying->memories->open_row(copying->memories, copies[bounds[0]].first.y, diagnostics);
    if (!row) return false;
    for (const RowCopy *copy = copies + bounds[0]; copy < copies + bounds[1]; copy++) {
        const GArray *columns = copy->plan->columns;
        for (guint i = 0; i < columns->len; i++)
            copy_run(copying, row, copy->plan,
                     add(copy->first, g_array_index(columns, WordPlace, i)));
    }
    copying->memories->close_row(row);
    return true;
}

// Done before any row is touched: a refused write changes nothing, and threads find kernels read.
static bool prepare_kernels(const Copying *copying, const RowCopy *copy, const char *name,
                            Diagnostics *diagnostics) {
    Image *image = copying->memories->image;
    for (guint i = 0; i < copy->plan->columns->len; i++) {
        WordPlace place = add(copy->first, g_array_index(copy->plan->columns, WordPlace, i));
        int kernel = layout_at(&image->layout, place.x, place.y)->kernel;
        if (copying->writing && kernel == NO_KERNEL)
            return diag_error(diagnostics, NO_SPAN,
                              "cannot write %s on PE (%d, %d), which has no kernel", name, place.x,
                              place.y);
        int words = (int)copy->plan->memory_run_words;
        bool suspect = unmodelled_register(place.address, words, copying->writing);
        if (kernel == NO_KERNEL || (copying->writing && !suspect)) continue;
        if (!image_read_kernel(image, kernel, diagnostics)) return false;
        const char *what = object_unmodelled_register(image_kernel(image, kernel)->object,
                                                      place.address, words, copying->writing);
        if (what)
            return diag_error(diagnostics, NO_SPAN,
                              "cannot %s %s, which covers %s: that is not simulated",
                              copying->writing ? "write" : "read", name, what);
    }
    return true;
}

static int compare_rows(const void *a, const void *b) {
    return ((const RowCopy *)a)->first.y - ((const RowCopy *)b)->first.y;
}

static bool copy_symbol(Copying copying, const Selection *selection, Diagnostics *diagnostics) {
    g_autoptr(Arena) arena = arena_new();
    ON_OUT_OF_MEMORY return report_out_of_memory(diagnostics);
    GArray *copies = copying.copies = arena_array(arena, sizeof(RowCopy));
    GArray *row_starts = copying.row_starts = arena_array(arena, sizeof(guint));
    for (size_t i = 0; i < selection->line_count; i++)
        if (map_entry_words(selection->lines[i].entry))
            plan_line(&selection->lines[i], arena, copies);
    g_array_sort(copies, compare_rows); // stable, so that of two writes to a word the later wins

    for (guint i = 0; i < copies->len; i++) {
        const RowCopy *copy = &g_array_index(copies, RowCopy, i);
        if (!prepare_kernels(&copying, copy, selection->name, diagnostics)) return false;
        if (i == 0 || compare_rows(copy - 1, copy)) g_array_append_val(row_starts, i);
    }
    g_array_append_val(row_starts, copies->len);
    bool threaded = copying.memories->concurrent && selection->words >= WORDS_WORTH_A_THREAD;
    return run_jobs(row_starts->len - 1, threaded ? 0 : 1, copy_row, &copying, diagnostics);
}

bool symbol_read(const Memories *memories, const Selection *selection, uint16_t *words,
                 Diagnostics *diagnostics) {
    return copy_symbol((Copying){.memories = memories, .words = words}, selection, diagnostics);
}

bool symbol_write(const Memories *memories, const Selection *selection, const uint16_t *words,
                  Diagnostics *diagnostics) {
    Copying copying = {.memories = memories, .writing = true, .words = (uint16_t *)words};
    return copy_symbol(copying, selection, diagnostics);
}

// Faulting in small pages would cost more than filling them.
static void prefer_huge_pages(char *buffer, size_t size) {
    size_t before = -(uintptr_t)buffer % HUGE_PAGE;
    if (size >= before + HUGE_PAGE)
        madvise(buffer + before, (size - before) & -HUGE_PAGE, MADV_HUGEPAGE);
}

uint16_t *symbol_buffer(const Selection *selection, Diagnostics *diagnostics) {
    bool fits = selection->words * sizeof(uint16_t) <= headroom();
    uint16_t *words = fits ? g_try_new(uint16_t, selection->words + 1) : NULL;
    if (words) prefer_huge_pages((char *)words, selection->words * sizeof *words);
    if (!words)
        diag_error(diagnostics, NO_SPAN, "out of memory for the %zu words of %s", selection->words,
                   selection->name);
    return words;
}

uint16_t *symbol_fetch(const Memories *memories, const Selection *selection,
                       Diagnostics *diagnostics) {
    g_autofree uint16_t *words = symbol_buffer(selection, diagnostics);
    if (!words || !symbol_read(memories, selection, words, diagnostics)) return NULL;
    return g_steal_pointer(&words);
}
