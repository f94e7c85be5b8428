#include "tests/unit/paint_support.h"

typedef struct Case {
    const char *layout, *wanted;
} Case;

static Image *paint_with(const char *layout, PaintOptions options, Diagnostics *diagnostics) {
    put_file("t.paint", layout);
    return paint_image("t.paint", &options, diagnostics);
}

static Image *painted(const char *layout) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Image *image = paint_with(layout, (PaintOptions){0}, diagnostics);
    ck_assert_msg(image, "%.2000s", diagnostics->text->str);
    return image;
}

static void assert_refused(const char *layout, const char *message) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = paint_with(layout, (PaintOptions){0}, diagnostics);
    ck_assert_msg(!image && strstr(diagnostics->text->str, message), "wanted '%s', got: %.2000s",
                  message, diagnostics->text->str);
}

// Each PE as its ID and its routes, or a dot; rows end in " /".
static char *picture(const Image *image) {
    GString *out = g_string_new(NULL);
    for (uint32_t y = 0; y < image->layout.height; y++) {
        for (uint32_t x = 0; x < image->layout.width; x++) {
            const TileType *type = layout_at(&image->layout, x, y);
            size_t start = out->len;
            if (type->kernel != NO_KERNEL) g_string_append_printf(out, "%d", id_at(image, x, y));
            for (int color = COLOR_COUNT; color--;)
                if (type->routes[color].positions) route_append(out, &type->routes[color]);
            g_string_append(out, out->len == start ? ". " : " ");
        }
        if (y + 1 < image->layout.height) g_string_append(out, "/ ");
    }
    return g_strchomp(g_string_free(out, false));
}

#define K "define k(r id) { code(r 'k [ID:id]) } let [c d] = color()\n"
#define TERMINAL                                                                                   \
    "define end(r n c route) { name(terminal(paint(r c route) 't 'data CENTER c [2] [2] 1) n) }\n"

static const Case pictures[] = {
    // The language.
    {K "let H = 2 k(rect(0 H - 1 H-1 1) 2 + 3 * 4)", ". / 14"},
    {K "hstack(k(tile() 7 // 2) k(tile() idiv(-7 2) + 10) k(tile() mod(-7 3)) k(tile() 0x10))",
     "3 6 2 16"},
    {K "k(tile() setif(0 1/0 setif(2 5 missing)))", "5"},
    {K "let a = tile() let b = a a : k(1) b : k(2) hstack(a b)", "1 2"},
    {K "let n = 1 define f(n) { let m = n + 1 m } k(tile() f(5) + n)", "7"},
    {K "let name = 3 let [C X] = 1 let µ = 2 k(tile() name + C + X + µ)", "7"},
    {K "(* a (* nested *) comment *) k(tile() (* > *) 1)", "1"},
    {K "(* a (* flat comment *) k(tile() 1)", "1"},
    {"\xef\xbb\xbflet t = tile()\r\n\tt : code (\"k\" [])", "0"},
    // Geometry.
    {K "place(k(tile(1 0) 1) 1 1)", ". . . / . . 1"},
    {K "hstack(k(tile() 1) rect(5 5 0 3) k(tile(7 1) 2))", "1 . / . 2"},
    {K "vstack(k(tile() 1) vstackrep(k(tile() 9) 0) k(tile(1 0) 2))", "1 . / . 2"},
    {K "hstackrep(k(tile() 1) 3 1)", "1 . 1 . 1"},
    {K "rep(k(tile() @i) 'i 2 1 1)", "0 . / . 1"},
    {K "k(rect(0 0 3 2 'column 'row) @column)", "0 1 2 / 0 1 2"},
    {K "hstackrep(k(rect(0 0 2 1) @x) 2)", "0 1 0 1"},
    {K "k(hstackrep(rect(0 0 2 1) 2) @x)", "0 1 0 1"},
    {K "k(hstackrep(hstack(rect(0 0 2 1) tile()) 2) @x)", "0 1 0 0 1 1"},
    {K "hstackrep(hstack(k(rect(0 0 2 1) @x) k(tile() @x)) 2)", "0 1 0 0 1 1"},
    {K "union(k(tile() 1) arrayplace(k(tile() @v) [] [v:[]]))", "1"},
    {K "arrayplace(k(tile() @v) [0 1 3] [v:[7 8 9]])", "7 / 8 / . / 9"},
    {K "hflip(hstack(paint(k(tile(1 0) 1) c [L>RU]) k(tile() 2)))", ". 2 1[R>LU]"},
    {K "vflip(vstack(paint(k(tile() 1) c [L>RU]) k(tile() 2)))", "2 / 1[L>RD]"},
    {K "union(k(tile() 1) k(rect(0 0 2 1) 1))", "1 1"},
    // Routes.
    {K "paint(tile() c [C>L; R>L*; pop=adv ring])", "[C>L; R>L*; pop=adv ring]"},
    {K "paint(paint(paint(tile() c [>C]) c [R>C]) c [R>U])", "[R>CU]"},
    {K "paint(rect(0 0 3 1) c [L|L>CR|R])", "[>CR] [L>CR] [L>C]"},
    {K "hstack(paint(tile() c [C>R|R]) paint(tile() c [L>C]))", "[C>R] [L>C]"},
    {K "hstack(paint(tile() c [C>R|R]) paint(tile() d [L>C]))", "[C>] [L>C]"},
    {K "colorpair(hstack(paint(tile() c [C>R|R]) paint(tile() d [LXC])) c d)", "[C>R] [LXC]"},
    {K "hstackrep(paint(rect(0 0 2 1) c [L|L>R|R]) 2)", "[>R] [L>] [>R] [L>]"},
    // Transports.
    {K TERMINAL
     "union(end(rect(1 0 2 1) 'a c [C>]) end(rect(0 1 1 2) 'b d [>C]) transport('a.t 'b.t 'x))",
     ". [C>U] [C>U] / [R>C] [DXL] [D>U] / [R>C] [R>L] [DXL]"},
    {K TERMINAL "hflip(union(end(rect(0 1 1 2) 'a c [C>]) end(rect(1 0 2 1) 'b d [>C]) "
                "transport('a.t 'b.t 'x)))",
     "[U>C] [U>C] . / [U>D] [RXD] [C>L] / [RXD] [R>L] [C>L]"},
    {K TERMINAL "name(union(end(rect(0 0 2 1) 'a c [C>]) end(rect(0 3 2 1) 'b c [>C]) "
                "transport('a.t 'b.t 'x)) 'all)",
     "[C>U] [C>U] / [D>U] [D>U] / [D>U] [D>U] / [D>C] [D>C]"},
    {K TERMINAL
     "union(paint(tile() c [C>C]) end(rect(0 0 3 0) 'a c [C>]) end(rect(1 1 0 3) 'b d [>C]) "
     "transport('a.t 'b.t 'x))",
     "[C>C]"},
};

START_TEST(layouts_are_painted) {
    g_autoptr(Image) image = painted(pictures[_i].layout);
    g_autofree char *got = picture(image);
    ck_assert_str_eq(got, pictures[_i].wanted);
}
END_TEST

static const Case maps[] = {
    {"name(code(rect(1 0 3 1) 'k) 'row)",
     "row. [ y<1 x<3 ] ( 0x0 1+x 0 ) row.v [ x<3 n<1 ] ( 0x0 1+x 0 )"},
    {"code(name(tile() 'late) 'k)", "late. [ y<1 x<1 ] ( 0x0 0 0 ) v [ n<1 ] ( 0x0 0 0 )"},
    {"hflip(hstackrep(name(name(code(tile() 'k) 'in) 'out) 3 1))",
     "out.in. [ y<1 x<3 ] ( 0x0 4-2*x 0 ) out. [ y<1 x<3 ] ( 0x0 4-2*x 0 ) out.in.v [ x<3 n<1 ] ( "
     "0x0 4-2*x 0 )"},
    {"hstackrep(code(rect(0 0 2 2) 'k) 2)", "v [ x<2 y<2 x_1<2 n<1 ] ( 0x0 0+2*x+x_1 0+y )"},
    {"rep(code(tile() 'k) 'd 2 1 2)", "v [ d<2 n<1 ] ( 0x0 0+d 0+2*d )"},
    {"arrayplace(code(tile() 'sized [N:@n]) [1 3] [n:[1 2]])",
     "same [ y<2 n0<2 _word<2 ] ( 0x100+2*n0+_word 0 1+2*y ) grows [ n<1 ] ( 0x200 0 1 ) grows [ "
     "n<2 ] ( 0x200+n 0 3 )"},
    {"arrayplace(code(tile() 'k) [0 1 3] [])",
     "v [ n<1 ] ( 0x0 0 0 ) v [ n<1 ] ( 0x0 0 1 ) v [ n<1 ] ( 0x0 0 3 )"},
    {"name(union(code(rect(0 0 2 1) 'k [ID:5]) codeunion(tile() 'over [J:7])) 'g)",
     "g. [ y<1 x<2 ] ( 0x0 0+x 0 ) g.v [ x<2 n<1 ] ( 0x0 0+x 0 ) g.w [ n<12 ] ( 0x300+n 0 0 )"},
    {"union(code(tile() 'over [ID:0 J:1]) code(rect(1 0 2 1) 'k [ID:1]) codeunion(tile(1 0) 'over "
     "[J:1]))",
     "w [ n<1 ] ( 0x300 0 0 ) v [ x<2 n<1 ] ( 0x0 1+x 0 ) w [ n<2 ] ( 0x300+n 1 0 )"},
};

START_TEST(symbols_are_mapped) {
    put_file("sized.w", "xp param N;\nsp same[2] address(0x100);\nxp grows[n=N] address(0x200);\n");
    put_file("over.w", "xp param ID, J;\nxp w[n=ID + J] address(0x300);\n");
    g_autoptr(Image) image = painted(maps[_i].layout);
    g_autoptr(GString) text = map_format(&image->map);
    g_autoptr(GRegex) space = g_regex_new("\\s+", 0, 0, NULL);
    g_autofree char *got = g_regex_replace_literal(space, text->str, -1, 0, " ", 0, NULL);
    ck_assert_str_eq(g_strchomp(got), maps[_i].wanted);
}
END_TEST

static const Case mistakes[] = {
    {"", "t.paint:1:1: error: the value of t.paint is nothing"},
    {"rect(0, 0)", "white space alone separates"},
    {"tile(\nlet a = 1", "t.paint:1:5: note: this is still open"},
    {"// a remark\ntile()", "a comment is written (* like this *)"},
    {"(* open", "this comment is never closed"},
    {"tile(1\xc2\xa0"
     "2)",
     "a no-break space"},
    {"tile(99999999999999999999 0)", "does not fit in 64 bits"},
    {"tile(0x7fffffffffffffff + 1 0)", "does not fit in 64 bits"},
    {"tile(mod(1 0) 0)", "division by zero"},
    {"let width = 1 tile(widht 0)", "did you mean 'width'?"},
    {"hstak(tile())", "did you mean 'hstack'?"},
    {"hflip (tile())", "write 'hflip(' with no space"},
    {"rect(0 0 1)", "rect cannot take 3 arguments"},
    {"paint(tile() 3 [C>R])", "expected a color, but this is an integer"},
    {"define f(a) { a + 'x }\nf(1)", "t.paint:2:1: note: in this call of f"},
    {"define f(a) { a } f()", "f takes 1 argument, not 0"},
    {"include \"t.paint\"", "t.paint includes itself"},
    {"include \"u.paint\"", "cannot find u.paint"},
    {"link(tile())", "link() is not supported"},
    {"code(tile() 'k [ID:$s])", "$s is not a parameter value"},
    {"code(tile() 'k [ID:1 ID:2])", "'ID' is given twice"},
    {"code(tile() 'k [ID:@rank])", "nothing gives @rank a value"},
    {"code(tile() 'k [LEN:1])", "t.paint:1:17: error"},
    {"code(tile() 'k.w)", "without its suffix"},
    {"code(tile() 'k [ID=1])", "a dictionary is written"},
    {"let r = tile() hflip(r) 1", "to change 'r', write 'r : hflip(...)'"},
    {"code(tile() 'kk)", "did you mean 'k.w'?"},
    {"code(union(tile() code(tile(1 0) 'k)) 'k)", "already has code attached"},
    {"hstack(code(tile() 'k) code(tile() 'k [ID:1]))", "the same parameters in the same order"},
    {K "union(k(rect(0 0 9 9) 1) k(rect(4 5 9 9) 2))",
     "intersect at (4, 5) between two regions with distinct code attached"},
    {"codeunion(tile() 'k)", "codeunion needs code under it, but (0, 0) has none"},
    {"codeunion(code(tile() 'k [ID:1]) 'k [ID:2])", "gives 'ID' another value"},
    {"arrayplace(tile() [0 1] [v:[1]])", "@v has 1 values for 2 copies"},
    {"rect(0 0 2 2 \"a b\" 'c)", "a name cannot be empty or hold white space"},
    {"rect(0 0 0 1)", "this layout has no PEs"},
    {"tile(-1 0)", "reaches from (-1, 0)"},
    {K "paint(tile() c [L>Q])", "'Q' has no meaning in a route"},
    {K "paint(tile() c [L>R; R>L; pop=all])", "the only known pop mode"},
    {K "paint(tile() c [L>R*; R>L*])", "only one position"},
    {K "paint(tile() c [>;>;>;>;>])", "at most 4 positions"},
    {K "paint(paint(tile() c [L>R]) c [R>L])",
     "color 'c' cannot be both [L>R] and [R>L] at (0, 0)"},
    {K "paint(tile() c [CXR])", "color 'c' has no partner"},
    {K "colorpair(tile() c c)", "cannot be its own partner"},
    {"colorpair(tile() color(2) color(4))", "the partner of 2 is 3"},
    {K "let e = color() colorpair(colorpair(colorpair(tile() c d) d e) e c)",
     "other pairs give them the same number"},
    {K "let e = color() paint(paint(colorpair(colorpair(tile() c d) c e) d [C>C]) e [C>C])",
     "colorpair gives them the same number"},
    {"color(24)", "outside the limits, 0 to 23"},
    {"paint(tile() color(10) [C>L; R>L])", "color 10 cannot have switch positions"},
    {K "colorpair(paint(tile() c [C>L; R>L]) c color(11))",
     "color 10 cannot have switch positions"},
    {"mp(paint(tile() color(16) [C>C]) bank(0))", "color 16 carries messages at (0, 0)"},
    {K "union(tile() transport('a.t 'b.t 'x))", "the layout has no terminal a.t"},
    {K TERMINAL "union(end(tile() 'a c [C>]) end(rect(0 1 1 2) 'b d [>C]) transport('a.t 'b.t 'x))",
     "a.t has 1 PEs, but b.t has 2"},
    {K TERMINAL "union(end(rect(1 0 2 1) 'a c [C>]) end(vflip(rect(0 1 1 2)) 'b c [>C]) "
                "transport('a.t 'b.t 'x))",
     "need the same color at"},
};

START_TEST(mistakes_are_named) { assert_refused(mistakes[_i].layout, mistakes[_i].wanted); }
END_TEST

// A layout that takes `limit` repeats of some text, and not one more.
typedef struct Limit {
    const char *start, *repeated, *end;
    int limit;
    const char *message;
} Limit;

static const Limit limits[] = {
    {"let r = tile() ", "r : paint(color() [C>C]) ", "", 24, "(0, 0) needs 25 colors, but has 24"},
    {"let r = tile() ", "r : paint(color() [C>C; L>C]) ", "", 16,
     "needs 17 colors that can switch, but has 16"},
    {"let r = mp(tile() bank(1)) ", "r : paint(color() [C>C]) ", "", 19,
     "color 23, of a message bank"},
    {"let r = tile() ", "r : paint(color() [C>C]) ", "hstack(r paint(tile() color() [C>L]))", 23,
     "a neighbour sends"},
    {"let r = tile() let [a b] = color() r : paint(a [C>C]) r : paint(b [C>C]) r : colorpair(a "
     "color(0)) r : colorpair(b color(2)) ",
     "let [a b] = color() r : paint(a [CXC]) r : colorpair(a b) ", "", 10,
     "the tightest PE is (0, 0), with 24"},
};

static char *repeated(const Limit *limit, int count) {
    GString *text = g_string_new(limit->start);
    for (int i = 0; i < count; i++) g_string_append(text, limit->repeated);
    g_string_append(text, limit->end);
    return g_string_free(text, false);
}

START_TEST(a_color_budget_is_exact) {
    g_autofree char *within = repeated(&limits[_i], limits[_i].limit);
    g_autofree char *past = repeated(&limits[_i], limits[_i].limit + 1);
    image_free(painted(within));
    assert_refused(past, limits[_i].message);
}
END_TEST

START_TEST(a_deep_tree_needs_no_deep_stack) {
    g_autofree char *layout =
        repeated(&(Limit){"let r = code(tile() 'k) ", "r : hflip() ", .end = ""}, 200000);
    g_autoptr(Image) image = painted(layout);
    ck_assert_int_eq(id_at(image, 0, 0), 0);
}
END_TEST

START_TEST(size_follows_the_description) {
    g_autoptr(Image) image = painted(K "paint(k(rect(0 0 4096 4096) 1) c [L|L>R|R])");
    ck_assert_int_eq(image->layout.column_classes * image->layout.row_classes, 9);
    ck_assert_int_eq(image->layout.type_count, 3);
    ck_assert_int_eq(image->kernels->len, 1);
}
END_TEST

START_TEST(copies_of_a_block_that_varies_within_are_alike) {
    g_autoptr(Image) image = painted(K "vstackrep(hstackrep(k(rect(0 0 4 4) @x) 1024) 1024)");
    ck_assert_int_eq(image->layout.type_count, 4);
    ck_assert_int_eq(image->map.count, 1);
    ck_assert_int_eq(id_at(image, 4094, 4095), 2);
}
END_TEST

static int socket_color(const Image *image, uint32_t x) {
    return image_kernel(image, layout_at(&image->layout, x, 0)->kernel)->object->outputs[0].color;
}

START_TEST(colors_keep_clear_of_each_other) {
    put_file("send.w", "xp socket tx;\ntx[] <- 1;\n");
    g_autoptr(Image) image =
        painted("define sender(c) { code(tile() 'send [tx:c]) }"
                "hstack(sender(color()) paint(sender(color()) color(23) [C>C]) "
                "paint(tile() color(23) [C>R]) sender(color()) mp(sender(color()) bank(1)) "
                "mp(sender(color(bank(0))) bank(0)) sender(color()))");
    const int wanted[] = {23, 22, [3] = 22, 18, 14, 23};
    for (uint32_t x = 0; x < G_N_ELEMENTS(wanted); x++)
        if (wanted[x]) ck_assert_int_eq(socket_color(image, x), wanted[x]);
    ck_assert_int_eq(layout_at(&image->layout, 5, 0)->message_colors, 0x1f << 14);
    ck_assert_int_eq(image->kernels->len, 4);
}
END_TEST

START_TEST(settings_and_search_paths) {
    put_file("lib/k.w", "sp param ID;\nsp v[n=1] = {ID};\n");
    put_file("lib/k.yeti",
             "param ID = 0;\nxp v[n=1] = {7};\ntask main id(8) status(active) { nop; }\n");
    put_file("lib/part.paint", "define part(id) { code(tile() 'k [ID:id]) }");
    const char *layout = "include \"part.paint\" part(setif(WHOLE 2 (-HALF / 2)))";
    PaintOptions options = {(const char *[]){"WHOLE=0", "HALF=WHOLE + 0.5", "UNSET=", NULL},
                            (const char *[]){"absent", "lib", NULL}, .threads = 1};
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) image = paint_with(layout, options, diagnostics);
    ck_assert_str_eq(diagnostics->text->str,
                     "warning: t.paint has no use for the setting 'UNSET'\n");
    float value = 0;
    memcpy(&value, image_kernel(image, 0)->object->symbols[0].initial, sizeof value);
    ck_assert_float_eq(value, -0.25F);

    options.prefer_yeti = true;
    options.settings = (const char *[]){"WHOLE=1", NULL};
    g_autoptr(Image) by_hand = paint_with(layout, options, diagnostics);
    ck_assert_int_eq(id_at(by_hand, 0, 0), 7);
}
END_TEST

START_TEST(a_kernel_alone_takes_the_settings) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(GPtrArray) listings = g_ptr_array_new_with_free_func(g_free);
    PaintOptions options = {(const char *[]){"ID=3", "ID=4", NULL}, .listings = listings};
    g_autoptr(Image) image = paint_image("k.w", &options, diagnostics);
    ck_assert_int_eq(id_at(image, 0, 0), 4);
    ck_assert_str_eq(image->map.entries[0].name, "v");
    ck_assert_int_eq(listings->len, 1);
}
END_TEST

START_TEST(a_message_is_told_once) {
    put_file("k.w", "xp param ID;\nxp v[n=1];\nv[0] <- missing;\n");
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    const char *layout = "define f() { color(1) } f() f() code(rect(0 0 9 1) 'k [ID:@x])";
    ck_assert(!paint_with(layout, (PaintOptions){.threads = 4}, diagnostics));
    ck_assert_int_eq(diagnostics->warnings, 1);
    ck_assert_int_eq(diagnostics->errors, 1);
    ck_assert(strstr(diagnostics->text->str, "k.w is placed here, with ID=0"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, layouts_are_painted, 0, G_N_ELEMENTS(pictures));
    tcase_add_loop_test(tests, symbols_are_mapped, 0, G_N_ELEMENTS(maps));
    tcase_add_loop_test(tests, mistakes_are_named, 0, G_N_ELEMENTS(mistakes));
    tcase_add_loop_test(tests, a_color_budget_is_exact, 0, G_N_ELEMENTS(limits));
    tcase_add_test(tests, a_deep_tree_needs_no_deep_stack);
    tcase_add_test(tests, size_follows_the_description);
    tcase_add_test(tests, copies_of_a_block_that_varies_within_are_alike);
    tcase_add_test(tests, colors_keep_clear_of_each_other);
    tcase_add_test(tests, settings_and_search_paths);
    tcase_add_test(tests, a_kernel_alone_takes_the_settings);
    tcase_add_test(tests, a_message_is_told_once);
}
