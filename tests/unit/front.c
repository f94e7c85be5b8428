// The front end alone: settings, queues and messages. Whole programs test the rest.
#include "compiler/tungsten/front/front.h"
#include "lib/base/source.h"
#include "tests/unit/unit.h"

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
    expect("xp a[4]; i in (0, 4) a[i] = 0;", "hint: a counted loop is written");
    expect("xp a[4]; i in [0, 4, 2) a[i] = 0;", "hint: a range steps by 1");
    expect("function f(v) {}", "hint: each parameter has its type");
    expect("function f() -> struct s {}", "hint: a result is one scalar");
    expect("sp v = sp(3);", "hint: a cast is written");
    expect("sp v = 2.0 ** 2;", "hint: for a power");
    expect("sp v = abs(2.0);", "hint: write 'max(v, -v)'");
    expect("sp a[2]; a = a + a;", "hint: operators take single values");
    expect("/* open", "k.w:1:1: error: this comment is never closed");
}

START_TEST(parameters_take_their_settings) {
    const char *text = "xp param N = 1, UNUSED; sp param DT; sp v = N * DT;";
    expect_with(text, SETTINGS(SET("N", "-0x10"), SET("DT", "2.5e-1"), SET("_", "3")), "v = -4:sp");
    expect_with(text, SETTINGS(SET("DT", "3")), "v = 3:sp");
    expect_with(text, SETTINGS(SET("N", "0xffff"), SET("DT", "1")), "param N = -1");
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

START_TEST(an_overlay_has_its_own_view_of_a_shared_record) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    const char *text = "struct s { xp low, high; } v; function f(struct s p) { p.low = 1; } f(v);";
    g_autoptr(Source) overlay = source_from_text("o.w", text, strlen(text), diagnostics);
    expect_with("struct s { xp low, high; } v; v.high = 2;", (CompileOptions){.overlay = overlay},
                "struct s v address(&v)");
}

START_TEST(each_pass_can_be_dumped) {
    expect_with("xp v;\nv = 1 + w;", (CompileOptions){.dump = "parse"},
                "assign\n  name v\n  binary (+)\n    number 1\n    name w\n");
    expect_with("xp v;\nv = 1;", (CompileOptions){.dump = "resolve"}, "name v -> k.w:1\n");
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, messages_mark_the_span_and_advise);
    tcase_add_test(tests, parameters_take_their_settings);
    tcase_add_test(tests, bad_settings_are_pointed_at);
    tcase_add_test(tests, queues_go_by_declaration);
    tcase_add_loop_test(tests, transfers_are_typed_by_context, 0, G_N_ELEMENTS(transfers));
    tcase_add_test(tests, an_overlay_shares_arrays_and_settings);
    tcase_add_test(tests, an_overlay_has_its_own_view_of_a_shared_record);
    tcase_add_test(tests, each_pass_can_be_dumped);
}
