#include "assembler/assembler.h"
#include "runtime/profile/profile.h"
#include "runtime/profile/sources.h"

#include <inttypes.h>
#include <string.h>

enum { BRIEF_LINES = 25, BRIEF_INSTRUCTIONS = 200, INSTRUCTION_COLUMNS = 40 };

typedef struct Line {
    char *name; // file:line
    const Location *location;
    Cycles cycles;
} Line;

typedef struct Printer {
    GString *out;
    const Image *image;
    const Profile *profile;
    bool whole;
    Sources *sources;
    Cycles total;
    GHashTable *lines, *calls; // names to Lines: their own cycles, and those of what they inline
    GArray *costs;             // of each instruction that ran
} Printer;

static void line_free(void *line) {
    g_free(((Line *)line)->name);
    g_free(line);
}

static void charge(GHashTable *lines, const Location *location, Cycles cycles) {
    g_autofree char *name = g_strdup_printf("%s:%u", location->file, location->line);
    Line *line = g_hash_table_lookup(lines, name);
    if (!line) {
        line = g_memdup2(&(Line){g_steal_pointer(&name), .location = location}, sizeof *line);
        g_hash_table_insert(lines, line->name, line);
    }
    cycles_add(&line->cycles, cycles);
}

static void gather(Printer *printer, int kernel) {
    const Object *object = image_kernel(printer->image, kernel)->object;
    const InstructionProfile *counts = profile_of_kernel(printer->profile, kernel);
    for (uint32_t i = 0; i < object->code_count; i++) {
        uint64_t cost = cycles_total(counts[i].cycles);
        if (!cost) continue;
        g_array_append_val(printer->costs, cost);
        cycles_add(&printer->total, counts[i].cycles);
        charge(printer->lines, object->locations[i], counts[i].cycles);
        for (const Location *call = object->locations[i]->caller; call; call = call->caller)
            charge(printer->calls, call, counts[i].cycles);
    }
}

static int greater_first(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a < b) - (a > b);
}

// What a table ranks its lines by.
typedef uint64_t Measure(Cycles cycles);

static uint64_t cycles_computing(Cycles cycles) { return cycles.computing; }

static int hotter_first(const void *first, const void *second, void *ranking) {
    const Line *a = first, *b = second;
    Measure *measure = ranking;
    int order = greater_first(&(uint64_t){measure(a->cycles)}, &(uint64_t){measure(b->cycles)});
    return order ? order : strverscmp(a->name, b->name);
}

static void append_heading(GString *out, const char *title, const char *first, const char *last) {
    g_string_append_printf(out, "\n%s\n%10s %12s %12s %12s  %s\n", title, first, "computing",
                           "sending", "receiving", last);
}

static void append_cycles(GString *out, Cycles cycles) {
    g_string_append_printf(out, " %12" PRIu64 " %12" PRIu64 " %12" PRIu64 "  ", cycles.computing,
                           cycles.sending, cycles.receiving);
}

static void append_line(const Printer *printer, const Line *line, Measure *measure) {
    GString *out = printer->out;
    const Location *location = line->location;
    g_string_append_printf(out, "%9.1f%%",
                           100 * (double)measure(line->cycles) / (double)measure(printer->total));
    append_cycles(out, line->cycles);
    location_append(out, &(Location){location->file, location->function, location->line, NULL});
    g_autofree char *text = sources_line(printer->sources, location->file, location->line);
    if (text) g_string_append_printf(out, "  %s", g_strstrip(text));
    g_string_append_c(out, '\n');
}

static void append_lines(const Printer *printer, const char *title, GHashTable *table,
                         Measure *measure) {
    g_autoptr(GList) lines =
        g_list_sort_with_data(g_hash_table_get_values(table), hotter_first, measure);
    int count = 0;
    for (const GList *at = lines; at && measure(((Line *)at->data)->cycles); at = at->next) {
        if (!count++) append_heading(printer->out, title, "share", "line");
        if (printer->whole || count <= BRIEF_LINES) append_line(printer, at->data, measure);
    }
    if (!printer->whole && count > BRIEF_LINES)
        g_string_append_printf(printer->out, "and %d more\n", count - BRIEF_LINES);
}

static void append_instruction(GString *out, const Object *object, uint32_t index,
                               InstructionProfile count) {
    if (object_is_labelled(object, index))
        g_string_append_printf(out, "%51s%s:\n", "", object_label_before(object, index)->name);
    g_string_append_printf(out, "%10" PRIu64, count.executions);
    append_cycles(out, count.cycles);
    g_autoptr(GString) text = g_string_new(NULL);
    instruction_append(text, object, index);
    g_string_append_c(text, ';');
    g_string_append_printf(out, "  %-*s //@", INSTRUCTION_COLUMNS, text->str);
    location_append(out, object->locations[index]);
    g_string_append_c(out, '\n');
}

// Shows the instructions that cost more than `least`, and up to `*room` that cost just that.
static void append_listing(const Printer *printer, int kernel, uint64_t least, size_t *room) {
    const ImageKernel *entry = image_kernel(printer->image, kernel);
    const InstructionProfile *counts = profile_of_kernel(printer->profile, kernel);
    uint32_t next = 0; // after the last that was shown
    for (uint32_t i = 0; i < entry->object->code_count; i++) {
        uint64_t cost = cycles_total(counts[i].cycles);
        if (cost < least || (cost == least && !*room)) continue;
        *room -= cost == least;
        if (!next) {
            g_autofree char *title = g_strdup_printf("Instructions of %s", entry->name);
            append_heading(printer->out, title, "runs", "instruction");
        }
        if (i > next) g_string_append_printf(printer->out, "%10s\n", "...");
        append_instruction(printer->out, entry->object, i, counts[i]);
        next = i + 1;
    }
}

static void append_listings(const Printer *printer) {
    uint64_t least = 0;
    size_t room = SIZE_MAX;
    if (!printer->whole && printer->costs->len) {
        g_array_sort(printer->costs, greater_first);
        const uint64_t *costs = (const uint64_t *)printer->costs->data;
        size_t shown = MIN(printer->costs->len, BRIEF_INSTRUCTIONS);
        least = costs[shown - 1];
        for (room = 0; room < shown && costs[shown - 1 - room] == least;) room++;
    }
    for (guint kernel = 0; kernel < printer->image->kernels->len; kernel++)
        append_listing(printer, (int)kernel, least, &room);
    if (!printer->whole && printer->costs->len > BRIEF_INSTRUCTIONS)
        g_string_append_printf(printer->out, "\nThese are the %d hottest; profile-out gives all.\n",
                               BRIEF_INSTRUCTIONS);
}

void profile_append(GString *out, const Image *image, const Profile *profile, bool whole) {
    g_autoptr(Sources) sources = sources_new(image);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, line_free);
    g_autoptr(GHashTable) calls = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, line_free);
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(uint64_t));
    Printer printer = {out, image, profile, whole, sources, {0}, lines, calls, costs};
    for (guint kernel = 0; kernel < image->kernels->len; kernel++) gather(&printer, (int)kernel);
    g_string_append_printf(out,
                           "Cycles of all threads: %" PRIu64 " computing, %" PRIu64
                           " waiting to send, %" PRIu64 " waiting to receive\n",
                           printer.total.computing, printer.total.sending, printer.total.receiving);
    append_lines(&printer, "Computing", lines, cycles_computing);
    append_lines(&printer, "Waiting", lines, cycles_stalled);
    append_lines(&printer, "Inlined calls, with all that they run", calls, cycles_computing);
    append_listings(&printer);
}
