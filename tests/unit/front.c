// The front end alone: settings, queues, messages and limits. Whole programs test the rest.
#include "compiler/tungsten/front/front.h"
#include "compiler/tungsten/front/check.h"
#include "compiler/tungsten/front/parse.h"
#include "lib/source.h"
#include "tests/unit/unit.h"

#include <glib/gstdio.h>

// The dump of `text`, or else its messages.
static char *outcome(const char *text, CompileOptions options) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Source) source = source_from_text("k.w", text, strlen(text), diagnostics);
    if (!options.dump) options.dump = "check";
    GString *dump = dump_front_pass(source, &options, diagnostics);
    ck_assert(!dump == !!diagnostics->errors);
    return dump ? g_string_free(dump, false) : g_strdup(diagnostics->text->str);
}

static void expect_with(const char *text, CompileOptions options, const char *part) {
    g_autofree char *got = outcome(text, options);
    ck_assert_msg(strstr(got, part), "no \"%s\" in:\n%.900s", part, got);
}

#define SETTINGS(...)                                                                              \
    (CompileOptions) {                                                                             \
        .settings = (const Setting[]){__VA_ARGS__},                                                \
        .setting_count = G_N_ELEMENTS(((const Setting[]){__VA_ARGS__}))                            \
    }
#define SET(key, text)                                                                             \
    { .name = (key), .value = (text) }

static void expect(const char *text, const char *part) {
    expect_with(text, (CompileOptions){0}, part);
}

// Sockets a, b, c and so on have colors 0, 1, 2.
static void expect_with_sockets(const char *text, int count, const char *part) {
    g_autoptr(Arena) arena = arena_new();
    Setting *settings = ARENA_NEW(arena, Setting, count);
    for (int i = 0; i < count; i++)
        settings[i] = (Setting)SET(arena_printf(arena, "%c", 'a' + i),
                                   arena_printf(arena, "{.color=%d,.bus=0}", i));
    expect_with(text, (CompileOptions){.settings = settings, .setting_count = count}, part);
}

START_TEST(messages_mark_the_span_and_advise) {
    expect("xp total[1];\n∀i in [0, 1) totl[i] = 1;\n", "k.w:2:14: error: unknown name 'totl'\n"
                                                        "    2 | ∀i in [0, 1) totl[i] = 1;\n"
                                                        "      |              ^~~~\n"
                                                        "hint: did you mean 'total'?\n");
    expect("main {\n  xp v;\n", "k.w:1:6: note: to match this '{'");
    expect("xp v; while (v) v = 0;", "hint: the body of a 'while' must be in braces");
    expect("f();\nfunction f() {}", "k.w:2:10: note: it is declared here, after its use");
    expect("sp v = sqrt(2.0);", "hint: add 'import math;'");
    expect("sp v = Σ k in [0, 2) k;", "the sum is '∑'");
    expect("/* open", "k.w:1:1: error: this comment is never closed");
}

START_TEST(parameters_take_their_settings) {
    const char *text = "xp param N = 1, UNUSED; sp param DT; sp v = N * DT;";
    expect_with(text, SETTINGS(SET("N", "-0x10"), SET("DT", "2.5e-1"), SET("_", "3")), "v = -4:sp");
    expect_with(text, SETTINGS(SET("DT", "3")), "v = 3:sp");
    expect_with(text, SETTINGS(SET("N", "65535"), SET("DT", "1")), "param N = -1");
    expect_with(text, SETTINGS(SET("N", "65536")), "'N' needs a whole number that fits in xp");
    expect_with(text, SETTINGS(SET("N", "1.5")), "'N' needs a whole number");
    expect_with(text, SETTINGS(SET("N", "$bus")), "link()");
    expect_with(text, SETTINGS(SET("N", "{.color=1,.bus=0}")), "'N' needs a number, not a color");
    expect_with(text, SETTINGS(SET("TD", "1")),
                "no parameter or socket 'TD'\nhint: did you mean 'DT'?");
    expect_with("socket s;", SETTINGS(SET("s", "{.color=24,.bus=0}")), "colors end at 23");
}

START_TEST(bad_settings_are_pointed_at) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    const char *text = "code(tile() 'k [LEN:3])";
    g_autoptr(Source) layout = source_from_text("b.paint", text, strlen(text), diagnostics);
    Setting setting = {"LEN", "3", {layout, 16, 21}};
    expect_with("", SETTINGS(setting), "b.paint:1:17: error: k.w has no parameter or socket 'LEN'");
    expect_with("socket LEN;", SETTINGS(setting), "b.paint:1:17: error: 'LEN' needs a color");
}

START_TEST(queues_go_by_declaration) {
    expect_with_sockets("socket a, b [[dir=out]], c [[iq=0]], d, e;\n"
                        "function never() { e[] <- 1; }\n"
                        "d[] <- a[]; a[] <- c[];",
                        5,
                        "socket a color 0 input 1 output 0\nsocket b color 1 output 1\n"
                        "socket c color 2 input 0\nsocket d color 3 output 2\nsocket e color 4\n");
    expect_with_sockets("socket a [[iq=2]], b [[id=2]]; a[]; b[];", 2,
                        "input queue 2 already belongs to 'a'");
    const char *eight = "socket a, b, c, d, e, f, g, h, i; a[]; b[]; c[]; d[]; e[]; f[]; g[]; h[];";
    expect_with_sockets(eight, 9, "socket h color 7 input 7");
    g_autofree char *nine = g_strconcat(eight, "i[];", NULL);
    expect_with_sockets(nine, 9, "no input queue is left for 'i'");
}

static const char *const transfers[][2] = {
    {"v = a[];", "v = a[]:sp"},
    {"v = a[] * 2;", "v = (a[]:sp * 2:sp)"},
    {"v = a[] + n;", "v = sp((a[]:xp + n))"},
    {"v = a[] + a[];", "v = (a[]:sp + a[]:sp)"},
    {"n = (xp)(u32)a[];", "n = xp(a[]:u32)"},
    {"v = b[];", "v = sp(b[]:xp)"},
    {"a[] = a[];", "a[] = a[]:u32"},
    {"a[] = -1;", "a[] = -1:s32"},
    {"b[] = v;", "b[] = xp(v)"},
    {"wv:b[] = v;", "b[] = v"},
    {"wv const W = {1, 2}; b[] = control(W);", "b[] = control 0x00020001:wv"},
    {"k in [0, ∞) a[] = b[];", "background {"},
    {"parallel { k in [0, ∞) a[] = b[]; }", "parallel {\n    k#2 in [0, ∞)"},
    {"k in [0, ∞) { n = b[]; a[] = n; }", "\nk#2 in [0, ∞)"},
    {"filter f[counter] = {.socket=a, .limit=7, .maxpass=1, .state=64};",
     "limit 7 maxpass 1 start 2"},
};

START_TEST(transfers_are_typed_by_context) {
    g_autofree char *text =
        g_strconcat("socket a; xp socket b; sp v; xp n;", transfers[_i][0], NULL);
    expect_with_sockets(text, 2, transfers[_i][1]);
}

START_TEST(an_overlay_shares_arrays_and_settings) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    const char *text = "xp param N, M; xp shared[N]; shared[1] = M;";
    g_autoptr(Source) overlay = source_from_text("o.w", text, strlen(text), diagnostics);
    CompileOptions options = SETTINGS(SET("N", "2"), SET("M", "7"));
    options.overlay = overlay;
    expect_with("xp param N; xp shared[N]; shared[0] = 1;", options,
                "param N = 2\nparam M = 7\nxp[2] shared\nparallel {\n");
    expect_with("sp shared[2];", options, "'shared' is xp[2] here, but sp[2] in the kernel");
}

START_TEST(each_pass_can_be_dumped) {
    expect_with("xp v;\nv = 1 + w;", (CompileOptions){.dump = "parse"},
                "assign\n  name v\n  binary (+)\n    number 1\n    name w\n");
    expect_with("xp v;\nv = 1;", (CompileOptions){.dump = "resolve"}, "name v -> k.w:1\n");
}

// Limits

static char *repeated(const char *before, const char *opening, int count, const char *middle,
                      const char *closing, const char *after) {
    GString *text = g_string_new(before);
    for (int i = 0; i < count; i++) g_string_append(text, opening);
    g_string_append(text, middle);
    for (int i = 0; i < count; i++) g_string_append(text, closing);
    return g_string_free(g_string_append(text, after), false);
}

static const struct {
    const char *before, *opening, *middle, *closing, *after;
    int most;
    const char *refusal;
} limits[] = {
    {"xp v = ", "(", "1", ")", ";", MAX_NESTING, "nested deeper than the limit of 1000"},
    {"", "{", "", "}", "", MAX_NESTING, "nested deeper than the limit of 1000"},
    {"xp v; v = ", "v * ", "v", "", ";", MAX_NESTING - 2, "nested deeper than the limit of 1000"},
    {"xp v; ", "if (v) {} else ", "{}", "", "", MAX_NESTING - 1,
     "nested deeper than the limit of 1000"},
    {"xp a", "[1]", "", "", ";", MAX_TYPE_DEPTH, "type is nested deeper than the limit of 64"},
    {"sp v = ", "0", "", "", ";", MAX_NUMBER_LENGTH, "longer than the limit of 1000 characters"},
    {"", ";", "", "", "", MAX_TOKENS - 1, "longer than the limit of 2097152 tokens"},
    {"xp v = 0 * (1 ", "<< 16 ", "<< 15", "", ");", 255, "past the limit of 4096 bits"},
};

START_TEST(limits_hold_on_both_sides) {
    for (int excess = 0; excess <= 1; excess++) {
        g_autofree char *text =
            repeated(limits[_i].before, limits[_i].opening, limits[_i].most + excess,
                     limits[_i].middle, limits[_i].closing, limits[_i].after);
        g_autofree char *got = outcome(text, (CompileOptions){0});
        ck_assert_msg(!!strstr(got, excess ? limits[_i].refusal : "error") == excess, "%.300s",
                      got);
    }
}

START_TEST(members_are_limited) {
    g_autoptr(GString) members = g_string_new(NULL);
    for (int i = 0; i < MAX_MEMBERS; i++) g_string_append_printf(members, "xp m%d;", i);
    g_autofree char *most = g_strdup_printf("struct s {%s} v;", members->str);
    g_autofree char *more = g_strdup_printf("struct s {%s xp extra;} v;", members->str);
    expect(most, "struct s v");
    expect(more, "more members than the limit of 1024");
}

// Each function takes its shape from the next, so all are checked within the last call.
static char *chain_of_shapes(int length) {
    GString *text = g_string_new("function f0(xp a[][]) {}\n");
    for (int i = 1; i <= length; i++)
        g_string_append_printf(text, "function f%d(xp a[][]) { f%d(a); }\n", i, i - 1);
    g_string_append_printf(text, "xp m[1][1]; f%d(m);", length);
    return g_string_free(text, false);
}

START_TEST(copies_of_functions_are_limited) {
    g_autofree char *deepest = chain_of_shapes(MAX_CHECKING_DEPTH - 1);
    g_autofree char *deeper = chain_of_shapes(MAX_CHECKING_DEPTH);
    expect(deepest, "evaluate f1999#");
    expect(deeper, "through its calls, this is nested deeper than the limit of 2000");

    enum { BODY = 5000 };
    g_autofree char *function =
        repeated("let r in [0, 1); function f(xp a[][]) {", "let r in [0, 1);", BODY, "", "", "}");
    g_autoptr(GString) text = g_string_new(function);
    for (int i = 1; i <= MAX_CHECKED_NODES / (3 * BODY) + 1; i++) {
        if (i == MAX_CHECKED_NODES / (3 * BODY) - 5) expect(text->str, "function f#0");
        g_string_append_printf(text, "xp m%d[1][%d]; f(m%d);", i, i, i);
    }
    expect(text->str, "larger than the limit of 4194304 operations");
}

START_TEST(imports_are_read_once_and_limited) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i <= MAX_IMPORT_DEPTH; i++) {
        g_autofree char *text = g_strdup_printf("import m%d; xp v%d;", MAX(i - 1, 0), i);
        g_ptr_array_add(paths, g_strdup_printf("%s/m%d.w", folder, i));
        ck_assert(g_file_set_contents_full(paths->pdata[i], text, -1, G_FILE_SET_CONTENTS_NONE,
                                           0600, NULL));
    }
    CompileOptions options = {.library_paths = (const char *[]){folder, NULL}};
    expect_with("import m63; import m2;", options, "xp v62\nxp v63\n");
    expect_with("import m64;", options, "imports are nested deeper than the limit of 64");
    for (guint i = 0; i < paths->len; i++) g_remove(paths->pdata[i]);
    g_rmdir(folder);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, messages_mark_the_span_and_advise);
    tcase_add_test(tests, parameters_take_their_settings);
    tcase_add_test(tests, bad_settings_are_pointed_at);
    tcase_add_test(tests, queues_go_by_declaration);
    tcase_add_loop_test(tests, transfers_are_typed_by_context, 0, G_N_ELEMENTS(transfers));
    tcase_add_test(tests, an_overlay_shares_arrays_and_settings);
    tcase_add_test(tests, each_pass_can_be_dumped);
    tcase_add_loop_test(tests, limits_hold_on_both_sides, 0, G_N_ELEMENTS(limits));
    tcase_add_test(tests, members_are_limited);
    tcase_add_test(tests, copies_of_functions_are_limited);
    tcase_add_test(tests, imports_are_read_once_and_limited);
}
