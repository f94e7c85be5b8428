#include "compiler/tungsten/portable/portable.h"

#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/portable/review.h"

typedef struct PortingWarning {
    Span span;
    const char *message, *hint;
} PortingWarning;

void add_warning(PortingReview *review, Span span, const char *message, const char *hint) {
    g_array_append_val(review->warnings, ((PortingWarning){span, message, hint}));
}

static int compare_warnings(gconstpointer first, gconstpointer second) {
    Span a = ((const PortingWarning *)first)->span, b = ((const PortingWarning *)second)->span;
    return strcmp(a.source->path, b.source->path) ?: (int)a.start - (int)b.start;
}

static guint hash_span(gconstpointer key) {
    const Span *span = key;
    return span->start * 31 + span->end;
}

static gboolean same_span(gconstpointer first, gconstpointer second) {
    const Span *a = first, *b = second;
    return a->source == b->source && a->start == b->start && a->end == b->end;
}

void warn_of_porting(const Program *program, Diagnostics *diagnostics) {
    g_autoptr(Arena) arena = arena_new();
    PortingReview review = {program, arena, arena_table(arena, hash_span, same_span),
                            arena_array(arena, sizeof(PortingWarning))};
    review_syntax(&review, program->syntax);
    if (program->overlay_syntax) review_syntax(&review, program->overlay_syntax);
    review_rules(&review);
    review_first_reads(&review);

    g_array_sort(review.warnings, compare_warnings);
    GHashTable *seen = arena_table(arena, g_str_hash, g_str_equal);
    for (guint i = 0; i < review.warnings->len; i++) {
        const PortingWarning *warning = &g_array_index(review.warnings, PortingWarning, i);
        Span span = warning->span;
        if (!g_hash_table_add(seen, arena_printf(arena, "%s:%u:%s", span.source->path,
                                                 span_line(span), warning->message)))
            continue;
        diag_warning(diagnostics, span, "not portable: %s", warning->message);
        if (warning->hint) diag_hint(diagnostics, "%s", warning->hint);
    }
}

// Our own buffers only take what is spare, and another compiler may not let local arrays share
// space.
void warn_of_narrow_fit(const Assembly *assembly) {
    enum { MOST_WORDS = MEMORY_WORDS - MEMORY_WORDS / 10 };
    const Module *module = assembly->module;
    uint64_t words =
        (uint64_t)INSTRUCTION_WORDS * assembly->code_count + descriptor_words(assembly);
    Span blamed = ((Routine *)module->routines->pdata[0])->site->span;
    uint32_t largest = words;
    EACH (Storage, storage, assembly->placed) {
        const Variable *variable = storage->variable;
        if (!variable || variable->is_scratch || storage->address >= MEMORY_WORDS) continue;
        words += storage->words;
        if (storage->words <= largest) continue;
        largest = storage->words;
        blamed = variable->span;
    }
    if (words <= MOST_WORDS) return;
    diag_warning(module->diagnostics, blamed,
                 "not portable: the kernel fits in memory only narrowly: its code and arrays take "
                 "%" G_GUINT64_FORMAT " words, and a PE has %d",
                 words, MEMORY_WORDS);
    diag_hint(module->diagnostics,
              "the vendor's code has another size; up to %d words draw no warning", MOST_WORDS);
}
