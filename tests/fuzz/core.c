// Any core, of either format, is refused; or it can be looked at in the debugger, recorded and run
// on, and then gives a core that loads.
#include "runtime/record/recorder.h"
#include "tests/fuzz/debugging.h"
#include "tests/fuzz/scratch.h"

enum { CYCLES = 300, MOST_PES = 256, MOST_GROWTH = 64 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static Image *open_core(const uint8_t *data, size_t size, Diagnostics *diagnostics) {
    g_autoptr(GBytes) file = g_bytes_new(data, size);
    return image_open(file, "fuzz.core", diagnostics);
}

// Takes the bytes, which may be NULL.
static GBytes *mutated(GBytes *bytes) {
    GByteArray *array = bytes ? g_bytes_unref_to_array(bytes) : g_byte_array_new();
    guint size = array->len;
    g_byte_array_set_size(array, size + MOST_GROWTH);
    g_byte_array_set_size(array, LLVMFuzzerMutate(array->data, size, array->len));
    return g_byte_array_free_to_bytes(array);
}

static void mutate_block(GBytes **block) {
    g_autoptr(GBytes) old = *block, contents = mutated(block_unpack(old, SIZE_MAX));
    *block = block_pack(g_bytes_get_data(contents, NULL), g_bytes_get_size(contents));
}

// Checksums would stop a change to the file, so this changes what one block holds and packs it
// again. What is found is then a file that the commands can be run on.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) core = open_core(data, size, diagnostics);
    if (!core) return LLVMFuzzerMutate(data, size, most);
    GBytes **row = core->rows[seed / 8 % core->layout.height];
    switch (seed % 8) {
    case 0: mutate_block(&core->packed_program); break;
    case 1: core->run_state = mutated(core->run_state); break;
    case 2: mutate_block(&row[ROW_MEMORY]); break;
    default: mutate_block(&row[ROW_STATE]);
    }
    g_autofree char *file = NULL;
    size_t new_size = 0;
    FILE *stream = open_memstream(&file, &new_size);
    image_write(core, stream, NULL, NULL);
    fclose(stream);
    if (new_size > most) return size;
    memcpy(data, file, new_size);
    return new_size;
}

// As samples/core/recording.core was, so that they go on from what it holds.
static void add_recordings(Recorder *recorder, const Image *core, Diagnostics *diagnostics) {
    static const RecordRequest requests[] = {{"pe.out", .every = 16}, {"v", .at = "k.w:18"}};
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        if (request_suits(&requests[i], core, diagnostics)) recorder_add(recorder, &requests[i]);
}

// Returns whether it has saved the next core.
static bool run_on(const Image *core, MachineOptions options, Diagnostics *diagnostics) {
    g_autoptr(Recorder) recorder = recorder_new();
    g_autoptr(Machine) machine = machine_new(core, &options, diagnostics);
    g_autoptr(HostState) host = machine ? host_new(core, machine, NULL, diagnostics) : NULL;
    if (!host) return false;
    add_recordings(recorder, core, diagnostics);
    if (!recorder_attach(recorder, core, machine, host, &options, diagnostics)) return false;
    if (options.probes) machine_refit(machine, &options);
    host_run(host, CYCLES);
    host_explain(host, diagnostics->text);
    host_warn_of_uncollected(host, diagnostics);
    if (recorder_settle(recorder, diagnostics)) recorder_note_progress(recorder, host);
    g_assert(host_save(host, "next.core", diagnostics));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Diagnostics) diagnostics = diagnostics_new();
    g_autoptr(Image) core = open_core(data, size, diagnostics);
    if (!core || (uint64_t)core->layout.width * core->layout.height > MOST_PES) return -1;
    G_GNUC_UNUSED g_auto(Scratch) scratch = scratch_enter();
    MachineOptions first = {.threads = 1, .tallies = size % 2, .simd = SIMD_NONE};
    if (!image_read_kernels(core, diagnostics) || !run_on(core, first, diagnostics)) return 0;
    debug_image(core, "info threads\ninfo queues\ninfo descriptors\nbacktrace\ninfo locals");
    g_autoptr(Image) next = image_load("next.core", diagnostics);
    if (!next || !run_on(next, (MachineOptions){.threads = 1}, diagnostics))
        g_error("%s", diagnostics->text->str);
    return 0;
}
