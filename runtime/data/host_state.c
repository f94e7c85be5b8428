#include "runtime/data/host_state.h"

#include "lib/base/bytes.h"
#include "lib/base/files.h"
#include "lib/base/headroom.h"
#include "runtime/machine/observe.h"

#include <sys/stat.h>

enum { MOST_RECORD_BYTES = 2000 << 20 };

// What is true of the whole run. A core stores these bits.
enum {
    FED = 1,
    CUT_SHORT = 2,  // the last run was not idle
    NEW_INPUTS = 4, // written after a run, and no cycle has passed since
    NO_HISTORY = 8, // it began in a core of release 0.1
    RECORDED = 16,  // the progress of recordings follows the flags
    ALL_FLAGS = 31,
};

// One file that was fed, or one port's wavelets.
typedef struct StreamState {
    EdgePort port;
    char *file;
    uint64_t count;   // that the file holds
    uint64_t hash;    // of those, if it was fed
    GArray *wavelets; // if it is collected: the file's, then those that came later
    bool named;       // by this process
} StreamState;

struct HostState {
    Machine *machine;
    const Cluster *cluster;
    uint64_t flags;
    GPtrArray *streams;
    GArray *lent;
    GBytes *recorded; // or NULL
    bool has_run, has_unread;
    bool stale, unfinished; // of the last run
};

static void stream_free(void *element) {
    StreamState *stream = element;
    g_clear_pointer(&stream->wavelets, g_array_unref);
    g_free(stream->file);
    g_free(stream);
}

static GArray *no_wavelets(void) { return g_array_new(false, false, sizeof(uint32_t)); }

static StreamState *add_stream(HostState *host, EdgePort port, bool collected) {
    StreamState *stream = g_new(StreamState, 1);
    *stream = (StreamState){port, .wavelets = collected ? no_wavelets() : NULL};
    g_ptr_array_add(host->streams, stream);
    return stream;
}

static StreamState *find_stream(const HostState *host, EdgePort port, bool collected) {
    for (guint i = 0; i < host->streams->len; i++) {
        StreamState *stream = host->streams->pdata[i];
        if (same_port(stream->port, port) && !!stream->wavelets == collected) return stream;
    }
    return NULL;
}

static void name_stream(StreamState *stream, const char *file) {
    g_free(stream->file);
    stream->file = g_strdup(file);
    stream->named = true;
}

static void gather(const HostState *host, StreamState *stream) {
    machine_collect(host->machine, stream->port, stream->wavelets);
}

static void write_stream(GByteArray *out, const StreamState *stream) {
    EdgePort port = stream->port;
    size_t name = stream->file ? strlen(stream->file) : 0;
    const GArray *wavelets = stream->wavelets;
    uint64_t fields[] = {port.x,
                         port.y,
                         port.port,
                         port.color,
                         wavelets != NULL,
                         stream->count,
                         stream->hash,
                         name,
                         wavelets ? wavelets->len : 0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) bytes_put_leb128(out, fields[i]);
    g_byte_array_append(out, (guint8 *)stream->file, name);
    if (!wavelets) return;
    headroom_require_growth(out->len, wavelets->len * sizeof(uint32_t));
    g_byte_array_append(out, (guint8 *)wavelets->data, wavelets->len * sizeof(uint32_t));
}

static bool read_stream(HostState *host, Cursor *in) {
    EdgePort port;
    port.x = cursor_leb128(in);
    port.y = cursor_leb128(in);
    port.port = cursor_leb128(in);
    port.color = cursor_leb128(in);
    StreamState *stream = add_stream(host, port, cursor_leb128(in));
    stream->count = cursor_leb128(in);
    stream->hash = cursor_leb128(in);
    uint64_t name = cursor_leb128(in), held = cursor_leb128(in);
    if (name) stream->file = g_strndup(cursor_take(in, name), name);
    if (in->overran || held > in->left / sizeof(uint32_t)) return false;
    if (!stream->wavelets) return stream->file && !held;
    large_array_append(stream->wavelets, cursor_take(in, held * sizeof(uint32_t)), held);
    g_autoptr(Diagnostics) ignored = diagnostics_new();
    return stream->count <= held && machine_listen(host->machine, port, ignored);
}

static bool read_record(HostState *host, GBytes *record) {
    Cursor in = cursor_on(record);
    host->flags = cursor_leb128(&in);
    uint64_t size = host->flags & RECORDED ? cursor_leb128(&in) : 0;
    if (size > in.left) return false;
    if (size) host->recorded = g_bytes_new(cursor_take(&in, size), size);
    host->flags &= ~RECORDED;
    while (in.left)
        if (!read_stream(host, &in)) return false;
    return cursor_at_end(&in) && host->flags <= ALL_FLAGS;
}

HostState *host_new(const Image *image, Machine *machine, const Cluster *cluster,
                    Diagnostics *diagnostics) {
    g_autoptr(HostState) host = g_new(HostState, 1);
    *host = (HostState){machine, cluster, .streams = g_ptr_array_new_with_free_func(stream_free),
                        .lent = no_wavelets(), .has_run = image->run_state != NULL};
    GBytes *record = machine_host_record(machine);
    if (!record && image->run_state) host->flags = NO_HISTORY;
    if (record && !read_record(host, record)) {
        diag_error(diagnostics, NO_SPAN, "%s: its record of the host's streams is damaged",
                   image->path);
        return NULL;
    }
    machine_set_host_record(machine, NULL);
    if (host->flags & NO_HISTORY) host->has_unread = machine_run(machine, 0).unread_wavelets;
    return g_steal_pointer(&host);
}

void host_free(HostState *host) {
    if (!host) return;
    g_ptr_array_unref(host->streams);
    g_array_unref(host->lent);
    g_bytes_unref(host->recorded);
    g_free(host);
}

GBytes *host_recording_progress(const HostState *host) { return host->recorded; }

void host_set_recording_progress(HostState *host, GBytes *recorded) {
    g_bytes_unref(host->recorded);
    host->recorded = recorded;
}

bool host_save(HostState *host, const char *path, Diagnostics *diagnostics) {
    g_autoptr(GByteArray) record = g_byte_array_new();
    FREE_IF_OUT_OF_MEMORY(record, g_byte_array_unref);
    size_t size = host->recorded ? g_bytes_get_size(host->recorded) : 0;
    bytes_put_leb128(record, host->flags | (size ? RECORDED : 0));
    if (size) {
        bytes_put_leb128(record, size);
        g_byte_array_append(record, g_bytes_get_data(host->recorded, NULL), size);
    }
    bool fits = true;
    for (guint i = 0; i < host->streams->len; i++) {
        StreamState *stream = host->streams->pdata[i];
        if (stream->wavelets) gather(host, stream);
        size_t held = stream->wavelets ? stream->wavelets->len * sizeof(uint32_t) : 0;
        fits &= record->len + held <= MOST_RECORD_BYTES;
        if (fits) write_stream(record, stream);
    }
    if (!fits)
        diag_error(diagnostics, NO_SPAN,
                   "cannot write %s: a core holds at most %d bytes of collected wavelets", path,
                   MOST_RECORD_BYTES);
    if (!cluster_agrees(host->cluster, fits, diagnostics)) return false;
    machine_set_host_record(host->machine, g_byte_array_free_to_bytes(g_steal_pointer(&record)));
    bool saved = machine_save(host->machine, path, diagnostics);
    machine_set_host_record(host->machine, NULL);
    return saved;
}

static uint64_t hash_of(const uint32_t *wavelets, size_t count) {
    return digest_add_bytes(0, wavelets, count * sizeof *wavelets);
}

// A file may have grown since. One that was moved or copied is known by its contents, unless the
// run had come to rest, when it is more likely the next of a series.
static StreamState *find_fed(const HostState *host, EdgePort port, const char *file,
                             const uint32_t *wavelets, size_t count) {
    for (guint i = 0; i < host->streams->len; i++) {
        StreamState *stream = host->streams->pdata[i];
        if (stream->wavelets || stream->named || !same_port(stream->port, port)) continue;
        bool same_name = g_str_equal(stream->file, file) || same_file(stream->file, file);
        if ((same_name ? count >= stream->count
                       : count == stream->count && host->flags & CUT_SHORT) &&
            hash_of(wavelets, stream->count) == stream->hash)
            return stream;
    }
    return NULL;
}

// So that a later file with those contents is not taken for it.
static void forget_rewritten(HostState *host, EdgePort port, const char *file) {
    for (guint i = host->streams->len; i--;) {
        const StreamState *stream = host->streams->pdata[i];
        if (!stream->wavelets && !stream->named && same_port(stream->port, port) &&
            g_str_equal(stream->file, file))
            g_ptr_array_remove_index(host->streams, i);
    }
}

bool host_feed(HostState *host, EdgePort port, const char *file, const uint32_t *wavelets,
               size_t count, Diagnostics *diagnostics) {
    if (file && host->has_unread) {
        diag_error(diagnostics, NO_SPAN,
                   "cannot feed %s: this core of release 0.1 has wavelets on their way, and does "
                   "not say whether they are that file's",
                   file);
        diag_hint(diagnostics, "the core holds all that it was fed, so run it on without 'feed'");
        return false;
    }
    StreamState *stream = file ? find_fed(host, port, file, wavelets, count) : NULL;
    size_t given = stream ? stream->count : 0;
    if (given && given == count && !(host->flags & CUT_SHORT)) {
        diag_warning(diagnostics, NO_SPAN, "the core has been fed %s already", file);
        diag_hint(diagnostics, "to feed those wavelets again, give them another name");
    }
    if (!machine_feed(host->machine, port, given ? wavelets + given : wavelets, count - given,
                      diagnostics))
        return false;
    if (count) host->flags |= FED;
    if (!file) return true;
    if (!stream) {
        forget_rewritten(host, port, file);
        stream = add_stream(host, port, false);
    }
    name_stream(stream, file);
    stream->count = count;
    stream->hash = hash_of(wavelets, count);
    return true;
}

bool host_would_lose(const HostState *host, EdgePort port, const char *file) {
    struct stat old;
    return host->flags & NO_HISTORY && !find_stream(host, port, true) && stat(file, &old) == 0 &&
           S_ISREG(old.st_mode) && old.st_size > 0;
}

bool host_listen(HostState *host, EdgePort port, const char *file, Diagnostics *diagnostics) {
    if (!machine_listen(host->machine, port, diagnostics)) return false;
    StreamState *stream = find_stream(host, port, true) ?: add_stream(host, port, true);
    if (stream->count && !(file && stream->file && outputs_collide(file, stream->file))) {
        g_array_remove_range(stream->wavelets, 0, stream->count);
        stream->count = 0;
    }
    name_stream(stream, file);
    return true;
}

const GArray *host_collect(HostState *host, EdgePort port) {
    StreamState *stream = find_stream(host, port, true);
    gather(host, stream);
    if (stream->file) {
        stream->count = stream->wavelets->len;
        return stream->wavelets;
    }
    g_array_unref(host->lent);
    host->lent = stream->wavelets;
    stream->wavelets = no_wavelets();
    return host->lent;
}

void host_warn_of_uncollected(HostState *host, Diagnostics *diagnostics) {
    for (guint i = 0; i < host->streams->len; i++) {
        StreamState *stream = host->streams->pdata[i];
        if (!stream->wavelets || stream->named) continue;
        gather(host, stream);
        size_t count = stream->wavelets->len - stream->count;
        if (count)
            diag_warning(diagnostics, NO_SPAN,
                         "%zu wavelets have left by %u,%u,%c,%d, which no 'collect' names; only a "
                         "core keeps them",
                         count, stream->port.x, stream->port.y, PORT_LETTERS[stream->port.port],
                         stream->port.color);
    }
}

void host_note_input(HostState *host) {
    if (host->has_run) host->flags |= NEW_INPUTS;
}

Outcome host_run(HostState *host, uint64_t cycles) {
    uint64_t before = machine_clock(host->machine);
    Outcome outcome = machine_run(host->machine, cycles);
    host->has_run = true;
    host->flags &= ~CUT_SHORT;
    if (outcome.cycles > before) host->flags &= ~NEW_INPUTS;
    if (outcome.cycles > before) host_set_recording_progress(host, NULL);
    if (!outcome.idle) host->flags |= CUT_SHORT;
    if (outcome.idle) host->flags &= ~NO_HISTORY;
    bool finished = outcome.ending == ENDING_FINISHED;
    host->stale = finished && outcome.idle && host->flags & NEW_INPUTS;
    host->unfinished = finished && !outcome.idle && host->flags & FED;
    if (host->unfinished) outcome.ending = ENDING_OUT_OF_CYCLES;
    return outcome;
}

bool host_inputs_were_used(const HostState *host, Diagnostics *diagnostics) {
    if (!host->stale) return true;
    diag_error(diagnostics, NO_SPAN,
               "the program had finished before its new inputs were written, so its results are "
               "those of the old ones");
    diag_hint(diagnostics,
              "to run it from the start, reset it, or load its source or its image again");
    return false;
}

void host_explain(const HostState *host, GString *out) {
    machine_explain(host->machine, out);
    if (host->unfinished)
        g_string_append(out, "The cycle cap was reached before the fabric had finished with the "
                             "wavelets that it was fed.\n");
}
