// Kernels in Yeti that pass the host's wavelets along each row, each column at a pace of its own.
// So queues are by turns empty and full. A task's Re is a digest of the wavelets that it has seen.
#include "tests/machine/meshes/mesh.h"

// Neighbouring columns receive on colors 0 and 1 in turn. Chatter has a swap pair of its own.
enum { ROW_COLORS = 0, CHATTER_COLORS = 2, LONGEST_CHUNK = 70 };

typedef struct Stage {
    Mesh *mesh;
    GString *declarations, *code;
    int descriptors;
    int input; // its color
} Stage;

#define DECLARE(stage, ...) g_string_append_printf((stage)->declarations, __VA_ARGS__)
#define SAY(stage, ...) g_string_append_printf((stage)->code, __VA_ARGS__)

// Returns the register that holds it from here on. One that is loaded is planned as it issues.
G_GNUC_PRINTF(3, 4)
static int descriptor(Stage *stage, const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fields = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    int number = stage->descriptors++;
    if (one_in(stage->mesh, 3)) {
        DECLARE(stage, "%s d%d = {%s};\n", kind, number, fields);
        SAY(stage, "lds0wds T%02x = [d%d];\n", number, number);
    } else {
        DECLARE(stage, "%s d%d register(T%02x) = {%s};\n", kind, number, number, fields);
    }
    return number;
}

static void say_dawdling(Stage *stage, const char *label) {
    if (one_in(stage->mesh, 2)) return;
    SAY(stage, "and16 R0 = Re, %d;\n%s: sub16 R0 = R0, 1; lt16 P0 = R0, 0; !P0? jnc %s;\n",
        (1 << pick(stage->mesh, 0, 3)) - 1, label, label);
}

static void say_buffer(Stage *stage) {
    DECLARE(stage, "fifo held register(FQ0) = {.base=store, .length=%d, .words=2};\n",
            pick(stage->mesh, 1, one_in(stage->mesh, 2) ? 4 : LONGEST_CHUNK));
    static const char *const ends[][2] = {{"FQ0", "IQ0"}, {"OQ0", "FQ0"}};
    for (int relay = 0, first = pick(stage->mesh, 0, 1); relay < 2; relay++) {
        const char *const *end = ends[relay ^ first];
        int to = descriptor(stage, "send", ".qid=%s, .length=%d, .upr=HIGH, .utid=%d", end[0],
                            ENDLESS_LENGTH, relay);
        int from = descriptor(stage, "recv", ".qid=%s, .length=%d, .upr=HIGH, .utid=%d", end[1],
                              ENDLESS_LENGTH, relay);
        SAY(stage, "%s [T%02x] = [T%02x];\n", ANY(stage->mesh, "imov32", "imov32", "imov16"), to,
            from);
    }
}

// Its two output queues have one color.
static void say_scalars(Stage *stage) {
    int from = descriptor(stage, "recv", ".qid=IQ0, .length=1");
    int even = descriptor(stage, "send", ".qid=OQ0, .length=1");
    int odd = descriptor(stage, "send", ".qid=OQ%d, .length=1", pick(stage->mesh, 0, 1));
    SAY(stage, "again: imov32 D4 = [T%02x]; add16 Re = Re, R4; imov32 [T%02x] = D4;\n", from, even);
    say_dawdling(stage, "dawdle");
    SAY(stage, "add32 [T%02x] = [T%02x], De; %s jmp again;\n", odd, from,
        ANY(stage->mesh, "", "yield;"));
}

static void say_chunks(Stage *stage) {
    Mesh *mesh = stage->mesh;
    int length = one_in(mesh, 3) ? pick(mesh, 24, LONGEST_CHUNK) : pick(mesh, 2, 9);
    int from = descriptor(stage, "recv", ".qid=IQ0, .length=%d", length);
    int to = descriptor(stage, "send", ".qid=OQ0, .length=%d", length);
    int places[2];
    for (int i = 0; i < 2; i++)
        places[i] =
            one_in(mesh, 2)
                ? descriptor(stage, "vector", ".base=store, .stride=1")
                : descriptor(stage, "vector",
                             ".base=store, .extent={1,%d}, .stride={0,1}, .length=0, .save=1",
                             2 * length);
    SAY(stage, "again:\n");
    if (one_in(mesh, 2))
        SAY(stage, "imov32 [T%02x] = [T%02x];\n", places[0], from);
    else
        SAY(stage, "add32 [T%02x] = [T%02x], De;\n", places[0], from);
    SAY(stage, "add16 Re = Re, [store];\n");
    say_dawdling(stage, "dawdle");
    if (one_in(mesh, 5)) SAY(stage, "ld16 R0 = [0x7b30]; add16 Re = Re, R0;\n");
    if (one_in(mesh, 5))
        SAY(stage, "routing ld16 R0 = [0x%x]; routing st16 [0x%x] = R0;\n",
            MAPPED_ROUTES + stage->input, MAPPED_ROUTES + stage->input);
    SAY(stage, "imov32 [T%02x] = [T%02x]; jmp again;\n", to, places[1]);
}

// Two more tasks want the processor and the ramps.
static void say_chatter(Stage *stage) {
    SAY(stage, "task talk id(%d) status(active) {\n", MAIN_TASK + 1);
    SAY(stage, "more: imov16 [T%02x] = Re; add16 Re = Re, 1;\n",
        descriptor(stage, "send", ".qid=OQ2, .length=1"));
    say_dawdling(stage, "pause");
    SAY(stage, "%s lt16 P0 = Re, %d; P0? jnc more;\n}\n", ANY(stage->mesh, "", "yield;"),
        pick(stage->mesh, 1, 60));
    SAY(stage, "task listen id(%d) status(active) {\n", MAIN_TASK + 2);
    SAY(stage,
        "next: imov16 R1 = [T%02x]; add16 R1 = R1, [heard]; st16 [heard] = R1; jmp next;\n}\n",
        descriptor(stage, "recv", ".qid=IQ2, .length=1"));
}

static void write_stage(Mesh *mesh, int column, bool chatters) {
    g_autoptr(GString) declarations = g_string_new(NULL), code = g_string_new(NULL);
    Stage stage = {mesh, declarations, code, .input = ROW_COLORS + column % 2};
    DECLARE(&stage, "u32 store[%d]; u16 heard[1];\n", 2 * LONGEST_CHUNK);
    DECLARE(&stage, "iqueue i0 register(IQ0) = {.color=%d};\n", stage.input);
    DECLARE(&stage, "iqueue i2 register(IQ2) = {.color=%d};\n", CHATTER_COLORS);
    for (int queue = 0; queue < 3; queue++)
        DECLARE(&stage, "oqueue o%d register(OQ%d) = {.color=%d};\n", queue, queue,
                queue < 2 ? stage.input ^ 1 : CHATTER_COLORS + 1);
    SAY(&stage, "task pass id(%d) status(active) {\nst16 [0x7b34] = 4;\n", MAIN_TASK);
    ((void (*[])(Stage *)){say_buffer, say_scalars, say_chunks, say_chunks})[pick(mesh, 0, 3)](
        &stage);
    SAY(&stage, "}\n");
    if (chatters) say_chatter(&stage);
    if (one_in(mesh, 3)) SAY(&stage, "task resume id(%d) { yield; }\n", TEARDOWN_TASK);
    g_autofree char *path = g_strdup_printf("k%d.yeti", column);
    save_text(path, g_string_append(declarations, code->str));
}

// A route with two positions is stepped.
static void say_route(Mesh *mesh, GString *layout, int color, const char *rule) {
    bool stepped = one_in(mesh, 3);
    g_string_append_printf(layout, "column : paint(c%d [%s%s%s])\n", color, rule,
                           stepped ? "; " : "", stepped ? rule : "");
}

static void add_stream(Mesh *mesh, EdgePort port, int count) {
    HostStream stream = {port, g_array_new(false, false, sizeof(uint32_t))};
    while (count--) g_array_append_vals(stream.fed, &(uint32_t){g_rand_int(mesh->random)}, 1);
    g_array_append_val(mesh->streams, stream);
}

void write_pipeline(Mesh *mesh) {
    mesh->width = MIN(mesh->width, 6);
    mesh->height = MIN(mesh->height, 5);
    g_autoptr(GString) layout = g_string_new("let c0 = color(0) let c1 = color(1)\n"
                                             "let c2 = color(2) let c3 = color(3)\n");
    for (int x = 0; x < mesh->width; x++) {
        bool chatters = one_in(mesh, 4);
        write_stage(mesh, x, chatters);
        g_string_append_printf(layout,
                               "define column%d() {\nlet column = code(rect(%d 0 1 %d) 'k%d)\n", x,
                               x, mesh->height, x);
        say_route(mesh, layout, ROW_COLORS + x % 2, "L>C");
        say_route(mesh, layout, ROW_COLORS + !(x % 2), "C>R");
        if (chatters) {
            say_route(mesh, layout, CHATTER_COLORS, "DXC");
            say_route(mesh, layout, CHATTER_COLORS + 1, "C>U");
        }
        g_string_append(layout, "column }\n");
    }
    g_string_append(layout, "union(");
    for (int x = 0; x < mesh->width; x++) g_string_append_printf(layout, " column%d()", x);
    save_text("layout.paint", g_string_append(layout, ")\n"));
    for (int y = 0; y < mesh->height; y++) {
        add_stream(mesh, (EdgePort){0, y, PORT_L, ROW_COLORS}, pick(mesh, 0, 220));
        add_stream(mesh, (EdgePort){mesh->width - 1, y, PORT_R, ROW_COLORS + mesh->width % 2}, 0);
    }
}
