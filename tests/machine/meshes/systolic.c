// One kernel on many PEs, which pass values on from one corner, lap after lap. Their gangs skew.
#include "tests/machine/meshes/mesh.h"

#define SAY(...) g_string_append_printf(code, __VA_ARGS__)

static const struct Way {
    const char *socket, *sends, *receives;
} ways[2][2] = {{{"mesh_east", "x < W - 1", "x > 0"}, {"mesh_west", "x > 0", "x < W - 1"}},
                {{"mesh_south", "y < H - 1", "y > 0"}, {"mesh_north", "y > 0", "y < H - 1"}}};

static void say_receives(Mesh *mesh, GString *code, const struct Way *const *axes,
                         const int *counts) {
    SAY("%s{\n", ANY(mesh, "", "", "parallel "));
    for (int axis = 0; axes[axis]; axis++)
        SAY("  if (%s) i in [0, %d) got%d[i] <- %s[]%s;%s\n", axes[axis]->receives, counts[axis],
            axis, axes[axis]->socket, ANY(mesh, "", "", " * 0.5"),
            ANY(mesh, "", " else made[0] <+- 0.25;"));
    SAY("}\n");
}

static void say_sends(Mesh *mesh, GString *code, const struct Way *const *axes, const int *counts) {
    SAY("%s{\n", ANY(mesh, "", "", "parallel "));
    for (int axis = 0; axes[axis]; axis++)
        SAY("  if (%s) i in [0, %d) %s[] <- own[i]%s;\n", axes[axis]->sends, counts[axis],
            axes[axis]->socket, ANY(mesh, "", "", " + 1.0"));
    SAY("}\n");
}

static void say_sweep(Mesh *mesh, GString *code) {
    const int first = pick(mesh, 0, 1), longest = one_in(mesh, 2) ? 1 : 18;
    const struct Way *const axes[] = {&ways[first][pick(mesh, 0, 1)],
                                      one_in(mesh, 3) ? NULL : &ways[!first][pick(mesh, 0, 1)],
                                      NULL};
    const int counts[] = {pick(mesh, 1, longest), pick(mesh, 1, longest)};
    SAY("lap in [0, %d) {\n", pick(mesh, 2, mesh->width * mesh->height > 200 ? 25 : 70));
    say_receives(mesh, code, axes, counts);
    SAY("i in [0, %d) own[i] <- (got0[i] + got1[i] + made[0]) * 0.4;\n%s\n",
        MAX(counts[0], counts[1]),
        ANY(mesh, "",
            "if (((x * 5 + y + lap) & 7) == 0) { i in [0, 9) digest[1] <- digest[1] * 3 + 1; }",
            "if (own[0] > 1.5) own[0] <- 0.5;", "mode[0] <- (u16)((x + lap) & 3);"));
    say_sends(mesh, code, axes, counts);
    SAY("digest[0] <- digest[0] * 3 + %s;\n}\n", ANY(mesh, "timer_read()", "(u32)(own[0] * 99.0)"));
}

void write_systolic(Mesh *mesh) {
    g_autoptr(GString) code = g_string_new(
        "import mesh;\nimport timer;\nxp const W = MESH_WIDTH, H = MESH_HEIGHT;\n"
        "u16 mode[1] address(0x7e0c);\nsp own[n=18], got0[n=18], got1[n=18], made[n=1];\n"
        "u32 digest[n=2];\ntimer_start();\nxp x = mesh_x(), y = mesh_y();\n"
        "i in [0, 18) got0[i] <- (sp)(i + x + 3 * y);\n");
    SAY("round in [0, %d) {\n", pick(mesh, 1, 2));
    for (int sweeps = pick(mesh, 1, 2); sweeps--;) say_sweep(mesh, code);
    SAY("%s}\n", ANY(mesh, "", "", "all_reduce(1, own); own[0] <- own[0] * (1.0 / (W * H));\n"));
    save_text("cell.w", code);
    g_string_printf(
        code,
        "include \"mesh.paint\"\nlet W = %d  let H = %d\n"
        "let [east west south north all] = color()\n"
        "union(code(rect(0 0 W H) 'cell [MESH_WIDTH:W MESH_HEIGHT:H MESH_LEFT:0 MESH_TOP:0\n"
        "    mesh_east:east mesh_west:west mesh_south:south mesh_north:north mesh_all:all])\n"
        "  halo_routes(W H east west south north) broadcast_routes(W H all))\n",
        mesh->width, mesh->height);
    save_text("layout.paint", code);
    mesh->finishes = true;
}
