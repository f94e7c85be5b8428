// A core keeps how far each recording had got, so that a run which is stopped and run on with the
// same terms gives the frames of an unbroken one.
#include "lib/base/bytes.h"
#include "runtime/record/state.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

typedef struct SavedProgress {
    const char *path; // or ""
    uint64_t first_frame, frames;
    Cursor arrivals; // for each PE of the mesh, if it was at a line
} SavedProgress;

// What a recording must share with an earlier one to go on from it.
static char *terms_of(const Recording *recording) {
    const RecordRequest *request = &recording->request;
    g_autofree char *line = g_path_get_basename(request->at ?: "");
    Area area = request->area;
    return g_strdup_printf("%s %s %" PRIu64 " %" PRIu64 " %" PRIu64 ",%" PRIu64 ",%" PRIu64
                           ",%" PRIu64 " %d",
                           request->name, line, recording->probe.period, request->stride, area.x,
                           area.y, area.width, area.height, request->as_field);
}

static size_t counted_pes(const Recording *recording) {
    return recording->probe.period ? 0
                                   : (size_t)recording->layout->width * recording->layout->height;
}

static void put_bytes(GByteArray *out, const void *bytes, size_t size) {
    bytes_put_leb128(out, size);
    g_byte_array_append(out, bytes, size);
}

void progress_append(GByteArray *out, const Recording *recording) {
    g_autofree char *terms = terms_of(recording);
    const char *path = recording->request.path ?: "";
    put_bytes(out, terms, strlen(terms));
    put_bytes(out, path, strlen(path));
    bytes_put_leb128(out, recording->first_frame);
    bytes_put_leb128(out, recording->frames);
    g_autoptr(GByteArray) arrivals = g_byte_array_new();
    for (size_t pe = 0; pe < counted_pes(recording); pe++)
        bytes_put_leb128(
            arrivals, recording->tile_at[pe] ? recording->arrivals[recording->tile_at[pe] - 1] : 0);
    put_bytes(out, arrivals->data, arrivals->len);
}

static Cursor take_bytes(Cursor *in) {
    uint64_t size = cursor_leb128(in);
    const void *bytes = cursor_take(in, size);
    return (Cursor){.at = bytes, .left = in->overran ? 0 : size};
}

static const char *take_text(Arena *arena, Cursor *in) {
    Cursor text = take_bytes(in);
    return text.left ? arena_strndup(arena, (const char *)text.at, text.left) : "";
}

static bool is_same_file(const Recording *recording, const SavedProgress *saved) {
    const char *path = recording->request.path;
    return path && *saved->path && same_file(path, saved->path) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool find_saved(Recording *recording, GBytes *recorded, SavedProgress *found,
                       Diagnostics *diagnostics) {
    g_autofree char *terms = terms_of(recording);
    for (Cursor in = cursor_on(recorded); in.left && !in.overran;) {
        bool agrees = g_str_equal(take_text(recording->arena, &in), terms);
        SavedProgress saved = {.path = take_text(recording->arena, &in)};
        saved.first_frame = cursor_leb128(&in);
        saved.frames = cursor_leb128(&in);
        saved.arrivals = take_bytes(&in);
        bool replaces = saved.frames && is_same_file(recording, &saved);
        if (agrees && (replaces || !found->path)) *found = saved;
        if (replaces && (!agrees || !recording->is_direct) && diagnostics) {
            diag_error(diagnostics, NO_SPAN,
                       "cannot add to %s, which holds the frames before this core: %s", saved.path,
                       agrees ? "it is text" : "they were recorded on other terms");
            diag_hint(diagnostics, "record the rest in another file");
            return false;
        }
    }
    return true;
}

// Returns the first frame that some PE has yet to give.
static uint64_t restore_arrivals(Recording *recording, Cursor arrivals) {
    uint64_t least = UINT64_MAX, stride = recording->request.stride;
    for (size_t pe = 0; pe < counted_pes(recording); pe++) {
        uint64_t count = cursor_leb128(&arrivals) & INT64_MAX;
        size_t tile = recording->tile_at[pe];
        if (!tile--) continue;
        recording->arrivals[tile] = count;
        if (recording_reads_tile(recording, tile)) least = MIN(least, count);
    }
    return least == UINT64_MAX ? 0 : (least + stride - 1) / stride;
}

// The file may have more, if the core has been run on before.
static bool copy_frames(Recording *recording, const SavedProgress *saved,
                        Diagnostics *diagnostics) {
    enum { BLOCK = 1 << 16 };
    const char *path = recording->request.path;
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return diag_error(diagnostics, NO_SPAN, "cannot read %s: %s", path, g_strerror(errno));
    uint64_t done = 0, size = recording->header + saved->frames * frame_bytes(recording);
    g_autofree char *block = g_malloc(BLOCK);
    for (size_t got; done < size && (got = fread(block, 1, MIN(size - done, BLOCK), stream));
         done += got)
        frames_append(recording, done, block, got);
    fclose(stream);
    if (done == size) return true;
    diag_error(diagnostics, NO_SPAN, "%s no longer holds the %" PRIu64 " frames before this core",
               path, saved->frames);
    diag_hint(diagnostics, "record the rest in another file");
    return false;
}

bool progress_resume(Recording *recording, GBytes *recorded, bool leads, Diagnostics *diagnostics) {
    SavedProgress saved = {0};
    if (!find_saved(recording, recorded, &saved, leads ? diagnostics : NULL)) return false;
    if (!saved.path) return true;
    if (!recording->probe.period)
        recording->first_frame = restore_arrivals(recording, saved.arrivals);
    if (leads && saved.frames && is_same_file(recording, &saved)) {
        recording->first_frame = saved.first_frame;
        return copy_frames(recording, &saved, diagnostics);
    }
    for (size_t tile = 0; !recording->probe.period && tile < tile_count(recording); tile++) {
        recording->passed[tile] = recording_frames_of(recording, tile);
        frames_pad(recording, tile, 0, recording->passed[tile]);
    }
    return true;
}
