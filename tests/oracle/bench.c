#include "tests/oracle/bench.h"

#include <stdio.h>

// The routes are Paint's, for a mesh of W by H. `link` carries `east` or `south` between two PEs.
static const struct {
    const char *name, *routes;
} sockets[] = {
    {"s0", "mesh : paint(s0 [C>C])"},
    {"s1", "mesh : paint(s1 [C>C])"},
    {"s2", "mesh : paint(s2 [C>C])"},
    {"s3", "mesh : paint(s3 [C>C])"},
    {"s4", "mesh : paint(s4 [C>C])"},
    {"east", "let link = color()\n"
             "mesh : paint(link [CXR|R]) mesh : paint(east [L|LXC]) mesh : colorpair(east link)"},
    {"south",
     "let link = color()\n"
     "mesh : paint(link [CXU|U]) mesh : paint(south [D|DXC]) mesh : colorpair(south link)"},
    {"west", "mesh : union(paint(rect(0 0 W - 1 H) west [R>CL|L]))\n"
             "mesh : union(paint(rect(W - 1 0 1 H) west [C>L]))"},
};

uint32_t bench_receivers(const Bench *bench, const char *socket, int sender) {
    int column = sender % bench->width, row = sender / bench->width;
    bool ends_row = column == bench->width - 1;
    if (g_str_equal(socket, "east")) return ends_row ? 0 : 1U << (sender + 1);
    if (g_str_equal(socket, "south"))
        return row == bench->height - 1 ? 0 : 1U << (sender + bench->width);
    if (g_str_equal(socket, "west"))
        return ends_row ? ((1U << column) - 1) << (sender - column) : 0;
    return 1U << sender;
}

static void add_setting(Bench *bench, const char *name, const char *value) {
    Setting setting = {.name = name, .value = value};
    g_array_append_val(bench->settings, setting);
}

static void read_note(Bench *bench, const char *text, const char *note) {
    guint line = 1;
    for (const char *at = text; at < note; at++) line += *at == '\n';
    char name[64], value[64], width[2], height[2];
    if (sscanf(note, "//! mesh %1[1-4] %1[1-4]", width, height) == 2) {
        bench->width = g_ascii_digit_value(*width);
        bench->height = g_ascii_digit_value(*height);
    } else if (sscanf(note, "//! set %63[^=]=%63s", name, value) == 2) {
        add_setting(bench, arena_strdup(bench->arena, name), arena_strdup(bench->arena, value));
    } else if (sscanf(note, "//! fill %63s", name) == 1) {
        bench->filler = (int)bench->settings->len;
        add_setting(bench, arena_strdup(bench->arena, name), "1");
    } else if (sscanf(note, "//! holds %63[^=]=%63s", name, value) == 2) {
        Holding holding = {arena_strdup(bench->arena, name), g_ascii_strtoll(value, NULL, 10)};
        g_array_append_val(bench->holdings, holding);
    } else if (g_str_has_prefix(note, "//! codeunion")) {
        g_autofree char *blank_lines = g_strnfill(line - 1, '\n');
        bench->kernel = arena_strndup(bench->arena, text, note - text);
        bench->overlay = arena_printf(bench->arena, "%s%s", blank_lines, note);
    } else if (g_str_has_prefix(note, "//! nests")) {
        bench->is_for_nests = true;
    } else if (g_str_has_prefix(note, "//! checked")) {
        bench->checked_line = line;
    } else if (g_str_has_prefix(note, REFUSED_NOTE)) {
        g_array_append_val(bench->refused_lines, line);
    } else {
        g_error("line %u has a note that means nothing", line);
    }
}

static void write_layout(Bench *bench, const char *text) {
    g_autoptr(GString) layout = g_string_new(NULL);
    g_string_printf(layout, "let W = %d let H = %d let mesh = rect(0 0 W H)\n", bench->width,
                    bench->height);
    for (size_t i = 0; i < G_N_ELEMENTS(sockets); i++) {
        if (!strstr(text, arena_printf(bench->arena, "socket %s;", sockets[i].name))) continue;
        g_string_append_printf(layout, "let %s = color()\n%s\n", sockets[i].name,
                               sockets[i].routes);
        add_setting(bench, sockets[i].name, arena_printf(bench->arena, "%zu", i));
    }
    g_string_append(layout, "mesh : code('k [");
    for (guint i = 0; i < bench->settings->len; i++) {
        const char *name = g_array_index(bench->settings, Setting, i).name;
        g_string_append_printf(layout, " %s:%s", name, name);
    }
    g_string_append(layout, bench->overlay ? "])\nmesh : codeunion('overlay)\n" : "])\n");
    bench->layout = arena_strdup(bench->arena, layout->str);
}

Bench *bench_new(const char *text) {
    Arena *arena = arena_new();
    Bench *bench = ARENA_NEW(arena, Bench, 1);
    *bench = (Bench){.arena = arena,
                     .width = 1,
                     .height = 1,
                     .kernel = arena_strdup(arena, text),
                     .filler = -1,
                     .holdings = arena_array(arena, sizeof(Holding)),
                     .settings = arena_array(arena, sizeof(Setting)),
                     .refused_lines = arena_array(arena, sizeof(guint))};
    for (const char *note = text; (note = strstr(note, "//!")); note++)
        read_note(bench, text, note);
    bench->parameter_count = bench->settings->len;
    write_layout(bench, text);
    return bench;
}

void bench_free(Bench *bench) { arena_free(bench->arena); }
