// What the page shows of each kernel: its memory, and its instructions with their cycles. Those
// are also summed over all kernels, by their places in the source.
#include "assembler/assembler.h"
#include "runtime/report/parts.h"

#include <stdlib.h>

// These keep the page small. The busiest kernels are served first.
enum { MOST_INSTRUCTIONS = 60000, MOST_SYMBOLS = 6 };

typedef struct Listings {
    Report *report;
    Catalog texts;
    size_t instructions_left;
    GArray *costs; // of PlaceCost, by place
} Listings;

typedef struct PlaceCost {
    Tally tally;
    uint64_t critical; // cycles of the critical path
    uint64_t most;     // that one instruction there took
    int kernel;        // which that is in
} PlaceCost;

static json_t *describe_cycles(const Tally *tally) {
    json_t *cycles = json_array();
    for (Spent kind = 0; kind < SPENT_KINDS; kind++)
        json_array_append_new(cycles, json_integer((json_int_t)tally->cycles[kind]));
    return cycles;
}

static void add_costs(Listings *listings, int kernel) {
    Report *report = listings->report;
    const Object *object = image_kernel(report->subject->image, kernel)->object;
    const Tally *profile = profile_of_kernel(report->subject->profile, kernel);
    const Tally *critical = report->path ? report->path->kernels->pdata[kernel] : NULL;
    for (uint32_t i = 0; i < object->code_count; i++) {
        uint64_t total = tally_total(&profile[i]);
        json_int_t place = total ? report_place(report, object->locations[i]) : -1;
        if (place < 0) continue;
        if (place >= listings->costs->len) g_array_set_size(listings->costs, place + 1);
        PlaceCost *cost = &g_array_index(listings->costs, PlaceCost, place);
        tally_add(&cost->tally, &profile[i]);
        if (critical) cost->critical += tally_total(&critical[i]);
        if (total > cost->most) cost->most = total, cost->kernel = kernel;
    }
}

static json_t *describe_costs(const GArray *costs) {
    json_t *rows = json_array();
    for (guint place = 0; place < costs->len; place++) {
        const PlaceCost *cost = &g_array_index(costs, PlaceCost, place);
        if (cost->most)
            json_array_append_new(rows,
                                  json_pack("[ioIi]", (int)place, describe_cycles(&cost->tally),
                                            (json_int_t)cost->critical, cost->kernel));
    }
    return rows;
}

static json_t *describe_instructions(Listings *listings, const Object *object,
                                     const Tally *profile) {
    if (object->code_count > listings->instructions_left) return json_null();
    listings->instructions_left -= object->code_count;
    json_t *rows = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < object->code_count; i++) {
        instruction_append(g_string_truncate(text, 0), object, i);
        json_int_t index = catalog_find(&listings->texts, text->str);
        if (index < 0) index = catalog_add(&listings->texts, text->str, report_text(text->str));
        json_t *row =
            json_pack("[IIIo]", index, report_place(listings->report, object->locations[i]),
                      (json_int_t)profile[i].runs, describe_cycles(&profile[i]));
        const Label *label = object_label_before(object, i);
        if (label && label->instruction == i) json_array_append_new(row, report_text(label->name));
        json_array_append_new(rows, row);
    }
    return rows;
}

static int by_size(const void *first, const void *second) {
    const Symbol *a = first, *b = second;
    return a->words != b->words ? (int)b->words - (int)a->words : a->address - b->address;
}

static json_t *largest_symbols(const Object *object) {
    json_t *largest = json_array();
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(Symbol));
    g_array_sort(g_array_append_vals(symbols, object->symbols, object->symbol_count), by_size);
    for (guint i = 0; i < symbols->len && json_array_size(largest) < MOST_SYMBOLS; i++) {
        const Symbol *symbol = &g_array_index(symbols, Symbol, i);
        if (symbol->address < MEMORY_WORDS)
            json_array_append_new(largest,
                                  json_pack("[oi]", report_text(symbol->name), (int)symbol->words));
    }
    return largest;
}

// Each as its name, its color at reset, and whether it is an input.
static json_t *describe_sockets(const Object *object) {
    json_t *sockets = json_array();
    for (int input = 0; input < 2; input++) {
        const Queue *queues = input ? object->inputs : object->outputs;
        for (const Queue *queue = queues; queue < queues + FABRIC_QUEUES; queue++)
            if (queue->name)
                json_array_append_new(
                    sockets, json_pack("[oib]", report_text(queue->name), queue->color, input));
    }
    return sockets;
}

typedef struct Ranked {
    int kernel;
    uint64_t computing;
} Ranked;

static int busiest_first(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    return (a->computing < b->computing) - (a->computing > b->computing);
}

static GArray *rank_kernels(const ReportSubject *subject) {
    GArray *ranking = g_array_new(false, false, sizeof(Ranked));
    for (int kernel = 0; kernel < (int)subject->image->kernels->len; kernel++) {
        const Tally *profile = profile_of_kernel(subject->profile, kernel);
        Ranked ranked = {kernel, 0};
        for (uint32_t i = image_kernel(subject->image, kernel)->object->code_count; i--;)
            ranked.computing += profile[i].cycles[SPENT_COMPUTING];
        g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, busiest_first);
    return ranking;
}

static json_t *describe_kernel(Listings *listings, const ReportSubject *subject, int index) {
    const ImageKernel *kernel = image_kernel(subject->image, index);
    const Object *object = kernel->object;
    add_costs(listings, index);
    return json_pack(
        "{s:o, s:i, s:i, s:i, s:o, s:o, s:o}", "name", report_text(kernel->name), "origin",
        object->origin, "codeWords", (int)object_code_words(object), "freeWords",
        (int)object_free_words(object), "symbols", largest_symbols(object), "sockets",
        describe_sockets(object), "instructions",
        describe_instructions(listings, object, profile_of_kernel(subject->profile, index)));
}

json_t *report_code(Report *report) {
    const ReportSubject *subject = report->subject;
    g_autoptr(GArray) costs = g_array_new(false, true, sizeof(PlaceCost));
    Listings listings = {report, catalog_new(), MOST_INSTRUCTIONS, costs};
    g_autoptr(GArray) ranking = rank_kernels(subject);
    json_t *kernels = json_array();
    for (guint i = 0; i < ranking->len; i++) json_array_append_new(kernels, json_null());
    for (guint i = 0; i < ranking->len; i++) {
        int kernel = g_array_index(ranking, Ranked, i).kernel;
        json_array_set_new(kernels, kernel, describe_kernel(&listings, subject, kernel));
    }
    return json_pack("{s:i, s:i, s:o, s:o, s:o}", "memoryWords", MEMORY_WORDS, "instructionWords",
                     INSTRUCTION_WORDS, "kernels", kernels, "texts",
                     catalog_finish(&listings.texts), "costs", describe_costs(costs));
}
