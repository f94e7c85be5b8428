// What random meshes do not meet: the end of a leg, a presumption that fails late, and a host that
// interrupts, refuses threads or has its own ideas about floats.
#include "compiler/paint/paint.h"
#include "runtime/machine/state/state.h"
#include "tests/machine/differences.h"
#include "tests/unit/scratch.h"

#include <fenv.h>
#include <pthread.h>

static Image *build(const char *layout, const char *kernel) {
    put_file("mesh.paint", layout);
    put_file("pe.yeti", kernel);
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Image *image = paint_image("mesh.paint", &(PaintOptions){.threads = 1}, diagnostics);
    ck_assert_msg(image, "%.1500s", diagnostics->text->str);
    return image;
}

// A machine and the reference, to which the host does the same.
typedef struct Twins {
    const Image *image;
    Machine *machine;
    Reference *reference;
    EdgePort exit;
    guint heard; // of the wavelets that have left there
} Twins;

static Twins twins_new(const Image *image, MachineOptions options, EdgePort exit) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    Twins twins = {image, machine_new(image, &options, diagnostics),
                   reference_new(image, diagnostics), exit, 0};
    ck_assert(machine_listen(twins.machine, exit, diagnostics));
    return twins;
}

static void twins_clear(Twins *twins) {
    machine_free(twins->machine);
    reference_free(twins->reference);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Twins, twins_clear)

static void feed(Twins *twins, EdgePort at, size_t count) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autofree uint32_t *wavelets = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++) wavelets[i] = at.color << 16 | i;
    ck_assert(machine_feed(twins->machine, at, wavelets, count, diagnostics));
    reference_feed(twins->reference, machine_clock(twins->machine), at.x, at.y, at.port, at.color,
                   wavelets, count);
}

// Each kernel keeps its one setting at address 0.
static void set(Twins *twins, uint32_t x, uint32_t y, uint32_t value) {
    const uint16_t words[] = {value, value >> 16};
    machine_write(twins->machine, x, y, 0, 2, words);
    reference_write(twins->reference, x, y, 0, 2, words);
}

static void check_stream(Twins *twins, const Reference *reference) {
    EdgePort at = twins->exit;
    g_autoptr(GArray) wanted = reference_collect(reference, at.x, at.y, at.port, at.color);
    g_autoptr(GArray) got = machine_collect(twins->machine, at);
    ck_assert_uint_eq(twins->heard + got->len, wanted->len);
    for (guint i = 0; i < got->len; i++)
        ck_assert_uint_eq(g_array_index(got, uint32_t, i),
                          g_array_index(wanted, uint32_t, twins->heard + i));
    twins->heard = wanted->len;
}

static Outcome check_outcome(Twins *twins, Outcome outcome) {
    g_autoptr(GString) differences = g_string_new(NULL);
    find_differences(twins->image, twins->reference, twins->machine, outcome, differences);
    ck_assert_msg(!differences->len, "%.1500s", differences->str);
    check_stream(twins, twins->reference);
    return outcome;
}

static Outcome run(Twins *twins, uint64_t cycles) {
    return check_outcome(twins, machine_run(twins->machine, cycles));
}

enum { COLUMN_PES = 4, ELEMENTS = 600, TIMER = 2, RECEIVED = 8, FEW_ROUNDS = 32 };

// Each PE starts to receive from below, passes the time, sends upwards, and reads its timer.
static Image *build_column(bool adds) {
    g_autofree char *kernel = g_strdup_printf(
        "u16 data[2048] address(0);  origin 0x5000;\n"
        "iqueue in register(IQ0) = {.color=0};  oqueue out register(OQ0) = {.color=1};\n"
        "recv rx register(T00) = {.length=%d, .qid=IQ0, .utid=0, .upr=HIGH};\n"
        "send tx register(T20) = {.length=%d, .qid=OQ0};\n"
        "vector got register(T21) = {.base=%d, .stride=1};\n"
        "task main id(8) status(active) {\n"
        "st16 [0x7b34] = 4;  %s;  ld32 D0 = [0];  ld16 R6 = [0x7c45];\n"
        "wait: udiv32 D2 = D0, 3;  sub32 D0 = D0, 1;  ltu32 P0 = 0, D0;  P0? jnc wait;\n"
        "add32 [T20] = D6, 7;  join 1;  ld32 D2 = [0x7b30];  st32 [%d] = D2;\n}\n",
        ELEMENTS, ELEMENTS, RECEIVED, adds ? "add32 [T21] = [T00], 5" : "imov32 [T21] = [T00]",
        TIMER);
    return build("let in = color(0)  let out = color(1)\n"
                 "colorpair(paint(paint(code(rect(0 0 1 4) 'pe) out [C>U]) in [DXC]) in out)",
                 kernel);
}

static Twins start_column(const Image *image, MachineOptions options, uint32_t rounds) {
    Twins twins = twins_new(image, options, (EdgePort){0, COLUMN_PES - 1, PORT_U, 1});
    for (int y = 0; y < COLUMN_PES; y++) set(&twins, 0, y, rounds);
    feed(&twins, (EdgePort){0, 0, PORT_D, 1}, ELEMENTS);
    return twins;
}

// The reference cannot go so far. So a long wait is held against a short one, which it does check.
// The first leg ends in the wait, in the transfers or near the finish.
START_TEST(a_run_of_several_legs_is_a_short_run_with_a_longer_wait) {
    static const int places[] = {LEG_END + LEG_END / 2, -ELEMENTS / 2, -ELEMENTS - 100};
    g_autoptr(Image) image = build_column(_i & 1);
    MachineOptions options = {.threads = _i % 3 ? 1 : 2, .all_threads = true, .tallies = _i & 2};
    g_auto(Twins) brief = start_column(image, options, FEW_ROUNDS),
                  twice = start_column(image, options, 2 * FEW_ROUNDS);
    uint64_t cycles = run(&brief, NO_CYCLE_CAP).cycles,
             round = (run(&twice, NO_CYCLE_CAP).cycles - cycles) / FEW_ROUNDS;
    uint32_t rounds = (LEG_END - LEG_START + places[_i / 4]) / round;
    uint64_t extra = (rounds - FEW_ROUNDS) * round;

    g_auto(Twins) lengthy = start_column(image, options, rounds);
    Outcome outcome = machine_run(lengthy.machine, NO_CYCLE_CAP);
    ck_assert_int_eq(outcome.ending, ENDING_FINISHED);
    ck_assert_uint_eq(outcome.cycles, cycles + extra);
    check_stream(&lengthy, brief.reference);
    for (int y = 0; y < COLUMN_PES; y++) {
        uint32_t wanted[RECEIVED / 2 + ELEMENTS], got[G_N_ELEMENTS(wanted)];
        machine_read(brief.machine, 0, y, 0, sizeof wanted / 2, (uint16_t *)wanted);
        machine_read(lengthy.machine, 0, y, 0, sizeof got / 2, (uint16_t *)got);
        ck_assert_uint_eq(got[TIMER / 2], wanted[TIMER / 2] + extra);
        ck_assert_mem_eq(got + RECEIVED / 2, wanted + RECEIVED / 2, ELEMENTS * sizeof *got);
        if (!options.tallies) continue;
        Tally few = machine_pe_tally(brief.machine, 0, y),
              many = machine_pe_tally(lengthy.machine, 0, y);
        few.cycles[SPENT_COMPUTING] += extra;
        few.cycles[SPENT_RECEIVING] += y ? extra : 0;
        for (Spent spent = 0; spent < SPENT_KINDS; spent++)
            ck_assert_uint_eq(many.cycles[spent], few.cycles[spent]);
    }
}

// The task runs ahead of elements that will put its instructions off.
START_TEST(an_interrupted_run_stops_where_the_reference_is) {
    g_autoptr(Image) image =
        build("let c = color(0)\npaint(code(tile() 'pe) c [L>C])",
              "u32 count[1] address(0);  u32 got[1];  origin 0x5000;\n"
              "iqueue in register(IQ0) = "
              "{.color=0};\n"
              "recv rx register(T00) = {.length=30000, .qid=IQ0, .utid=0, .upr=HIGH};\n"
              "vector to register(T20) = {.base=got, .stride=0};\n"
              "task main id(8) status(active) {\n"
              "add32 [T20] = [T00], 5;  more: add16 R0 = R0, 1;  st16 [0] = R0;  jmp more;\n}\n");
    volatile sig_atomic_t flag = true;
    g_auto(Twins) twins =
        twins_new(image, (MachineOptions){.interrupted = &flag}, (EdgePort){0, 0, PORT_R, 0});
    for (int i = 0; i < 3; i++) {
        feed(&twins, (EdgePort){0, 0, PORT_L, 0}, 10000);
        ck_assert_int_eq(run(&twins, NO_CYCLE_CAP).ending, ENDING_INTERRUPTED);
    }
}

START_TEST(a_run_goes_on_alone_when_it_is_refused_a_thread) {
    g_autoptr(Image) image = build_column(false);
    g_auto(Twins) twins =
        start_column(image, (MachineOptions){.threads = 2, .all_threads = true}, 1);
    if (_i) ck_assert_int_eq(run(&twins, ELEMENTS / 2).threads, 2);
    feed(&twins, (EdgePort){0, 0, PORT_D, 1}, 1);

    pthread_attr_t usual, greedy;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&greedy);
    pthread_attr_setstacksize(&greedy, SIZE_MAX / 4);
    ck_assert_int_eq(pthread_setattr_default_np(&greedy), 0);
    Outcome outcome = machine_run(twins.machine, NO_CYCLE_CAP);
    pthread_setattr_default_np(&usual);
    ck_assert_int_eq(check_outcome(&twins, outcome).threads, 1);
}

// Two tasks each pass on what they get, plus the setting. The second gets nothing until late. Its
// color comes by the same links as the first's, or by others.
START_TEST(a_presumption_that_fails_late_loses_nothing) {
    bool shares = _i & 1;
    g_autofree char *layout = g_strdup_printf(
        "let first = color(2)  let second = color(4)  let out = color(6)\n"
        "let way = paint(paint(rect(0 0 1 2) first [D>U]) second [D>U])\n"
        "let pe = paint(paint(paint(code(tile() 'pe) first [D>C]) second [%c>C]) out [C>R])\n"
        "vstack(way pe)",
        shares ? 'D' : 'L');
    g_autoptr(Image) image = build(
        layout,
        "u32 setting[1] address(0);  origin 0x5000;\n"
        "iqueue a register(IQ0) = {.color=2};  iqueue b register(IQ1) = {.color=4};\n"
        "oqueue c register(OQ0) = {.color=6};  send tx register(T20) = {.length=1, .qid=OQ0};\n"
        "recv one register(T00) = {.length=1, .qid=IQ0};  recv two register(T01) = {.length=1, "
        ".qid=IQ1};\n"
        "task main id(8) status(active) { endless 1;  more: add32 [T20] = [T00], [0];  jmp more; "
        "}\n"
        "task late id(9) status(active) { endless 1;  again: add32 [T20] = [T01], [0];  jmp again; "
        "}\n");
    MachineOptions options = {.threads = _i & 2 ? 3 : 1, .all_threads = true};
    g_auto(Twins) twins = twins_new(image, options, (EdgePort){0, 2, PORT_R, 6});
    EdgePort first = {0, 0, PORT_D, 2},
             second = shares ? (EdgePort){0, 0, PORT_D, 4} : (EdgePort){0, 2, PORT_L, 4};
    for (int i = 1; i <= 3; i++) {
        set(&twins, 0, 2, 1000 * i);
        feed(&twins, first, 40);
        run(&twins, i == 2 ? NO_CYCLE_CAP : 100);
    }
    ck_assert(twins.machine->presuming);
    set(&twins, 0, 2, 5000);
    feed(&twins, first, 40);
    feed(&twins, second, 40);
    run(&twins, NO_CYCLE_CAP);
    ck_assert(!shares || !twins.machine->presuming);
    ck_assert_uint_eq(twins.heard, 5 * 40);
}

// Results that are inexact, subnormal, infinite and invalid, in gangs and alone.
START_TEST(the_callers_float_state_changes_nothing_and_is_kept) {
    g_autoptr(Image) image = build(
        "code(rect(0 0 5 2) 'pe)",
        "u32 v[16] address(0) = {0x3f800000, 0x30800000, 0x00000300, 0};  origin 0x5000;\n"
        "vector in register(T00) = {.base=0, .length=4, .stride=1};\n"
        "vector out register(T20) = {.base=24, .length=4, .stride=1};\n"
        "task main id(8) status(active) {\n"
        "ld32 D0 = [0];  ld32 D2 = [4];  ld32 D4 = [6];  ld32 D8 = [2];  fadds [8] = D0, D8;  "
        "fadds [10] = D2, "
        "D2;\n"
        "fdivs [12] = D0, D4;  fdivs D6 = D4, D4;  feqs P0 = D6, D6;  select16 [14] = 1, 2, P0;\n"
        "fscales [16] = D0, -140;  fscales [T20] = [T00], -130;\n}\n");
    fenv_t usual, hostile, after;
    fegetenv(&usual);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
#ifdef __x86_64__
    enum { FLUSH_TO_ZERO = 0x8000, SUBNORMALS_ARE_ZERO = 0x40 };
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | FLUSH_TO_ZERO | SUBNORMALS_ARE_ZERO);
#endif
    MachineOptions options = {.threads = 1 + _i % 2, .all_threads = true, .simd = _i / 2};
    g_auto(Twins) twins = twins_new(image, options, (EdgePort){0, 0, PORT_L, 0});
    fegetenv(&hostile);
    Outcome outcome = machine_run(twins.machine, NO_CYCLE_CAP);
    fegetenv(&after);
    fesetenv(&usual);
    ck_assert_mem_eq(&after, &hostile, sizeof after);
    ck_assert_int_eq(check_outcome(&twins, outcome).ending, ENDING_FINISHED);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_scratch_folder, leave_scratch_folder);
    tcase_add_loop_test(tests, a_run_of_several_legs_is_a_short_run_with_a_longer_wait, 0, 3 * 4);
    tcase_add_test(tests, an_interrupted_run_stops_where_the_reference_is);
    tcase_add_loop_test(tests, a_run_goes_on_alone_when_it_is_refused_a_thread, 0, 2);
    tcase_add_loop_test(tests, a_presumption_that_fails_late_loses_nothing, 0, 4);
    tcase_add_loop_test(tests, the_callers_float_state_changes_nothing_and_is_kept, 0,
                        2 * (SIMD_NONE + 1));
}
