#include "tests/machine/meshes/mesh.h"

enum { MOST_STREAMS = 10, MOST_ENDS = 5, LONGEST_ROUTE = 16, MOST_SENDERS = 20 };

typedef struct Pe {
    int x, y, ends;
    GString *declarations, *branches, *bindings;
} Pe;

typedef struct Plot {
    Mesh *mesh;
    int color;
    Pe *pes; // row by row
    GString *rules;
} Plot;

typedef struct Path {
    int length;
    Pe *pes[LONGEST_ROUTE];
    Port ins[LONGEST_ROUTE], outs[LONGEST_ROUTE];
} Path;

// What a stream carries: first, first + 3, and so on.
typedef struct Stream {
    uint32_t first;
    int count;
} Stream;

static Pe *any_pe(Plot *plot) {
    return &plot->pes[pick(plot->mesh, 0, plot->mesh->width * plot->mesh->height - 1)];
}

// A walk that never crosses itself.
static Path wander(Plot *plot, Pe *from) {
    Path path = {.length = 1, .pes = {from}, .ins = {PORT_C}};
    for (int tries = pick(plot->mesh, 0, 3 * LONGEST_ROUTE);
         tries-- && path.length < LONGEST_ROUTE;) {
        Port port = pick(plot->mesh, PORT_L, PORT_D);
        const Pe *last = path.pes[path.length - 1];
        int x = last->x + (port == PORT_R) - (port == PORT_L),
            y = last->y + (port == PORT_U) - (port == PORT_D);
        bool open = x >= 0 && y >= 0 && x < plot->mesh->width && y < plot->mesh->height;
        for (int i = 0; open && i < path.length; i++)
            open = path.pes[i] != &plot->pes[y * plot->mesh->width + x];
        if (!open) continue;
        path.outs[path.length - 1] = port;
        path.ins[path.length] = port ^ 1;
        path.pes[path.length++] = &plot->pes[y * plot->mesh->width + x];
    }
    path.outs[path.length - 1] = PORT_C;
    return path;
}

G_GNUC_PRINTF(3, 4) static void paint(Plot *plot, const Pe *pe, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(plot->rules, "  paint(tile(%d %d) c%d [", pe->x, pe->y, plot->color);
    g_string_append_vprintf(plot->rules, format, arguments);
    g_string_append(plot->rules, "])\n");
    va_end(arguments);
}

// In the text, '#' stands for the present color.
G_GNUC_PRINTF(3, 4) static void say(Plot *plot, GString *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    g_autofree char *color = g_strdup_printf("%d", plot->color);
    g_string_replace(text, "#", color, 0);
    g_string_append(to, text->str);
}

static void add_socket(Plot *plot, Pe *pe, const char *name) {
    say(plot, pe->declarations, "u32 socket %s#;\n", name);
    say(plot, pe->bindings, " %s#:c#", name);
    pe->ends++;
}

// A statement that takes a while.
static char *delay(Plot *plot, Pe *pe, const char *name) {
    say(plot, pe->declarations, "xp %s#[n=1];\n", name);
    return g_strdup_printf("d in [0, %d) %s#[0] <- %s#[0] * 5 ^ d;", pick(plot->mesh, 0, 40), name,
                           name);
}

static GArray *expect(Plot *plot, const Pe *pe) {
    Expectation expectation = {g_strdup_printf("got%d", plot->color), pe->x, pe->y,
                               g_array_new(false, false, sizeof(uint32_t))};
    g_array_append_val(plot->mesh->expectations, expectation);
    return expectation.values;
}

static void expect_part(GArray *values, Stream stream, int period, int from, int to) {
    for (int i = 0; i < stream.count; i++) {
        uint32_t value = stream.first + 3 * i;
        if (i % period >= from && i % period < to) g_array_append_val(values, value);
    }
}

static void add_sender(Plot *plot, Pe *pe, Stream stream, const char *afterwards) {
    add_socket(plot, pe, "tx");
    g_autofree char *wait = delay(plot, pe, "before");
    if (pick(plot->mesh, 0, 1)) {
        say(plot, pe->branches, "{ %s i in [0, %d) tx#[] <- %u:u32 + (u32)(3 * i); %s }\n", wait,
            stream.count, stream.first, afterwards);
        return;
    }
    say(plot, pe->declarations,
        "u32 data#[n=%d];\ni in [0, %d) data#[i] <- %u:u32 + (u32)(3 * i);\n", stream.count,
        stream.count, stream.first);
    say(plot, pe->branches, "{ i in [0, %d) tx#[] <- data#[i]; %s }\n", stream.count, afterwards);
}

static void add_receiver(Plot *plot, Pe *pe, const GArray *values) {
    int count = (int)values->len;
    add_socket(plot, pe, "rx");
    say(plot, pe->declarations, "u32 got#[n=%d];\n", count);
    g_autofree char *wait = delay(plot, pe, "between");
    switch (pick(plot->mesh, 0, 4)) {
    case 0: say(plot, pe->branches, "i in [0, %d) got#[i] <- rx#[];\n", count); break;
    case 1: say(plot, pe->branches, "i in [0, %d) got#[i] <- got#[i] + rx#[];\n", count); break;
    case 2: say(plot, pe->branches, "i in [0, %d) { got#[i] <- rx#[]; %s }\n", count, wait); break;
    case 3:
        say(plot, pe->declarations, "u32 store#[n=%d];\nu32 fifo held# = {.mem=store#};\n",
            pick(plot->mesh, 1, 30));
        say(plot, pe->branches,
            "i in [0, %d) held#[] <- rx#[];\n{ %s i in [0, %d) got#[i] <- held#[]; }\n", count,
            wait, count);
        break;
    default:
        say(plot, pe->declarations, "xp ready#[n=1], spins#[n=1];\nu32 early#[n=%d];\n", count);
        say(plot, pe->branches,
            "{ i in [0, %d) early#[i] <- rx#[]; ready#[0] <- 1; }\n"
            "{ while (ready#[0] == 0) { %s } i in [0, %d) got#[i] <- early#[i]; }\n",
            count, wait, count);
    }
}

static void paint_step(Plot *plot, const Path *path, int step) {
    paint(plot, path->pes[step], "%c>%c", PORT_LETTERS[path->ins[step]],
          PORT_LETTERS[path->outs[step]]);
}

// Some routers on the way also deliver, filter, or get their route only at run time.
static void add_broadcast(Plot *plot, const Path *path, Stream stream) {
    add_sender(plot, path->pes[0], stream, "");
    for (int step = 0; step < path->length; step++) {
        Pe *pe = path->pes[step];
        bool last = step == path->length - 1, room = pe->ends < MOST_ENDS;
        int kind = pick(plot->mesh, 0, 9);
        if (last || (room && kind < 3)) {
            int period = kind == 0 ? pick(plot->mesh, 2, 5) : 1,
                passed = pick(plot->mesh, 1, period);
            paint(plot, pe, "%c>%c%s", PORT_LETTERS[path->ins[step]],
                  PORT_LETTERS[path->outs[step]], last ? "" : "C");
            GArray *values = expect(plot, pe);
            expect_part(values, stream, period, 0, passed);
            add_receiver(plot, pe, values);
            if (period > 1)
                say(plot, pe->declarations,
                    "filter some#[counter] = {.socket=rx#, .tick=wavelet, .limit=%d, "
                    ".maxpass=%d};\n",
                    period - 1, passed - 1);
        } else if (room && kind == 3) {
            g_autofree char *wait = delay(plot, pe, "late");
            say(plot, pe->declarations, "xp route#[1] address(0x7c00 + #);\n");
            say(plot, pe->branches, "{ %s route#[0] <- %d; }\n", wait,
                path->ins[step] << 5 | 1 << path->outs[step]);
            pe->ends++;
        } else {
            paint_step(plot, path, step);
        }
    }
}

// Control wavelets make a router on the way keep every other batch.
static void add_dealer(Plot *plot, const Path *path, Stream stream) {
    int batch = pick(plot->mesh, 1, 6), at = pick(plot->mesh, 1, path->length - 2),
        batches = pick(plot->mesh, 2, 7);
    Pe *dealer = path->pes[0];
    stream.count = batch * batches;
    add_socket(plot, dealer, "tx");
    say(plot, dealer->declarations, "wv const NEXT# = {0x0000, 0x0140};\n");
    say(plot, dealer->branches,
        "b in [0, %d) { i in [0, %d) tx#[] <- %u:u32 + (u32)(3 * (b * %d + i)); tx#[] <- "
        "control(NEXT#); }\n",
        batches, batch, stream.first, batch);
    for (int step = 0; step < path->length; step++) {
        char in = PORT_LETTERS[path->ins[step]];
        if (step == at)
            paint(plot, path->pes[step], "%c>C; %c>%c; ring", in, in,
                  PORT_LETTERS[path->outs[step]]);
        else
            paint_step(plot, path, step);
        if (step != at && step != path->length - 1) continue;
        GArray *values = expect(plot, path->pes[step]);
        expect_part(values, stream, 2 * batch, step == at ? 0 : batch,
                    step == at ? batch : 2 * batch);
        add_receiver(plot, path->pes[step], values);
    }
}

// A PE on the way sends first, then flips its switch to let the stream through.
static void add_funnel(Plot *plot, const Path *path, Stream stream) {
    int at = pick(plot->mesh, 1, path->length - 2);
    Stream own = {stream.first + 1, pick(plot->mesh, 1, 30)};
    add_sender(plot, path->pes[0], stream, "");
    add_sender(plot, path->pes[at], own, "tx#.flip;");
    for (int step = 0; step < path->length; step++) {
        char out = PORT_LETTERS[path->outs[step]];
        if (step == at)
            paint(plot, path->pes[step], "C>%c; %c>%c", out, PORT_LETTERS[path->ins[step]], out);
        else
            paint_step(plot, path, step);
    }
    GArray *values = expect(plot, path->pes[path->length - 1]);
    expect_part(values, own, 1, 0, 1);
    expect_part(values, stream, 1, 0, 1);
    add_receiver(plot, path->pes[path->length - 1], values);
}

// Some PEs each send one a message, which it files by the sender.
static void add_messages(Plot *plot) {
    Pe *hub = any_pe(plot);
    plot->color = MESSAGE_COLOR;
    GArray *values = expect(plot, hub);
    for (int i = 0; i < plot->mesh->width * plot->mesh->height; i++) {
        Pe *pe = &plot->pes[i];
        if (pe == hub ||
            (values->len &&
             pick(plot->mesh, 0, plot->mesh->width * plot->mesh->height) > MOST_SENDERS))
            continue;
        uint32_t value = g_rand_int(plot->mesh->random);
        g_autofree char *wait = delay(plot, pe, "before");
        add_socket(plot, pe, "tx");
        say(plot, pe->branches, "{ %s tx#[] <- %u:u32; tx#[] <- %u:u32; tx#[] <- %u:u32; }\n", wait,
            hub->x << 20 | hub->y << 8 | 2, values->len, value);
        g_array_append_val(values, value);
    }
    add_socket(plot, hub, "rx");
    say(plot, hub->declarations, "u32 got#[n=%u];\n", values->len);
    say(plot, hub->branches,
        "k in [0, %u) { u32 header = rx#[]; xp from = (xp)rx#[]; got#[from] <- rx#[]; }\n",
        values->len);
    g_string_append_printf(plot->rules, "  mp(rect(0 0 %d %d) mail)\n", plot->mesh->width,
                           plot->mesh->height);
}

static void add_stream(Plot *plot) {
    Path path = wander(plot, any_pe(plot));
    Stream stream = {g_rand_int(plot->mesh->random) / 2, pick(plot->mesh, 1, 70)};
    bool crowded = false;
    for (int step = 0; step < path.length; step++) crowded |= path.pes[step]->ends >= MOST_ENDS;
    if (crowded) return;
    int kind = path.length < 3 ? 0 : pick(plot->mesh, 0, 4);
    (kind < 3 ? add_broadcast : kind == 3 ? add_dealer : add_funnel)(plot, &path, stream);
}

static void save_files(Plot *plot) {
    g_autoptr(GString) layout = g_string_new("let mail = bank(0)\nlet c14 = color(mail)\n");
    for (int color = 0; color < MOST_STREAMS; color++)
        g_string_append_printf(layout, "let c%d = color(%d)\n", color, color);
    g_string_append_printf(layout, "union(rect(0 0 %d %d)\n%s", plot->mesh->width,
                           plot->mesh->height, plot->rules->str);
    for (int i = 0; i < plot->mesh->width * plot->mesh->height; i++) {
        Pe *pe = &plot->pes[i];
        g_autofree char *path = g_strdup_printf("k%d.w", i);
        if (pe->branches->len) {
            g_string_prepend(pe->declarations, "import timer;\nu32 ended[n=1];\ntimer_start();\n");
            g_string_append_printf(pe->declarations, "parallel {\n%s}\nended[0] <- timer_read();\n",
                                   pe->branches->str);
            save_text(path, pe->declarations);
            g_string_append_printf(layout, "  code(tile(%d %d) 'k%d [%s])\n", pe->x, pe->y, i,
                                   pe->bindings->str);
        }
        g_string_free(pe->declarations, true);
        g_string_free(pe->branches, true);
        g_string_free(pe->bindings, true);
    }
    g_string_append(layout, ")\n");
    save_text("layout.paint", layout);
}

void write_streams(Mesh *mesh) {
    g_autoptr(GString) rules = g_string_new(NULL);
    g_autofree Pe *pes = g_new(Pe, mesh->width * mesh->height);
    for (int i = 0; i < mesh->width * mesh->height; i++)
        pes[i] = (Pe){i % mesh->width,    i / mesh->width,    0,
                      g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
    Plot plot = {mesh, 0, pes, rules};
    for (int streams = pick(mesh, 1, MOST_STREAMS); plot.color < streams; plot.color++)
        add_stream(&plot);
    if (one_in(mesh, 4)) add_messages(&plot);
    save_files(&plot);
    mesh->finishes = true;
}
