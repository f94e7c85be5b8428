// A PostScript drawing of the layout: PEs tinted by kernel, each color's routes, and named regions.
// A large fabric gets a page of its regions, then a page of its first corner in detail.
#include "compiler/paint/outputs/outputs.h"

#include <inttypes.h>

enum { MOST_PES_ON_A_SIDE = 48, PAGE_WIDTH = 612, PAGE_HEIGHT = 792, MARGIN = 36 };

// A PE is a unit square, with y downwards. Each color has a lane of its own across it.
static const char prologue[] =
    "/pe { 0.13 1 sethsbcolor 0.04 0.04 0.92 0.92 rectfill } def\n"
    "/bare { 0.95 setgray 0.04 0.04 0.92 0.92 rectfill } def\n"
    "/color { dup 7 mul 24 mod 24 div 1 0.75 sethsbcolor 0.03 mul 0.155 add /lane exch def } def\n"
    "/L { 0 lane } def /R { 1 lane } def /U { lane 1 } def /D { lane 0 } def\n"
    "/C { lane lane 0.035 0 360 newpath arc fill lane lane } def\n"
    "/link { moveto lane lane lineto lineto stroke } def\n"
    "/at { gsave 3 1 roll translate cvx exec grestore } def\n"
    "/region { 0 setgray 4 copy rectstroke pop pop moveto gsave initmatrix 2 -8 rmoveto show "
    "grestore } def\n";

static void write_string(FILE *out, const char *text) {
    fputc('(', out);
    for (; *text; text++) {
        if (g_ascii_isprint(*text) && !strchr("()\\", *text))
            fputc(*text, out);
        else
            fprintf(out, "\\%03o", (uint8_t)*text);
    }
    fputc(')', out);
}

static void define_type(FILE *out, const TileType *type, ptrdiff_t index) {
    enum { HUES = 17, HUE_STEP = 7 };
    fprintf(out, "/t%td { ", index);
    if (type->kernel == NO_KERNEL)
        fputs("bare", out);
    else
        fprintf(out, "%d %d div pe", type->kernel * HUE_STEP % HUES, HUES);
    for (int color = 0; color < COLOR_COUNT; color++) {
        const Route *route = &type->routes[color];
        if (route->positions) fprintf(out, "\n%d color", color);
        for (const Rule *rule = route->rules; rule < route->rules + route->positions; rule++)
            for (Port from = 0; from < PORT_COUNT; from++)
                for (Port to = 0; to < PORT_COUNT; to++)
                    if (rule->inputs >> from & rule->outputs >> to & 1)
                        fprintf(out, " %c %c link", PORT_LETTERS[to], PORT_LETTERS[from]);
    }
    fputs(" } def\n", out);
}

static void draw_pes(FILE *out, const Layout *layout, Box window) {
    g_autofree bool *defined = g_new0(bool, layout->type_count);
    fputs("0.02 setlinewidth\n", out);
    for (int64_t y = window.top; y < window.bottom; y++) {
        for (int64_t x = window.left; x < window.right; x++) {
            const TileType *type = layout_at(layout, x, y);
            ptrdiff_t index = type - layout->types;
            if (!defined[index]) define_type(out, type, index);
            defined[index] = true;
            fprintf(out, "%" PRId64 " %" PRId64 " /t%td at\n", x, y, index);
        }
    }
}

static void draw_page(FILE *out, const Painting *painting, int page, Box window, bool detailed) {
    int64_t width = window.right - window.left, height = window.bottom - window.top;
    fprintf(out, "%%%%Page: %d %d\nsave /Helvetica 7 selectfont %d %d translate\n", page, page,
            MARGIN, PAGE_HEIGHT - MARGIN);
    bool wide = width * (PAGE_HEIGHT - 2 * MARGIN) > height * (PAGE_WIDTH - 2 * MARGIN);
    fprintf(out, "/size %d %" PRId64 " div def size size neg scale\n",
            (wide ? PAGE_WIDTH : PAGE_HEIGHT) - 2 * MARGIN, wide ? width : height);
    fprintf(out,
            "0 0 %" PRId64 " %" PRId64 " 4 copy rectclip 0.5 size div setlinewidth rectstroke\n",
            width, height);
    fprintf(out, "%" PRId64 " %" PRId64 " translate\n", -window.left, -window.top);
    if (detailed) draw_pes(out, &painting->image->layout, window);
    fputs("0.5 size div setlinewidth\n", out);
    for (guint i = 0; i < painting->flat.named_regions->len; i++) {
        const NamedRegion *named = &g_array_index(painting->flat.named_regions, NamedRegion, i);
        Box box = named->box;
        write_string(out, named->name);
        fprintf(out, " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " region\n", box.left, box.top,
                box.right - box.left, box.bottom - box.top);
    }
    fputs("restore showpage\n", out);
}

bool write_drawing(FILE *out, Painting *painting) {
    Box all = painting->root->box, corner = all;
    corner.right = MIN(all.right, all.left + MOST_PES_ON_A_SIDE);
    corner.bottom = MIN(all.bottom, all.top + MOST_PES_ON_A_SIDE);
    int pages = corner.right == all.right && corner.bottom == all.bottom ? 1 : 2;
    fprintf(out, "%%!PS-Adobe-3.0\n%%%%BoundingBox: 0 0 %d %d\n%%%%Pages: %d\n%%%%EndComments\n%s",
            PAGE_WIDTH, PAGE_HEIGHT, pages, prologue);
    if (pages == 2) draw_page(out, painting, 1, all, false);
    draw_page(out, painting, pages, corner, true);
    fputs("%%EOF\n", out);
    return true;
}
