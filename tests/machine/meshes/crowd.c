// One kernel on many PEs, which drift apart as they compute and meet again as they communicate.
// All floats stay positive, so none is a NaN, whose bits are not specified.
#include "tests/machine/meshes/mesh.h"

enum { LONGEST_EDGE = 70, MOST_PHASES = 9, DIRECTIONS = 4, LARGE_AREA = 200 };

typedef struct Crowd {
    Mesh *mesh;
    GString *code;
    int rim;     // its thickness: with none, sends and receives are guarded by the PE's position
    int payload; // of each message
} Crowd;

#define SAY(crowd, ...) g_string_append_printf((crowd)->code, __VA_ARGS__)

static const char PROLOGUE[] =
    "import mesh;\nimport timer;\nimport math;\n"
    "xp const W = MESH_WIDTH, H = MESH_HEIGHT;\n"
    "hp socket side;\nu32 socket mail;\n"
    "u16 mode[1] address(0x7e0c);\n"
    "sp a[n=96], b[n=96], edge0[n=96], edge1[n=96], edge2[n=96], edge3[n=96], u[r=10][c=12], "
    "v[r=10][c=12];\n"
    "hp h[n=96], g[n=96];\nxp s[n=96];\nu32 stamps[n=16], tally[n=8], letters[n=8];\nu16 "
    "seed[n=1];\n"
    "function draw() -> xp { seed[0] <- seed[0] * 25173 + 13849; return (xp)(seed[0] >> 9); }\n"
    "function blend(xp count, sp to[], sp from[]) { i in [0, count) to[i] <- (to[i] + from[i]) * "
    "0.5; }\n"
    "function collatz(xp n) -> xp {\n"
    "    xp steps = 0;\n"
    "    while (n > 1) { if ((n & 1) != 0) n = 3 * n + 1; else n = n >> 1; steps = steps + 1; }\n"
    "    return steps;\n}\n"
    "timer_start();\nxp x = mesh_x(), y = mesh_y();\nseed[0] <- (u16)(x * 31 + y * 977);\n"
    "i in [0, 96) s[i] <- i + x + 3 * y + 1;\ni in [0, 96) a[i] <- (sp)s[i];\n"
    "i in [0, 96) b[i] <- a[i] * 0.37;\ni in [0, 96) h[i] <- (hp)b[i];\n"
    "r in [0, 10) c in [0, 12) u[r][c] <- b[r * 8 + c];\n";

// Short lengths, and those near what the buffers between neighbours hold, matter most.
static int edge_length(Mesh *mesh) {
    return pick(mesh, 1, (int[]){1, 4, 24, LONGEST_EDGE}[pick(mesh, 0, 3)]);
}

static void add_work(Crowd *crowd) {
    Mesh *mesh = crowd->mesh;
    int count = edge_length(mesh);
    const char *length = ANY(mesh, "n", "n", "1 + (x + y) % n", "draw() % n");
    const char *offset = ANY(mesh, "0", "3", "x & 7", "draw() & 15");
    SAY(crowd, "{ xp const n = %d; xp count = %s, at = %s; ", count, length, offset);
    SAY(crowd, "%s }\n",
        ANY(mesh, "i in [0, count) a[at + i] <- a[at + i] * 0.25 + b[i];",
            "i in [0, count) b[i] <+- a[at + i] * 0.001;",
            "i in [0, count) h[at + i] <- h[at + i] * 0.5 + g[i];",
            "i in [0, count) s[at + i] <- s[i] + s[at + i];",
            "i in [0, count) s[i] <- (xp)(a[at + i] * 0.3);",
            "sp sum <- ∑ i in [0, count) a[at + i] * 0.01; b[at] <- sum + 1.0;",
            "blend(count, a, b); blend(at, b, a);", "a[at] <- sqrt(b[count]) + b[at] / 3.0;",
            "s[at] <- collatz(count + at);",
            "i in [0, count) { if (((s[i] + at) & 2) != 0) b[i] <- b[i] * 0.75 + 0.1; else s[i] <- "
            "s[i] * 3; }",
            "if (((x ^ y ^ at) & 1) != 0) { i in [0, count) a[i] <- a[i] * 0.9; }",
            "if (x == count % W && y == at % H) { i in [0, 60) s[0] <- s[0] * 5 ^ i; }",
            "mode[0] <- (u16)((count + at) & 3); i in [0, n) a[i] <- a[i] * 0.7 + b[i];",
            "r in [1, 9) c in [1, 11) v[r][c] <- 0.25 * (u[r - 1][c] + u[r + 1][c] + u[r][c - 1] + "
            "u[r][c + 1]);\n"
            "  r in [1, 9) c in [1, 11) u[r][c] <- v[r][c];",
            "a[0] <- 0.2 * (a[0] + edge0[0] + edge1[0] + edge2[0] + edge3[0]);"));
}

static const struct {
    const char *socket, *sends, *receives;
} directions[DIRECTIONS] = {{"mesh_east", "x < W - 1", "x > 0"},
                            {"mesh_west", "x > 0", "x < W - 1"},
                            {"mesh_south", "y < H - 1", "y > 0"},
                            {"mesh_north", "y > 0", "y < H - 1"}};

// A rim answers each wavelet in the opposite direction, so both ways of an axis go together.
static void add_exchange(Crowd *crowd) {
    Mesh *mesh = crowd->mesh;
    int count = edge_length(mesh), first = one_in(mesh, 4) ? 2 : 0,
        end = !first && one_in(mesh, 4) ? 2 : DIRECTIONS;
    int together = count <= 4 && one_in(mesh, 2)    ? 0
                   : !crowd->rim && one_in(mesh, 3) ? 1
                                                    : 2 * pick(mesh, 1, 2);
    const char *sent =
        ANY(mesh, "a[i]", "a[i]", "a[i]", "b[i + (x & 3)]", "a[i] * 0.5", "a[i] + b[i]");
    const char *store = ANY(mesh, "<-", "<-", "<-", "<- 0.5 *", "<+-");
    bool timed = together && one_in(mesh, 5);
    for (int step = together ?: DIRECTIONS; first < end; first += step) {
        SAY(crowd, together ? "parallel {\n" : "{\n");
        for (int way = first; way < MIN(first + step, end); way++)
            SAY(crowd, "  if (%s) i in [0, %d) %s[] <- %s;\n",
                crowd->rim ? "1" : directions[way].sends, count, directions[way].socket, sent);
        for (int way = first; way < MIN(first + step, end); way++) {
            SAY(crowd, "  if (%s) { i in [0, %d) edge%d[i] %s %s[]; ",
                crowd->rim ? "1" : directions[way].receives, count, way, store,
                directions[way].socket);
            if (timed) SAY(crowd, "stamps[%d] <+- timer_read(); ", 12 + way);
            SAY(crowd, "}\n");
        }
        if (together && one_in(mesh, 4))
            SAY(crowd, "  i in [0, %d) s[i] <- s[i] * 3 + i;\n", edge_length(mesh));
        SAY(crowd, "}\n");
    }
    if (one_in(mesh, 2)) SAY(crowd, "blend(%d, a, edge%d);\n", count, end - 1);
}

// Each row, or each column, is a pipeline.
static void add_chain(Crowd *crowd) {
    Mesh *mesh = crowd->mesh;
    int way = pick(mesh, 0, DIRECTIONS - 1);
    bool halves = way == 0 && one_in(mesh, 2);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "{ let i in [0, %d);\n  if ((%s) && (%s)) { %s }\n  else if (%s) ∀i LINK[] <- "
                    "DATA[i];\n  else if (%s) ∀i DATA[i] <- LINK[];\n}\n",
                    edge_length(mesh), directions[way].sends, directions[way].receives,
                    ANY(mesh, "∀i LINK[] <- LINK[];", "∀i LINK[] <- LINK[] + DATA[i];",
                        "∀i DATA[i] <- LINK[]; ∀i LINK[] <- DATA[i];",
                        "∀i { DATA[i] <- LINK[] * 0.5; LINK[] <- DATA[i] + 1.0; }"),
                    directions[way].sends, directions[way].receives);
    g_string_replace(text, "LINK", halves ? "side" : directions[way].socket, 0);
    g_string_replace(text, "DATA", halves ? "g" : "b", 0);
    SAY(crowd, "%s", text->str);
}

static void add_collective(Crowd *crowd) {
    Mesh *mesh = crowd->mesh;
    int count = edge_length(mesh), kind = pick(mesh, 0, 2);
    if (kind == 0)
        SAY(crowd, "all_reduce(%d, b);\ni in [0, %d) b[i] <- b[i] * (1.0 / (W * H));\n", count,
            count);
    if (kind == 1)
        SAY(crowd, "broadcast(%d, edge0);\nbroadcast(%d, a);\n", edge_length(mesh), count);
    if (kind == 2) SAY(crowd, "halo_exchange(%d, %d, u);\n", pick(mesh, 1, 8), pick(mesh, 1, 10));
}

static void say_send_messages(Crowd *crowd, int count, const char *x, const char *y) {
    SAY(crowd,
        "  k in [0, %d) {\n"
        "    mail[] <- (u32)((%s) %% W + MESH_LEFT) << 20 | (u32)((%s) %% H + MESH_TOP) << 8 | "
        "%d;\n"
        "    i in [0, %d) mail[] <- (u32)(x + y * W + i);\n  }\n",
        count, x, y, crowd->payload, crowd->payload);
}

// What is kept shows the order in which the messages came.
static void say_take_message(Crowd *crowd) {
    SAY(crowd,
        "{ tally[1] <+- mail[]; i in [0, %d) letters[i] <- mail[]; tally[0] <- tally[0] * 3 + "
        "letters[0]; }\n",
        crowd->payload);
}

// Each round is a permutation, so every PE knows how many messages will come. A sum then holds all
// back, since a later message could bar the way of one that is still awaited.
static void add_permutation(Crowd *crowd) {
    Mesh *mesh = crowd->mesh;
    int count = pick(mesh, 1, 5);
    SAY(crowd, "parallel {\n");
    say_send_messages(crowd, count, ANY(mesh, "x", "x + k + 1", "W - 1 - x + 3 * k", "x + y"),
                      ANY(mesh, "y", "y + 2 * k + 1", "H - 1 - y"));
    SAY(crowd, "  k in [0, %d) ", count);
    say_take_message(crowd);
    SAY(crowd, "}\nall_reduce(1, edge1);\n");
}

static void write_kernel(Crowd *crowd) {
    static void (*const phases[])(Crowd *) = {
        add_work,     add_work,     add_work,  add_work,       add_exchange,
        add_exchange, add_exchange, add_chain, add_collective, add_permutation};
    Mesh *mesh = crowd->mesh;
    bool large = mesh->width * mesh->height > LARGE_AREA, local = one_in(mesh, 2);
    SAY(crowd, "%sstep in [0, %d) {\n", PROLOGUE, pick(mesh, 1, large ? 3 : 8));
    for (int phase = pick(mesh, 2, MOST_PHASES); phase--;) {
        phases[pick(mesh, 0, G_N_ELEMENTS(phases) - (local ? 4 : 1))](crowd);
        if (one_in(mesh, 2))
            SAY(crowd, "stamps[%d] <- stamps[%d] * 3 + timer_read();\n", phase, phase);
    }
    SAY(crowd, "}\nstamps[%d] <- timer_read();\n", MOST_PHASES);
    if (!local && one_in(mesh, 2)) {
        SAY(crowd, "parallel {\n");
        say_send_messages(crowd, pick(mesh, 1, 12), ANY(mesh, "draw()", "draw() & 1"), "draw()");
        SAY(crowd, "  forever ");
        say_take_message(crowd);
        SAY(crowd, "}\n");
    }
    save_text("inside.w", crowd->code);
}

// Nothing but copies, as a superinstruction needs. Along an axis, the sends may be a step ahead.
static void say_halo(Crowd *crowd, int count, int ways, bool sends, bool receives) {
    SAY(crowd, "parallel {\n");
    for (int way = 0; sends && way < ways; way++)
        SAY(crowd, "  i in [0, %d) %s[] <- a[i + %d];\n", count, directions[way].socket, way);
    for (int way = 0; receives && way < ways; way++)
        SAY(crowd, "  i in [0, %d) edge%d[i] <- %s[];\n", count, way, directions[way].socket);
    SAY(crowd, "}\ni in [0, %d) a[i] <- (a[i] + edge0[i] + edge1[i] + edge2[i]) * 0.25;\n", count);
}

// Many steps with one halo, which now and then something disturbs.
static void write_lattice(Crowd *crowd) {
    Mesh *mesh = crowd->mesh;
    int count = pick(mesh, 1, one_in(mesh, 2) ? 2 : 9), ways = one_in(mesh, 4) ? 2 : DIRECTIONS;
    bool ahead = count <= 4 && one_in(mesh, 4);
    SAY(crowd, "%s", PROLOGUE);
    if (ahead) say_halo(crowd, count, ways, true, false);
    SAY(crowd, "step in [0, %d) {\n", pick(mesh, 30, 60));
    say_halo(crowd, count, ways, true, true);
    if (one_in(mesh, 2))
        SAY(crowd, "xp drawn = draw();\nif (drawn %% %d == 0) s[0] <- collatz(drawn & 15);\n",
            pick(mesh, 2, 200));
    SAY(crowd, "stamps[0] <- stamps[0] * 3 + timer_read();\n");
    for (int disturbances = pick(mesh, 0, 2); disturbances--;) {
        SAY(crowd, "if (step %% %d == %d) {\n", pick(mesh, 12, 40), pick(mesh, 0, 11));
        int kind = pick(mesh, 0, 2);
        if (kind == 0) say_halo(crowd, pick(mesh, 1, 4), DIRECTIONS, true, true);
        if (kind == 1 && !ahead) add_exchange(crowd);
        if (kind == 2) add_work(crowd);
        SAY(crowd, "}\n");
    }
    SAY(crowd, "}\n");
    if (ahead) say_halo(crowd, count, ways, false, true);
    save_text("inside.w", crowd->code);
}

static void write_rim(Crowd *crowd, GString *layout) {
    g_autoptr(GString) kernel = g_string_new("sp socket from, back;\nxp seen[n=1];\n");
    g_string_append(
        kernel,
        ANY(crowd->mesh, "forever dispatch(from) { wavelet() { back[] <- 1.0; } }\n",
            "parallel {\n  forever dispatch(from) { wavelet() { back[] <- 2.0; seen[0] <+- 1; } }\n"
            "  forever dispatch(idle) { wavelet() { seen[0] <- 0; } }\n}\n",
            "i in [0, ∞) back[] <- from[];\n",
            "forever { sp value = from[]; back[] <- value * 0.5; }\n"));
    g_string_prepend(kernel, "sp socket idle;\n");
    save_text("rim.w", kernel);
    g_string_append(layout, "  code(rect(0 1 1 H) 'rim [from:west back:east idle:all])\n"
                            "  code(rect(W+1 1 1 H) 'rim [from:east back:west idle:all])\n"
                            "  code(rect(1 0 W 1) 'rim [from:north back:south idle:all])\n"
                            "  code(rect(1 H+1 W 1) 'rim [from:south back:north idle:all])\n");
}

void write_crowd(Mesh *mesh) {
    g_autoptr(GString) code = g_string_new(NULL), layout = g_string_new(NULL);
    Crowd crowd = {mesh, code, MIN(mesh->width, mesh->height) > 3 && !one_in(mesh, 3),
                   pick(mesh, 1, 8)};
    (crowd.rim && one_in(mesh, 2) ? write_lattice : write_kernel)(&crowd);
    g_string_printf(
        layout,
        "include \"mesh.paint\"\n"
        "let RIM = %d  let W = %d - 2*RIM  let H = %d - 2*RIM\n"
        "let [east west south north all side] = color()\n"
        "let post = bank(0)  let mail = color(post)\n"
        "let inside = mesh_lane(rect(RIM RIM W H) side [CXR|R] [L|LXC])\n"
        "inside : code('inside [MESH_WIDTH:W MESH_HEIGHT:H MESH_LEFT:RIM MESH_TOP:RIM "
        "mesh_east:east\n"
        "  mesh_west:west mesh_south:south mesh_north:north mesh_all:all side:side mail:mail])\n"
        "union(mp(inside post) halo_routes(W+2*RIM H+2*RIM east west south north)\n"
        "  place(broadcast_routes(W H all) RIM RIM)\n",
        crowd.rim, mesh->width, mesh->height);
    if (crowd.rim) write_rim(&crowd, layout);
    g_string_append(layout, ")\n");
    save_text("layout.paint", layout);
    mesh->finishes = true;
}
