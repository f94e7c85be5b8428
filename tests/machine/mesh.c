#include "tests/machine/mesh.h"

#include "lib/hardware.h"

#include <stdbool.h>
#include <string.h>

enum { LARGEST_SIDE = 6, MOST_STREAMS = 9, MOST_ENDS = 5, LONGEST_ROUTE = 9, MESSAGE_COLOR = 14 };

typedef struct Pe {
    int x, y, ends;
    GString *declarations, *branches, *bindings;
} Pe;

typedef struct Mesh {
    GRand *random;
    int width, height, color;
    Pe pes[LARGEST_SIDE][LARGEST_SIDE];
    GString *rules;
    GArray *expectations;
} Mesh;

typedef struct Route {
    int length;
    Pe *pes[LONGEST_ROUTE];
    Port ins[LONGEST_ROUTE], outs[LONGEST_ROUTE];
} Route;

// What a stream carries: first, first + 3, and so on.
typedef struct Stream {
    uint32_t first;
    int count;
} Stream;

static int pick(Mesh *mesh, int least, int most) {
    return g_rand_int_range(mesh->random, least, most + 1);
}

static Pe *any_pe(Mesh *mesh) {
    return &mesh->pes[pick(mesh, 0, mesh->height - 1)][pick(mesh, 0, mesh->width - 1)];
}

// A walk that never crosses itself.
static Route wander(Mesh *mesh, Pe *from) {
    Route route = {.length = 1, .pes = {from}, .ins = {PORT_C}};
    for (int tries = pick(mesh, 0, 3 * LONGEST_ROUTE); tries-- && route.length < LONGEST_ROUTE;) {
        Port port = pick(mesh, PORT_L, PORT_D);
        const Pe *last = route.pes[route.length - 1];
        int x = last->x + (port == PORT_R) - (port == PORT_L),
            y = last->y + (port == PORT_U) - (port == PORT_D);
        bool open = x >= 0 && y >= 0 && x < mesh->width && y < mesh->height;
        for (int i = 0; open && i < route.length; i++) open = route.pes[i] != &mesh->pes[y][x];
        if (!open) continue;
        route.outs[route.length - 1] = port;
        route.ins[route.length] = port ^ 1;
        route.pes[route.length++] = &mesh->pes[y][x];
    }
    route.outs[route.length - 1] = PORT_C;
    return route;
}

G_GNUC_PRINTF(3, 4) static void paint(Mesh *mesh, const Pe *pe, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append_printf(mesh->rules, "  paint(tile(%d %d) c%d [", pe->x, pe->y, mesh->color);
    g_string_append_vprintf(mesh->rules, format, arguments);
    g_string_append(mesh->rules, "])\n");
    va_end(arguments);
}

// In the text, '#' stands for the present color.
G_GNUC_PRINTF(3, 4) static void say(Mesh *mesh, GString *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    g_autofree char *color = g_strdup_printf("%d", mesh->color);
    g_string_replace(text, "#", color, 0);
    g_string_append(to, text->str);
}

static void add_socket(Mesh *mesh, Pe *pe, const char *name) {
    say(mesh, pe->declarations, "u32 socket %s#;\n", name);
    say(mesh, pe->bindings, " %s#:c#", name);
    pe->ends++;
}

// A statement that takes a while.
static char *delay(Mesh *mesh, Pe *pe, const char *name) {
    say(mesh, pe->declarations, "xp %s#[n=1];\n", name);
    return g_strdup_printf("d in [0, %d) %s#[0] <- %s#[0] * 5 ^ d;", pick(mesh, 0, 40), name, name);
}

static GArray *expect(Mesh *mesh, const Pe *pe) {
    Expectation expectation = {g_strdup_printf("got%d", mesh->color), pe->x, pe->y,
                               g_array_new(false, false, sizeof(uint32_t))};
    g_array_append_val(mesh->expectations, expectation);
    return expectation.values;
}

static void expect_part(GArray *values, Stream stream, int period, int from, int to) {
    for (int i = 0; i < stream.count; i++) {
        uint32_t value = stream.first + 3 * i;
        if (i % period >= from && i % period < to) g_array_append_val(values, value);
    }
}

static void add_sender(Mesh *mesh, Pe *pe, Stream stream, const char *afterwards) {
    add_socket(mesh, pe, "tx");
    g_autofree char *wait = delay(mesh, pe, "before");
    if (pick(mesh, 0, 1)) {
        say(mesh, pe->branches, "{ %s i in [0, %d) tx#[] <- %u:u32 + (u32)(3 * i); %s }\n", wait,
            stream.count, stream.first, afterwards);
        return;
    }
    say(mesh, pe->declarations,
        "u32 data#[n=%d];\ni in [0, %d) data#[i] <- %u:u32 + (u32)(3 * i);\n", stream.count,
        stream.count, stream.first);
    say(mesh, pe->branches, "{ i in [0, %d) tx#[] <- data#[i]; %s }\n", stream.count, afterwards);
}

static void add_receiver(Mesh *mesh, Pe *pe, const GArray *values) {
    int count = (int)values->len;
    add_socket(mesh, pe, "rx");
    say(mesh, pe->declarations, "u32 got#[n=%d];\n", count);
    g_autofree char *wait = delay(mesh, pe, "between");
    switch (pick(mesh, 0, 4)) {
    case 0: say(mesh, pe->branches, "i in [0, %d) got#[i] <- rx#[];\n", count); break;
    case 1: say(mesh, pe->branches, "i in [0, %d) got#[i] <- got#[i] + rx#[];\n", count); break;
    case 2: say(mesh, pe->branches, "i in [0, %d) { got#[i] <- rx#[]; %s }\n", count, wait); break;
    case 3:
        say(mesh, pe->declarations, "u32 store#[n=%d];\nu32 fifo held# = {.mem=store#};\n",
            pick(mesh, 1, 30));
        say(mesh, pe->branches,
            "i in [0, %d) held#[] <- rx#[];\n{ %s i in [0, %d) got#[i] <- held#[]; }\n", count,
            wait, count);
        break;
    default:
        say(mesh, pe->declarations, "xp ready#[n=1], spins#[n=1];\nu32 early#[n=%d];\n", count);
        say(mesh, pe->branches,
            "{ i in [0, %d) early#[i] <- rx#[]; ready#[0] <- 1; }\n"
            "{ while (ready#[0] == 0) { %s } i in [0, %d) got#[i] <- early#[i]; }\n",
            count, wait, count);
    }
}

static void paint_step(Mesh *mesh, const Route *route, int step) {
    paint(mesh, route->pes[step], "%c>%c", PORT_LETTERS[route->ins[step]],
          PORT_LETTERS[route->outs[step]]);
}

// Some routers on the way also deliver, filter, or get their route only at run time.
static void add_broadcast(Mesh *mesh, const Route *route, Stream stream) {
    add_sender(mesh, route->pes[0], stream, "");
    for (int step = 0; step < route->length; step++) {
        Pe *pe = route->pes[step];
        bool last = step == route->length - 1, room = pe->ends < MOST_ENDS;
        int kind = pick(mesh, 0, 9);
        if (last || (room && kind < 3)) {
            int period = kind == 0 ? pick(mesh, 2, 5) : 1, passed = pick(mesh, 1, period);
            paint(mesh, pe, "%c>%c%s", PORT_LETTERS[route->ins[step]],
                  PORT_LETTERS[route->outs[step]], last ? "" : "C");
            GArray *values = expect(mesh, pe);
            expect_part(values, stream, period, 0, passed);
            add_receiver(mesh, pe, values);
            if (period > 1)
                say(mesh, pe->declarations,
                    "filter some#[counter] = {.socket=rx#, .tick=wavelet, .limit=%d, "
                    ".maxpass=%d};\n",
                    period - 1, passed - 1);
        } else if (room && kind == 3) {
            g_autofree char *wait = delay(mesh, pe, "late");
            say(mesh, pe->declarations, "xp route#[1] address(0x7c00 + #);\n");
            say(mesh, pe->branches, "{ %s route#[0] <- %d; }\n", wait,
                route->ins[step] << 5 | 1 << route->outs[step]);
            pe->ends++;
        } else {
            paint_step(mesh, route, step);
        }
    }
}

// Control wavelets make a router on the way keep every other batch.
static void add_dealer(Mesh *mesh, const Route *route, Stream stream) {
    int batch = pick(mesh, 1, 6), at = pick(mesh, 1, route->length - 2), batches = pick(mesh, 2, 7);
    Pe *dealer = route->pes[0];
    stream.count = batch * batches;
    add_socket(mesh, dealer, "tx");
    say(mesh, dealer->declarations, "wv const NEXT# = {0x0000, 0x0140};\n");
    say(mesh, dealer->branches,
        "b in [0, %d) { i in [0, %d) tx#[] <- %u:u32 + (u32)(3 * (b * %d + i)); tx#[] <- "
        "control(NEXT#); }\n",
        batches, batch, stream.first, batch);
    for (int step = 0; step < route->length; step++) {
        char in = PORT_LETTERS[route->ins[step]];
        if (step == at)
            paint(mesh, route->pes[step], "%c>C; %c>%c; ring", in, in,
                  PORT_LETTERS[route->outs[step]]);
        else
            paint_step(mesh, route, step);
        if (step != at && step != route->length - 1) continue;
        GArray *values = expect(mesh, route->pes[step]);
        expect_part(values, stream, 2 * batch, step == at ? 0 : batch,
                    step == at ? batch : 2 * batch);
        add_receiver(mesh, route->pes[step], values);
    }
}

// A PE on the way sends first, then flips its switch to let the stream through.
static void add_funnel(Mesh *mesh, const Route *route, Stream stream) {
    int at = pick(mesh, 1, route->length - 2);
    Stream own = {stream.first + 1, pick(mesh, 1, 30)};
    add_sender(mesh, route->pes[0], stream, "");
    add_sender(mesh, route->pes[at], own, "tx#.flip;");
    for (int step = 0; step < route->length; step++) {
        char out = PORT_LETTERS[route->outs[step]];
        if (step == at)
            paint(mesh, route->pes[step], "C>%c; %c>%c", out, PORT_LETTERS[route->ins[step]], out);
        else
            paint_step(mesh, route, step);
    }
    GArray *values = expect(mesh, route->pes[route->length - 1]);
    expect_part(values, own, 1, 0, 1);
    expect_part(values, stream, 1, 0, 1);
    add_receiver(mesh, route->pes[route->length - 1], values);
}

// Some PEs each send one a message, which it files by the sender.
static void add_messages(Mesh *mesh) {
    Pe *hub = any_pe(mesh);
    mesh->color = MESSAGE_COLOR;
    GArray *values = expect(mesh, hub);
    for (int i = 0; i < mesh->width * mesh->height; i++) {
        Pe *pe = &mesh->pes[i / mesh->width][i % mesh->width];
        if (pe == hub || (values->len && pick(mesh, 0, 1))) continue;
        uint32_t value = g_rand_int(mesh->random);
        g_autofree char *wait = delay(mesh, pe, "before");
        add_socket(mesh, pe, "tx");
        say(mesh, pe->branches, "{ %s tx#[] <- %u:u32; tx#[] <- %u:u32; tx#[] <- %u:u32; }\n", wait,
            hub->x << 20 | hub->y << 8 | 2, values->len, value);
        g_array_append_val(values, value);
    }
    add_socket(mesh, hub, "rx");
    say(mesh, hub->declarations, "u32 got#[n=%u];\n", values->len);
    say(mesh, hub->branches,
        "k in [0, %u) { u32 header = rx#[]; xp from = (xp)rx#[]; got#[from] <- rx#[]; }\n",
        values->len);
    g_string_append_printf(mesh->rules, "  mp(rect(0 0 %d %d) mail)\n", mesh->width, mesh->height);
}

static void add_stream(Mesh *mesh) {
    Route route = wander(mesh, any_pe(mesh));
    Stream stream = {g_rand_int(mesh->random) / 2, pick(mesh, 1, 70)};
    bool crowded = false;
    for (int step = 0; step < route.length; step++) crowded |= route.pes[step]->ends >= MOST_ENDS;
    if (crowded) return;
    int kind = route.length < 3 ? 0 : pick(mesh, 0, 4);
    (kind < 3 ? add_broadcast : kind == 3 ? add_dealer : add_funnel)(mesh, &route, stream);
}

static void save_files(Mesh *mesh) {
    g_autoptr(GString) layout = g_string_new("let mail = bank(0)\nlet c14 = color(mail)\n");
    for (int color = 0; color < MOST_STREAMS; color++)
        g_string_append_printf(layout, "let c%d = color(%d)\n", color, color);
    g_string_append_printf(layout, "union(rect(0 0 %d %d)\n%s", mesh->width, mesh->height,
                           mesh->rules->str);
    for (int i = 0; i < mesh->width * mesh->height; i++) {
        Pe *pe = &mesh->pes[i / mesh->width][i % mesh->width];
        g_autofree char *path = g_strdup_printf("k%d.w", i);
        if (pe->branches->len) {
            g_string_append_printf(pe->declarations, "parallel {\n%s}\n", pe->branches->str);
            g_file_set_contents_full(path, pe->declarations->str, -1, G_FILE_SET_CONTENTS_NONE,
                                     0666, NULL);
            g_string_append_printf(layout, "  code(tile(%d %d) 'k%d [%s])\n", pe->x, pe->y, i,
                                   pe->bindings->str);
        }
        g_string_free(pe->declarations, true);
        g_string_free(pe->branches, true);
        g_string_free(pe->bindings, true);
    }
    g_string_append(layout, ")\n");
    g_file_set_contents_full("mesh.paint", layout->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

static void expectation_clear(gpointer data) {
    Expectation *expectation = data;
    g_free(expectation->symbol);
    g_array_unref(expectation->values);
}

GArray *write_random_mesh(uint32_t seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) rules = g_string_new(NULL);
    Mesh mesh = {.random = random,
                 .rules = rules,
                 .expectations = g_array_new(false, false, sizeof(Expectation))};
    g_array_set_clear_func(mesh.expectations, expectation_clear);
    mesh.width = pick(&mesh, 1, LARGEST_SIDE);
    mesh.height = pick(&mesh, 2, LARGEST_SIDE);
    for (int y = 0; y < mesh.height; y++)
        for (int x = 0; x < mesh.width; x++)
            mesh.pes[y][x] =
                (Pe){x, y, 0, g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
    for (int streams = pick(&mesh, 1, MOST_STREAMS); mesh.color < streams; mesh.color++)
        add_stream(&mesh);
    if (!pick(&mesh, 0, 3)) add_messages(&mesh);
    save_files(&mesh);
    return mesh.expectations;
}
