// What the page shows of each kernel: its memory, its instructions with their cycles, and the
// source files that they came from.
#include "assembler/assembler.h"
#include "lib/source.h"
#include "runtime/profile/sources.h"
#include "runtime/report/parts.h"

#include <stdlib.h>

// These keep the page small. The busiest kernels are served first.
enum { MOST_INSTRUCTIONS = 60000, MOST_SOURCE_BYTES = 2 << 20, MOST_SYMBOLS = 6 };

typedef struct Listings {
    Catalog texts, places, files;
    size_t instructions_left, source_bytes_left;
    const Image *image;
} Listings;

// An image can name any file, so only kernels' sources are copied into a page that may be shared.
static json_t *file_text(Listings *listings, const char *path) {
    if (!g_str_has_suffix(path, ".w") && !g_str_has_suffix(path, ".yeti")) return json_null();
    g_autoptr(Source) source = source_as_painted(listings->image, path);
    if (!source || source->size > listings->source_bytes_left) return json_null();
    listings->source_bytes_left -= source->size;
    return report_text(source->text);
}

static json_int_t file_index(Listings *listings, const char *path) {
    json_int_t index = catalog_find(&listings->files, path);
    if (index >= 0) return index;
    return catalog_add(
        &listings->files, path,
        json_pack("{s:o, s:o}", "path", report_text(path), "text", file_text(listings, path)));
}

static json_int_t place_index(Listings *listings, const Location *location) {
    if (!location) return -1;
    g_autoptr(GString) key = g_string_new(NULL);
    location_append(key, location);
    json_int_t index = catalog_find(&listings->places, key->str);
    if (index >= 0) return index;
    json_int_t caller = place_index(listings, location->caller);
    return catalog_add(&listings->places, key->str,
                       json_pack("[III]", file_index(listings, location->file),
                                 (json_int_t)location->line, caller));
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
        const uint64_t *cycles = profile[i].cycles;
        json_t *row =
            json_pack("[III[IIIII]]", index, place_index(listings, object->locations[i]),
                      (json_int_t)profile[i].runs, (json_int_t)cycles[SPENT_COMPUTING],
                      (json_int_t)cycles[SPENT_COPYING], (json_int_t)cycles[SPENT_SENDING],
                      (json_int_t)cycles[SPENT_RECEIVING], (json_int_t)cycles[SPENT_CONTENDED]);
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
    return json_pack(
        "{s:o, s:i, s:i, s:i, s:o, s:o, s:o}", "name", report_text(kernel->name), "origin",
        object->origin, "codeWords", (int)object_code_words(object), "freeWords",
        (int)object_free_words(object), "symbols", largest_symbols(object), "sockets",
        describe_sockets(object), "instructions",
        describe_instructions(listings, object, profile_of_kernel(subject->profile, index)));
}

json_t *report_code(const ReportSubject *subject) {
    Listings listings = {catalog_new(),     catalog_new(),     catalog_new(),
                         MOST_INSTRUCTIONS, MOST_SOURCE_BYTES, subject->image};
    g_autoptr(GArray) ranking = rank_kernels(subject);
    json_t *kernels = json_array();
    for (guint i = 0; i < ranking->len; i++) json_array_append_new(kernels, json_null());
    for (guint i = 0; i < ranking->len; i++) {
        int kernel = g_array_index(ranking, Ranked, i).kernel;
        json_array_set_new(kernels, kernel, describe_kernel(&listings, subject, kernel));
    }
    return json_pack("{s:i, s:i, s:o, s:o, s:o, s:o}", "memoryWords", MEMORY_WORDS,
                     "instructionWords", INSTRUCTION_WORDS, "kernels", kernels, "texts",
                     catalog_finish(&listings.texts), "places", catalog_finish(&listings.places),
                     "files", catalog_finish(&listings.files));
}
