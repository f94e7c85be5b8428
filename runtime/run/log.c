#include "runtime/run/log.h"

#include "lib/base/files.h"

#include <inttypes.h>
#include <jansson.h>

#define STATS_FILE "sim_stats.json"
#define CONFIG_FILE "simconfig.json"
#define TIMING "exact"

static const char *stop_cause(const Outcome *outcome) {
    if (outcome->ending == ENDING_FAULT) return "FAULT";
    if (outcome->ending == ENDING_INTERRUPTED) return "INTERRUPTED";
    return outcome->idle ? "IDLE" : "CYCLE_LIMIT";
}

static uint64_t cycles_since(const Outcome *outcome, uint64_t event) {
    return reported_cycles(outcome) - MIN(event, reported_cycles(outcome));
}

// Scripts take "orphan", "outside" and "copying" as alarms, and the first "cycles=" as the total.
void log_print(const Outcome *outcome) {
    uint64_t cycles = reported_cycles(outcome);
    if (outcome->idle)
        printf("@%" PRIu64 " No data movement in the last %d cycles; stopping.\n"
               "Stopped due to idleness\n",
               cycles, IDLE_CYCLES);
    printf("simfabric stopped: %s\ncycles=%" PRIu64 "\n", stop_cause(outcome), cycles);
    printf("%" PRIu64 " cycles since an instruction was executed, %" PRIu64
           " cycles since a wavelet landed\n",
           cycles_since(outcome, outcome->last_instruction),
           cycles_since(outcome, outcome->last_wavelet));
    puts("timing=" TIMING ": shared links, ramps and processors are counted");
    if (outcome->stray_wavelets)
        printf("Wavelets sent outside the fabric: %" PRIu64 "\n", outcome->stray_wavelets);
    if (!outcome->unread_wavelets)
        puts("All router state is clean.");
    else
        printf("Wavelets %s: %" PRIu64 "\n", outcome->idle ? "left as orphans" : "in flight",
               outcome->unread_wavelets);
}

static void set_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static double seconds(gint64 from, gint64 to) { return (double)MAX(to - from, 1) / G_USEC_PER_SEC; }

static json_t *statistics(const Outcome *outcome, const Layout *layout, const Stopwatch *watch) {
    uint64_t cycles = reported_cycles(outcome), tiles = (uint64_t)layout->width * layout->height;
    uint64_t painted = (uint64_t)(layout->width - layout->left) * (layout->height - layout->top);
    double running = seconds(watch->loaded, watch->stopped);
    json_t *stats = json_pack(
        "{sf sf sf sf ss}", "cycles_per_second", (double)cycles / running, "init_time",
        seconds(watch->started, watch->loaded), "sim_time", running, "total_time",
        seconds(watch->started, g_get_monotonic_time()), "sim_stop_cause", stop_cause(outcome));
    set_count(stats, "cycle_count", cycles);
    set_count(stats, "idle_ce_cycles", cycles_since(outcome, outcome->last_instruction));
    set_count(stats, "idle_wavelet_cycles", cycles_since(outcome, outcome->last_wavelet));
    set_count(stats, "sunset_count", IDLE_CYCLES);
    set_count(stats, "fabric_x", layout->width);
    set_count(stats, "fabric_y", layout->height);
    set_count(stats, "tile_count", tiles);
    set_count(stats, "simulated_tile_count", painted);
    set_count(stats, "hwtile_count", outcome->programmed_pes);
    set_count(stats, "iotile_count", 0);
    set_count(stats, "nultile_count", tiles - outcome->programmed_pes);
    set_count(stats, "threads", outcome->threads);
    set_count(stats, "nodes", outcome->ranks);
    return stats;
}

static json_t *configuration(const Run *run, const Image *image) {
    g_autofree char *path = g_utf8_make_valid(image->path, -1);
    json_t *cap = run->cap == NO_CYCLE_CAP ? json_null() : json_integer((json_int_t)run->cap);
    return json_pack("{ss ss ss so sb si si si}", "simulator", PACKAGE_STRING, "elf", path,
                     "timing", TIMING, "cycles", cap, "allow_deadlock", run->allow_deadlock,
                     "threads", run->outcome.threads, "fabric_x", image->layout.width, "fabric_y",
                     image->layout.height);
}

// Takes the value.
static bool write_json(const char *path, json_t *value, Diagnostics *diagnostics) {
    g_autoptr(Diagnostics) failure = diagnostics_new();
    Output output;
    bool written = output_open(&output, path, failure);
    if (written) {
        json_dumpf(value, output.stream, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(6));
        fputc('\n', output.stream);
        written = output_commit(&output, failure);
    }
    json_decref(value);
    if (!written && g_file_test(path, G_FILE_TEST_EXISTS))
        return diag_error(diagnostics, NO_SPAN, "cannot replace an earlier run's %s", path);
    if (!written) diag_warning(diagnostics, NO_SPAN, "cannot write %s in this folder", path);
    return true;
}

void log_remove_files(const char *const *inputs) {
    remove_stale_output(CONFIG_FILE, inputs);
    remove_stale_output(STATS_FILE, inputs);
}

bool log_write_files(const Run *run, const Image *image, const Stopwatch *watch,
                     Diagnostics *diagnostics) {
    bool written = write_json(CONFIG_FILE, configuration(run, image), diagnostics);
    return write_json(STATS_FILE, statistics(&run->outcome, &image->layout, watch), diagnostics) &&
           written;
}
