// What random meshes do not meet: the end of a leg, a presumption that fails late, and a host that
// interrupts, refuses threads or has its own ideas about floats.
#include "runtime/machine/state/state.h"
#include "tests/machine/differences.h"
#include "tests/machine/kernels.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>

static Image *build(const char *layout, const char *kernel) {
    put_kernel(kernel, "");
    return paint_layout(layout);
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
    g_autoptr(GArray) got = g_array_new(false, false, sizeof(uint32_t));
    machine_collect(twins->machine, at, got);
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

static Image *build_column(bool adds) {
    put_kernel("column", adds ? "adding" : "copying");
    g_autofree char *layout =
        g_strdup_printf("let in = color(0)  let out = color(1)\n"
                        "let pes = code(rect(0 0 1 %d) 'pe [ELEMENTS:%d TIMER:%d RECEIVED:%d])\n"
                        "colorpair(paint(paint(pes out [C>U]) in [DXC]) in out)",
                        COLUMN_PES, ELEMENTS, TIMER, RECEIVED);
    return paint_layout(layout);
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

START_TEST(an_interrupted_run_stops_where_the_reference_is) {
    g_autoptr(Image) image =
        build("let c = color(0)\npaint(code(tile() 'pe) c [L>C])", "count_while_receiving");
    volatile sig_atomic_t flag = true;
    g_auto(Twins) twins =
        twins_new(image, (MachineOptions){.interrupted = &flag}, (EdgePort){0, 0, PORT_R, 0});
    for (int i = 0; i < 3; i++) {
        feed(&twins, (EdgePort){0, 0, PORT_L, 0}, 10000);
        ck_assert_int_eq(run(&twins, NO_CYCLE_CAP).ending, ENDING_INTERRUPTED);
    }
}

static bool threads_are_refused;

// Takes the place of the C library's.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument) {
    typeof(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    return threads_are_refused ? EAGAIN : create(thread, attributes, function, argument);
}

START_TEST(a_run_goes_on_alone_when_it_is_refused_a_thread) {
    g_autoptr(Image) image = build_column(false);
    g_auto(Twins) twins =
        start_column(image, (MachineOptions){.threads = 2, .all_threads = true}, 1);
    if (_i) ck_assert_int_eq(run(&twins, ELEMENTS / 2).threads, 2);
    feed(&twins, (EdgePort){0, 0, PORT_D, 1}, 1);

    threads_are_refused = true;
    Outcome outcome = machine_run(twins.machine, NO_CYCLE_CAP);
    threads_are_refused = false;
    ck_assert_int_eq(check_outcome(&twins, outcome).threads, 1);
}

// The second task gets nothing until late. Its color comes by the same links as the first's, or by
// others.
START_TEST(a_presumption_that_fails_late_loses_nothing) {
    bool shares = _i & 1;
    g_autofree char *layout = g_strdup_printf(
        "let first = color(2)  let second = color(4)  let out = color(6)\n"
        "let way = paint(paint(rect(0 0 1 2) first [D>U]) second [D>U])\n"
        "let pe = paint(paint(paint(code(tile() 'pe) first [D>C]) second [%c>C]) out [C>R])\n"
        "vstack(way pe)",
        shares ? 'D' : 'L');
    g_autoptr(Image) image = build(layout, "two_relays");
    MachineOptions options = {.threads = _i & 2 ? 3 : 1, .all_threads = true};
    g_auto(Twins) twins = twins_new(image, options, (EdgePort){0, 2, PORT_R, 6});
    EdgePort first = {0, 0, PORT_D, 2},
             second = shares ? (EdgePort){0, 0, PORT_D, 4} : (EdgePort){0, 2, PORT_L, 4};
    for (int i = 1; i <= 3; i++) {
        set(&twins, 0, 2, 1000 * i);
        feed(&twins, first, 40);
        run(&twins, i == 2 ? NO_CYCLE_CAP : 100);
    }
    unsigned presumed = twins.machine->presuming;
    set(&twins, 0, 2, 5000);
    feed(&twins, first, 40);
    feed(&twins, second, 40);
    run(&twins, NO_CYCLE_CAP);
    ck_assert(!shares || twins.machine->presuming != presumed);
    ck_assert_uint_eq(twins.heard, 5 * 40);
}

// A task that has slept takes some cycles to wake, in which another may get the processor.
START_TEST(a_teardown_may_come_at_any_time_after_a_wavelet) {
    g_autofree char *sender = g_strdup_printf("xp socket tx;\nwv const TEAR_DOWN = {0, 0x01c0};\n"
                                              "i in [0, %d) tx[] <- 7;\n"
                                              "tx[] <- control(TEAR_DOWN);\n",
                                              _i);
    put_file("sender.w", sender);
    g_autoptr(Image) image = build("let c = color(0)\n"
                                   "hstack(paint(code(tile() 'sender [tx:c]) c [C>R])\n"
                                   "       paint(code(tile() 'pe) c [L>C]))",
                                   "teardown_after_receive");
    g_auto(Twins) twins = twins_new(image, (MachineOptions){0}, (EdgePort){0, 0, PORT_L, 0});
    run(&twins, NO_CYCLE_CAP);
}

// The last PE is slow at first, so the FIFOs fill and then drain.
START_TEST(a_chain_of_buffers_is_right_wherever_it_is_stopped) {
    put_file("buffer.w", "xp param DEPTH;\nu32 socket rx, tx;\nu32 store[n=DEPTH];\n"
                         "u32 fifo held = {.mem=store};\n"
                         "i in [0, ∞) held[] <- rx[];\ni in [0, ∞) tx[] <- held[];\n");
    put_file("slow.w", "u32 socket rx, tx;\ni in [0, 200) tx[] <- rx[] / 3;\n"
                       "i in [0, ∞) tx[] <- rx[];\n");
    g_autofree char *layout =
        g_strdup_printf("let in = color(0)  let out = color(1)\n"
                        "let pes = union(code(rect(0 0 1 4) 'buffer [DEPTH:%d rx:in tx:out])\n"
                        "                code(tile(0 4) 'slow [rx:in tx:out]))\n"
                        "colorpair(paint(paint(pes out [C>U]) in [DXC]) in out)",
                        1 + _i * _i);
    g_autoptr(Image) image = paint_layout(layout);
    MachineOptions options = {.threads = 1 + _i % 3, .all_threads = true};
    g_auto(Twins) twins = twins_new(image, options, (EdgePort){0, 4, PORT_U, 1});
    for (int i = 1; i <= 6; i++) {
        feed(&twins, (EdgePort){0, 0, PORT_D, 1}, 100);
        run(&twins, i % 3 ? 37U * i + _i : NO_CYCLE_CAP);
    }
    ck_assert_uint_eq(twins.heard, 600);
}

// Its PEs run in gangs and alone.
START_TEST(the_callers_float_state_changes_nothing_and_is_kept) {
    g_autoptr(Image) image = build("code(rect(0 0 5 2) 'pe)", "float_exceptions");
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
    tcase_add_loop_test(tests, a_teardown_may_come_at_any_time_after_a_wavelet, 1, 9);
    tcase_add_loop_test(tests, a_chain_of_buffers_is_right_wherever_it_is_stopped, 0, 9);
    tcase_add_loop_test(tests, the_callers_float_state_changes_nothing_and_is_kept, 0,
                        2 * (SIMD_NONE + 1));
}
