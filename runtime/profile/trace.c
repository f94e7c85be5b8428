// A PE is a process of the trace, and a cycle is a microsecond. An event is a thread's unbroken
// time on one source line, computing or waiting.
#include "runtime/profile/trace.h"

#include "lib/base/files.h"

#include <inttypes.h>
#include <jansson.h>

typedef enum Work { COMPUTING, SENDING, RECEIVING } Work;

typedef struct Event {
    uint32_t track; // the PE's index, times THREAD_COUNT, plus the thread
    Work work;
    const Location *location;
    uint64_t start, end;
} Event;

struct Trace {
    const Image *image;
    TraceWindow window;
    size_t most_events;
    bool cut;
    GArray *events;
    GHashTable *latest; // tracks to the Event that may still grow
};

Trace *trace_new(const Image *image, TraceWindow window, size_t most_events) {
    Trace trace = {image, window, most_events, .events = g_array_new(false, false, sizeof(Event)),
                   .latest = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&trace, sizeof trace);
}

void trace_free(Trace *trace) {
    if (!trace) return;
    g_array_unref(trace->events);
    g_hash_table_unref(trace->latest);
    g_free(trace);
}

static int earlier_first(const void *first, const void *second) {
    const Event *a = first, *b = second;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->track > b->track) - (a->track < b->track);
}

// PEs are not run in time order, so the earliest events are known only by sorting.
static void keep_earliest(Trace *trace) {
    GArray *events = trace->events;
    g_array_sort(events, earlier_first);
    if (events->len > trace->most_events) {
        trace->window.until =
            MIN(trace->window.until, g_array_index(events, Event, trace->most_events).start);
        trace->cut = true;
    }
    while (events->len &&
           g_array_index(events, Event, events->len - 1).start >= trace->window.until)
        g_array_set_size(events, events->len - 1);
}

static void add_event(Trace *trace, Event event) {
    event.start = MAX(event.start, trace->window.from);
    if (event.start >= MIN(event.end, trace->window.until)) return;
    Event *latest = g_hash_table_lookup(trace->latest, GUINT_TO_POINTER(event.track));
    if (!latest) {
        g_hash_table_insert(trace->latest, GUINT_TO_POINTER(event.track),
                            g_memdup2(&event, sizeof event));
    } else if (latest->location == event.location && latest->work == event.work &&
               latest->end >= event.start) {
        latest->end = event.end;
    } else {
        latest->end = MIN(latest->end, event.start);
        if (latest->start < latest->end) g_array_append_val(trace->events, *latest);
        *latest = event;
        if (trace->events->len > 2 * trace->most_events) keep_earliest(trace);
    }
}

uint32_t trace_track(const Trace *trace, const ThreadPlace *place) {
    return (place->y * trace->image->layout.width + place->x) * THREAD_COUNT + place->thread;
}

// A transfer's waits are spread among its elements; they are shown together, before the work.
void trace_add(Trace *trace, const TraceSpan *span) {
    const ThreadPlace *place = &span->place;
    uint32_t track = trace_track(trace, place);
    const Location *location =
        image_kernel(trace->image, place->kernel)->object->locations[place->instruction];
    uint64_t ready = place->cycle + span->waiting;
    Work wait = span->sending ? SENDING : RECEIVING;
    add_event(trace, (Event){track, wait, location, place->cycle, ready});
    add_event(trace, (Event){track, COMPUTING, location, ready, ready + span->working});
}

static void write_json(FILE *stream, json_t *value, bool first) {
    fputs(first ? "\n" : ",\n", stream);
    json_dumpf(value, stream, JSON_COMPACT);
    json_decref(value);
}

// Numbered from 1, as viewers keep 0 for the kernel of a host.
static json_int_t process_of(uint32_t track) { return track / THREAD_COUNT + 1; }
static json_int_t thread_of(uint32_t track) { return (json_int_t)track + 1; }

static void write_name(FILE *stream, uint32_t track, const char *kind, json_t *name, bool first) {
    write_json(stream,
               json_pack("{ss ss sI sI s{so}}", "ph", "M", "name", kind, "pid", process_of(track),
                         "tid", thread_of(track), "args", "name", name),
               first);
}

static void write_track_names(const Trace *trace, FILE *stream, uint32_t track, bool first) {
    const Layout *layout = &trace->image->layout;
    uint32_t pe = track / THREAD_COUNT, x = pe % layout->width, y = pe / layout->width;
    int thread = (int)(track % THREAD_COUNT);
    const ImageKernel *kernel = image_kernel(trace->image, layout_at(layout, x, y)->kernel);
    g_autofree char *name = g_utf8_make_valid(kernel->name, -1);
    write_name(stream, track, "process_name", json_sprintf("PE (%u, %u) %s", x, y, name), first);
    write_name(stream, track, "thread_name",
               thread < MAIN_TASK ? json_sprintf("microthread %d", thread)
                                  : json_string(kernel->object->tasks[thread].name),
               false);
}

static void write_event(const Trace *trace, FILE *stream, const Event *event) {
    static const char *const categories[] = {"computing", "sending", "receiving"};
    static const char *const prefixes[] = {"", "wait to send, ", "wait to receive, "};
    g_autoptr(GString) name = g_string_new(prefixes[event->work]);
    location_append(name, event->location);
    write_json(stream,
               json_pack("{ss ss ss sI sI sI sI}", "ph", "X", "name", name->str, "cat",
                         categories[event->work], "pid", process_of(event->track), "tid",
                         thread_of(event->track), "ts", (json_int_t)event->start, "dur",
                         (json_int_t)(MIN(event->end, trace->window.until) - event->start)),
               false);
}

static gboolean take_latest(G_GNUC_UNUSED void *track, void *event, void *events) {
    g_array_append_vals(events, event, 1);
    return true;
}

bool trace_write(Trace *trace, const char *path, Diagnostics *diagnostics) {
    g_hash_table_foreach_remove(trace->latest, take_latest, trace->events);
    keep_earliest(trace);
    Output output;
    if (!output_open(&output, path, diagnostics)) return false;
    fputs("{\"traceEvents\":[", output.stream);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < trace->events->len; i++) {
        const Event *event = &g_array_index(trace->events, Event, i);
        if (g_hash_table_add(named, GUINT_TO_POINTER(event->track)))
            write_track_names(trace, output.stream, event->track, i == 0);
        write_event(trace, output.stream, event);
    }
    fputs("\n]}\n", output.stream);
    if (trace->cut) {
        diag_warning(diagnostics, NO_SPAN,
                     "the trace ends at cycle %" PRIu64 ", to keep within %zu events",
                     trace->window.until, trace->most_events);
        diag_hint(diagnostics,
                  "choose fewer PEs with trace-area, or later cycles with trace-cycles");
    }
    return output_commit(&output, diagnostics);
}
