#include "assembler/assembler.h"
#include "lib/base/headroom.h"
#include "runtime/profile/profile.h"
#include "runtime/profile/sources.h"

#include <inttypes.h>
#include <string.h>

enum { BRIEF_LINES = 25, BRIEF_ROUTERS = 5, BRIEF_INSTRUCTIONS = 200, INSTRUCTION_COLUMNS = 40 };

// This goes into the log, where scripts take "copying" as an alarm.
static const struct Column {
    Spent kind;
    const char *heading;
} columns[SPENT_KINDS] = {
    {SPENT_COMPUTING, "computing"}, {SPENT_COPYING, "moving"},      {SPENT_SENDING, "sending"},
    {SPENT_RECEIVING, "receiving"}, {SPENT_CONTENDED, "contended"},
};
enum { FIRST_WIDTH = 10, COLUMN_WIDTH = 11 };

typedef struct LineTally {
    char *name; // file:line
    const Location *location;
    Tally tally;
} LineTally;

typedef struct ProfilePrinter {
    GString *out;
    const Image *image;
    const Profile *profile;
    bool whole;
    Sources *sources;
    Tally total;
    GHashTable *lines, *calls; // names to Lines: their own cycles, and those of what they inline
    GArray *costs;             // of each instruction that ran
} ProfilePrinter;

static void line_free(void *line) {
    g_free(((LineTally *)line)->name);
    g_free(line);
}

static void charge(GHashTable *lines, const Location *location, const Tally *tally) {
    g_autofree char *name = g_strdup_printf("%s:%u", location->file, location->line);
    LineTally *line = g_hash_table_lookup(lines, name);
    if (!line) {
        line = g_memdup2(&(LineTally){g_steal_pointer(&name), .location = location}, sizeof *line);
        g_hash_table_insert(lines, line->name, line);
    }
    tally_add(&line->tally, tally);
}

static void gather(ProfilePrinter *printer, int kernel) {
    const Object *object = image_kernel(printer->image, kernel)->object;
    const Tally *counts = profile_of_kernel(printer->profile, kernel);
    for (uint32_t i = 0; i < object->code_count; i++) {
        uint64_t cost = tally_total(&counts[i]);
        if (!cost) continue;
        g_array_append_val(printer->costs, cost);
        tally_add(&printer->total, &counts[i]);
        charge(printer->lines, object->locations[i], &counts[i]);
        for (const Location *call = object->locations[i]->caller; call; call = call->caller)
            charge(printer->calls, call, &counts[i]);
    }
}

static int greater_first(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a < b) - (a > b);
}

// What a table ranks its lines by.
typedef uint64_t Measure(const Tally *tally);

static int hotter_first(const void *first, const void *second, void *ranking) {
    const LineTally *a = first, *b = second;
    Measure *measure = ranking;
    int order = greater_first(&(uint64_t){measure(&a->tally)}, &(uint64_t){measure(&b->tally)});
    return order ? order : strverscmp(a->name, b->name);
}

static GList *rank_lines(GHashTable *table, Measure *measure) {
    return g_list_sort_with_data(g_hash_table_get_values(table), hotter_first, measure);
}

static void append_heading(GString *out, const char *title, const char *first, const char *last) {
    g_string_append_printf(out, "\n%s\n%*s", title, FIRST_WIDTH, first);
    for (int i = 0; i < SPENT_KINDS; i++)
        g_string_append_printf(out, " %*s", COLUMN_WIDTH - 1, columns[i].heading);
    g_string_append_printf(out, "  %s\n", last);
}

static void append_cycles(GString *out, const Tally *tally) {
    for (int i = 0; i < SPENT_KINDS; i++)
        g_string_append_printf(out, " %*" PRIu64, COLUMN_WIDTH - 1, tally->cycles[columns[i].kind]);
    g_string_append(out, "  ");
}

static void append_line(const ProfilePrinter *printer, const LineTally *line, Measure *measure) {
    GString *out = printer->out;
    const Location *location = line->location;
    g_string_append_printf(out, "%9.1f%%",
                           100 * (double)measure(&line->tally) / (double)measure(&printer->total));
    append_cycles(out, &line->tally);
    location_append(out, &(Location){location->file, location->function, location->line, NULL});
    g_autofree char *text = sources_line(printer->sources, location->file, location->line);
    if (text) g_string_append_printf(out, "  %s", g_strstrip(text));
    g_string_append_c(out, '\n');
}

static void append_lines(const ProfilePrinter *printer, const char *title, GHashTable *table,
                         Measure *measure) {
    g_autoptr(GList) lines = rank_lines(table, measure);
    int count = 0;
    for (const GList *at = lines; at && measure(&((LineTally *)at->data)->tally); at = at->next) {
        if (!count++) append_heading(printer->out, title, "share", "line");
        if (printer->whole || count <= BRIEF_LINES) append_line(printer, at->data, measure);
    }
    if (!printer->whole && count > BRIEF_LINES)
        g_string_append_printf(printer->out, "and %d more\n", count - BRIEF_LINES);
}

typedef struct Congestion {
    uint64_t cycles; // first, to be sorted by
    uint32_t x, y;
} Congestion;

static void append_links(const ProfilePrinter *printer) {
    const Layout *layout = &printer->image->layout;
    g_autoptr(GArray) routers = g_array_new(false, false, sizeof(Congestion));
    uint64_t total = 0;
    for (uint32_t y = layout->top; y < layout->height; y++) {
        for (uint32_t x = layout->left; x < layout->width; x++) {
            Congestion router = {profile_of_router(printer->profile, x, y), x, y};
            if (router.cycles) large_array_append(routers, &router, 1);
            total += router.cycles;
        }
    }
    if (!total) return;
    g_array_sort(routers, greater_first);
    g_string_append_printf(printer->out,
                           "\nBusy links, for which wavelets waited %" PRIu64
                           " cycles\n%*s %*s  router\n",
                           total, FIRST_WIDTH, "share", COLUMN_WIDTH - 1, "cycles");
    guint shown = printer->whole ? routers->len : MIN(routers->len, BRIEF_ROUTERS);
    for (guint i = 0; i < shown; i++) {
        Congestion router = g_array_index(routers, Congestion, i);
        g_string_append_printf(printer->out, "%9.1f%% %*" PRIu64 "  (%u, %u)\n",
                               100 * (double)router.cycles / (double)total, COLUMN_WIDTH - 1,
                               router.cycles, router.x, router.y);
    }
    if (shown < routers->len)
        g_string_append_printf(printer->out, "and %u more\n", routers->len - shown);
}

static void append_instruction(GString *out, const Object *object, uint32_t index,
                               const Tally *count) {
    if (object_is_labelled(object, index))
        g_string_append_printf(out, "%*s  %s:\n", FIRST_WIDTH + SPENT_KINDS * COLUMN_WIDTH, "",
                               object_label_before(object, index)->name);
    g_string_append_printf(out, "%*" PRIu64, FIRST_WIDTH, count->runs);
    append_cycles(out, count);
    g_autoptr(GString) text = g_string_new(NULL);
    instruction_append(text, object, index);
    g_string_append_c(text, ';');
    g_string_append_printf(out, "  %-*s //@", INSTRUCTION_COLUMNS, text->str);
    location_append(out, object->locations[index]);
    g_string_append_c(out, '\n');
}

// Shows the instructions that cost more than `least`, and up to `*room` that cost just that.
static void append_listing(const ProfilePrinter *printer, int kernel, uint64_t least,
                           size_t *room) {
    const ImageKernel *entry = image_kernel(printer->image, kernel);
    const Tally *counts = profile_of_kernel(printer->profile, kernel);
    uint32_t next = 0; // after the last that was shown
    for (uint32_t i = 0; i < entry->object->code_count; i++) {
        uint64_t cost = tally_total(&counts[i]);
        if (cost < least || (cost == least && !*room)) continue;
        *room -= cost == least;
        if (!next) {
            g_autofree char *title = g_strdup_printf("Instructions of %s", entry->name);
            append_heading(printer->out, title, "runs", "instruction");
        }
        if (i > next) g_string_append_printf(printer->out, "%*s\n", FIRST_WIDTH, "...");
        append_instruction(printer->out, entry->object, i, &counts[i]);
        next = i + 1;
    }
}

static void append_listings(const ProfilePrinter *printer) {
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

static ProfilePrinter printer_new(const Image *image, const Profile *profile) {
    ProfilePrinter printer = {
        .image = image,
        .profile = profile,
        .sources = sources_new(image),
        .lines = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, line_free),
        .calls = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, line_free),
        .costs = g_array_new(false, false, sizeof(uint64_t))};
    for (guint kernel = 0; kernel < image->kernels->len; kernel++) gather(&printer, (int)kernel);
    return printer;
}

static void printer_clear(ProfilePrinter *printer) {
    sources_free(printer->sources);
    g_hash_table_unref(printer->lines);
    g_hash_table_unref(printer->calls);
    g_array_unref(printer->costs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfilePrinter, printer_clear)

GArray *profile_lines(const Image *image, const Profile *profile) {
    g_auto(ProfilePrinter) printer = printer_new(image, profile);
    g_autoptr(GList) ranked = rank_lines(printer.lines, tally_working);
    GArray *lines = g_array_new(false, false, sizeof(ProfileLine));
    for (const GList *at = ranked; at; at = at->next) {
        const LineTally *line = at->data;
        g_array_append_vals(lines, &(ProfileLine){line->location, line->tally}, 1);
    }
    return lines;
}

void profile_append(GString *out, const Image *image, const Profile *profile, bool whole) {
    g_auto(ProfilePrinter) printer = printer_new(image, profile);
    printer.out = out;
    printer.whole = whole;
    const uint64_t *total = printer.total.cycles;
    g_string_append_printf(out,
                           "Cycles of all threads: %" PRIu64 " computing, %" PRIu64
                           " waiting to send, %" PRIu64 " waiting to receive,\n  %" PRIu64
                           " waiting for a busy ramp or processor, %" PRIu64 " moving data\n",
                           total[SPENT_COMPUTING], total[SPENT_SENDING], total[SPENT_RECEIVING],
                           total[SPENT_CONTENDED], total[SPENT_COPYING]);
    append_lines(&printer, "Working", printer.lines, tally_working);
    append_lines(&printer, "Waiting", printer.lines, tally_waiting);
    append_lines(&printer, "Inlined calls, with all that they run", printer.calls, tally_working);
    append_links(&printer);
    append_listings(&printer);
}
