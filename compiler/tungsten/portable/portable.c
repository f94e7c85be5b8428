#include "compiler/tungsten/portable/portable.h"

#include "compiler/tungsten/back/assembly.h"
#include "compiler/tungsten/portable/review.h"

typedef struct Finding {
    Span span;
    const char *message, *hint;
} Finding;

void add_finding(Review *review, Span span, const char *message, const char *hint) {
    g_array_append_val(review->findings, ((Finding){span, message, hint}));
}

static int compare_findings(gconstpointer first, gconstpointer second) {
    Span a = ((const Finding *)first)->span, b = ((const Finding *)second)->span;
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
    Review review = {program, arena, arena_table(arena, hash_span, same_span),
                     arena_array(arena, sizeof(Finding))};
    review_syntax(&review, program->syntax);
    if (program->overlay_syntax) review_syntax(&review, program->overlay_syntax);
    review_rules(&review);
    review_first_reads(&review);

    g_array_sort(review.findings, compare_findings);
    GHashTable *told = arena_table(arena, g_str_hash, g_str_equal);
    for (guint i = 0; i < review.findings->len; i++) {
        const Finding *finding = &g_array_index(review.findings, Finding, i);
        Span span = finding->span;
        if (!g_hash_table_add(told, arena_printf(arena, "%s:%u:%s", span.source->path,
                                                 span_line(span), finding->message)))
            continue;
        diag_warning(diagnostics, span, "not portable: %s", finding->message);
        if (finding->hint) diag_hint(diagnostics, "%s", finding->hint);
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
