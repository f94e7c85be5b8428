// Happens-before by vector clocks, as in FastTrack (Flanagan and Freund, 2009).
//
// A thread's clock holds, for each thread, the last of that one's times which is known to be past.
// Its own time moves on whenever it hands its clock to another. Two accesses race if the clock of
// the second does not cover the time of the first. Accesses are remembered until a later one stands
// for them, each with a bit for each word of its page, so a vector costs a step for 64 words. A
// resource is a word that each use writes.
//
// The main thread has the PE to itself until it first waits, so every clock covers its time 1.
#include "runtime/machine/state/races.h"

#include "lib/base/headroom.h"

enum {
    FIRST_RESOURCE = MAPPED_END,
    PAGE_WORDS = 64,
    PAGES = (FIRST_RESOURCE + RESOURCE_COUNT + PAGE_WORDS - 1) / PAGE_WORDS,
    MOST_DEFERRED = 16,    // a vector instruction has fewer accesses
    MOST_VISITS = 1 << 16, // and fewer elements
    LONGEST_STRIDE = DESCRIPTOR_WORDS << 15,
};

typedef uint64_t Epoch; // 0 is never

typedef struct Footprint {
    uint64_t words; // of its page, as a set
    Epoch time;
    uint16_t thread, instruction;
    bool writes;
} Footprint;

typedef struct Page {
    uint32_t count, room;
    Footprint accesses[];
} Page;

// The accesses of one event: elements `start` to `start + count` of a nest of loops, innermost
// first.
typedef struct Pattern {
    Epoch time;
    uint32_t start, count;
    int32_t strides[MAX_WATCH_LOOPS];
    uint16_t extents[MAX_WATCH_LOOPS]; // the outermost never ends
    uint16_t base, thread, instruction;
    uint8_t rank, words;
    bool writes;
} Pattern;

// The clocks with which the latest elements went through one end of a FIFO.
typedef struct Log {
    uint64_t count;
    GArray *clocks; // a ring
} Log;

typedef struct Watched {
    bool is_branch;
    uint16_t signals; // that it waits for, as a set
    uint8_t log;      // 1 + the log whose entry `element` it waits for; or 0
    uint64_t element;
    Pattern loops;    // for its next access
    GArray *deferred; // the patterns that follow its wait
} Watched;

struct Races {
    const Object *object;
    int thread_count;
    Watched *threads;
    Epoch *clocks;            // of the threads, then of the signals
    Log logs[2 * FIFO_COUNT]; // of each FIFO's pushes, then its pops
    GPtrArray *pages;         // NULL for one that was never touched
    char *finding;
};

int races_thread_count(const Object *object) {
    uint32_t count = 0;
    for (const Instruction *at = object->code; at < object->code + object->code_count; at++)
        if (at->opcode == OP_WATCH || at->opcode == OP_WATCHD)
            count = MAX(count, watch_thread(at->operands[1].value) + 1);
    return (int)count;
}

// Clocks

static Epoch *clock_of(const Races *races, int thread) {
    return races->clocks + (size_t)thread * races->thread_count;
}

static Epoch *signal_clock(const Races *races, int signal) {
    return clock_of(races, races->thread_count + signal);
}

static void learn(const Races *races, Epoch *clock, const Epoch *from) {
    for (int i = 0; i < races->thread_count; i++) clock[i] = MAX(clock[i], from[i]);
}

static void hand_on(const Races *races, int thread, Epoch *to) {
    learn(races, to, clock_of(races, thread));
    clock_of(races, thread)[thread]++;
}

Races *races_new(const Object *object, int thread_count) {
    headroom_require(sizeof(Races) + sizeof(Epoch) * (thread_count + SIGNAL_COUNT) * thread_count);
    Races *races = g_new0(Races, 1);
    races->object = object;
    races->thread_count = thread_count;
    races->pages = g_ptr_array_new_with_free_func(g_free);
    races->threads = g_new0(Watched, thread_count);
    races->clocks = g_new0(Epoch, (size_t)(thread_count + SIGNAL_COUNT) * thread_count);
    for (int i = 0; i < thread_count; i++) {
        clock_of(races, i)[0] = clock_of(races, i)[i] = 1;
        races->threads[i].deferred = g_array_new(false, true, sizeof(Pattern));
    }
    return races;
}

void races_free(Races *races) {
    g_ptr_array_unref(races->pages);
    for (int i = 0; i < races->thread_count; i++) g_array_unref(races->threads[i].deferred);
    for (size_t i = 0; i < G_N_ELEMENTS(races->logs); i++)
        if (races->logs[i].clocks) g_array_unref(races->logs[i].clocks);
    g_free(races->clocks);
    g_free(races->threads);
    g_free(races);
}

// Reports

static void append_word(GString *out, const Object *object, uint32_t address) {
    for (const Symbol *at = object->symbols; at < object->symbols + object->symbol_count; at++) {
        if (address - at->address >= at->words) continue;
        if (at->rank) g_string_append_printf(out, "word %u of ", address - at->address);
        g_string_append(out, at->name);
        return;
    }
    g_string_append_printf(out, "the word at address 0x%04x", address);
}

static void append_resource(GString *out, const Object *object, int resource) {
    const char *name = NULL;
    if (resource < RESOURCE_CURSORS)
        name = object_queue_name(object, resource % FABRIC_QUEUES, resource < RESOURCE_OUTPUTS);
    for (uint32_t i = 0; resource >= RESOURCE_CURSORS && i < object->descriptor_count; i++)
        if (object->descriptors[i].preloaded == resource - RESOURCE_CURSORS)
            name = object->descriptors[i].name;
    g_string_append_printf(out, "%s %s", resource < RESOURCE_CURSORS ? "socket" : "the position of",
                           name ? name : "?");
}

static const char *verb(uint32_t place, bool writes) {
    if (place < FIRST_RESOURCE) return writes ? "written" : "read";
    if (place >= FIRST_RESOURCE + RESOURCE_CURSORS) return "moved";
    return place < FIRST_RESOURCE + RESOURCE_OUTPUTS ? "received from" : "sent on";
}

static void report(Races *races, uint32_t place, const Pattern *pattern, const Footprint *rival) {
    const Object *object = races->object;
    bool branches =
        races->threads[pattern->thread].is_branch && races->threads[rival->thread].is_branch;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "race between %s: ", branches ? "parallel branches" : "threads");
    if (place < FIRST_RESOURCE)
        append_word(text, object, place);
    else
        append_resource(text, object, (int)place - FIRST_RESOURCE);
    g_string_append_printf(text, " is %s at ", verb(place, pattern->writes));
    location_append(text, object->locations[pattern->instruction]);
    g_string_append_printf(text, ", and %s at ", verb(place, rival->writes));
    location_append(text, object->locations[rival->instruction]);
    races->finding = g_string_free(text, false);
}

// Accesses

// With room for one more access.
static Page *page_at(Races *races, uint32_t number) {
    if (G_UNLIKELY(number >= races->pages->len))
        g_ptr_array_set_size(races->pages, (int)number + 1);
    Page *page = races->pages->pdata[number];
    if (G_LIKELY(page && page->count < page->room)) return page;
    uint32_t count = page ? page->count : 0, room = 2 * count + 2;
    headroom_require(sizeof(Page) + room * sizeof(Footprint));
    page = races->pages->pdata[number] = g_realloc(page, sizeof(Page) + room * sizeof(Footprint));
    *page = (Page){count, room};
    return page;
}

// The mapped registers are no variables, and a walk that leaves memory faults by itself.
static bool is_watched(int64_t page, const Pattern *pattern) {
    int64_t address = page * PAGE_WORDS;
    return !pattern->words || (address >= 0 && address < MEMORY_WORDS) ||
           (address >= MAPPED_CACHE && address < MAPPED_END);
}

static void touch(Races *races, const Pattern *pattern, int64_t number, uint64_t words) {
    if (!words || !is_watched(number, pattern) || races->finding) return;
    Page *page = page_at(races, number);
    const Epoch *clock = clock_of(races, pattern->thread);
    Footprint fresh = {words, pattern->time, pattern->thread, pattern->instruction,
                       pattern->writes};
    for (Footprint *old = page->accesses + page->count; old-- > page->accesses;) {
        if (old->time == fresh.time && old->instruction == fresh.instruction &&
            old->thread == fresh.thread && old->writes == fresh.writes) {
            fresh.words |= old->words;
            old->words = 0;
        } else if (!(old->words & words)) {
            continue;
        } else if (old->time <= clock[old->thread]) {
            if (fresh.writes || !old->writes) old->words &= ~words;
        } else if (fresh.writes || old->writes) {
            // A pattern that was deferred may have come first, although it is told second.
            if (fresh.time <= clock_of(races, old->thread)[fresh.thread]) continue;
            report(races, number * PAGE_WORDS + __builtin_ctzll(old->words & words), pattern, old);
            return;
        }
        if (!old->words) *old = page->accesses[--page->count];
    }
    page->accesses[page->count++] = fresh;
}

// The words of a pattern that lie in one page, while they are gathered.
typedef struct Gathering {
    int64_t page;
    uint64_t words;
} Gathering;

static inline void gather(Races *races, const Pattern *pattern, Gathering *gathering, int64_t first,
                          int64_t end) {
    for (first = MAX(first, 0); first < end;) {
        int64_t page = first / PAGE_WORDS, count = MIN(end, (page + 1) * PAGE_WORDS) - first;
        if (page != gathering->page) {
            touch(races, pattern, gathering->page, gathering->words);
            *gathering = (Gathering){page, 0};
        }
        gathering->words |= ~UINT64_C(0) >> (PAGE_WORDS - count) << first % PAGE_WORDS;
        first += count;
    }
}

static void run_pattern(Races *races, const Pattern *pattern) {
    Gathering gathering = {0};
    int words = MAX(pattern->words, 1), stride = pattern->strides[0];
    for (uint32_t done = 0, row; done < pattern->count; done += row) {
        uint32_t rest = pattern->start + done;
        int64_t first = pattern->base;
        row = pattern->count - done;
        for (int loop = 0; loop + 1 < pattern->rank; loop++) {
            uint32_t extent = MAX(pattern->extents[loop], 1);
            if (!loop) row = MIN(row, extent - rest % extent);
            first += (int64_t)(rest % extent) * pattern->strides[loop];
            rest /= extent;
        }
        if (pattern->rank) first += (int64_t)rest * pattern->strides[pattern->rank - 1];
        int64_t last = first + (int64_t)(row - 1) * stride;
        if (ABS(stride) <= words)
            gather(races, pattern, &gathering, MIN(first, last), MAX(first, last) + words);
        else
            for (int64_t at = first; at != last + stride; at += stride)
                gather(races, pattern, &gathering, at, at + words);
    }
    touch(races, pattern, gathering.page, gathering.words);
}

// A pattern of no words is the use of a resource.
static void begin_pattern(Races *races, uint32_t event, uint32_t instruction, Pattern pattern) {
    pattern.thread = watch_thread(event);
    pattern.instruction = instruction;
    pattern.time = clock_of(races, pattern.thread)[pattern.thread];
    pattern.writes = !pattern.words || watch_kind(event) == WATCH_WRITE;
    GArray *deferred = races->threads[pattern.thread].deferred;
    if (event & WATCH_SAME_INSTRUCTION && deferred->len < MOST_DEFERRED)
        g_array_append_val(deferred, pattern);
    else
        run_pattern(races, &pattern);
}

static void use_resource(Races *races, uint32_t event, uint32_t instruction, uint32_t resource) {
    if (resource < RESOURCE_COUNT)
        begin_pattern(races, event, instruction,
                      (Pattern){.count = 1, .base = FIRST_RESOURCE + resource});
}

static void add_loop(Pattern *loops, uint16_t extent, int16_t stride) {
    if (loops->rank == MAX_WATCH_LOOPS) return;
    loops->extents[loops->rank] = extent;
    loops->strides[loops->rank++] = stride;
}

// Takes the loops that the thread has told of, for elements of so many words.
static Pattern take_loops(Watched *thread, uint16_t words) {
    Pattern pattern = thread->loops;
    thread->loops = (Pattern){0};
    pattern.words = CLAMP(words, 1, DESCRIPTOR_WORDS);
    pattern.count = 1;
    for (int loop = 0; loop < pattern.rank; loop++)
        pattern.count = MIN((uint64_t)pattern.count * pattern.extents[loop], MOST_VISITS);
    return pattern;
}

// Waits

// An end may be one element further ahead of the other than the FIFO holds, as it tells of an
// element before it waits for it.
static Epoch *log_entry(Races *races, int number, uint64_t element) {
    Log *log = &races->logs[number];
    size_t at = element % (races->object->fifos[number / 2].length + 2U) * races->thread_count;
    if (!log->clocks) log->clocks = g_array_new(false, true, sizeof(Epoch));
    if (at >= log->clocks->len) g_array_set_size(log->clocks, at + races->thread_count);
    return &g_array_index(log->clocks, Epoch, at);
}

// A pop follows the push of its element, and a push follows the pop that made room for it.
static void pass_element(Races *races, int thread, int fifo, bool pops) {
    int number = 2 * fifo + pops;
    uint64_t element = races->logs[number].count++;
    uint32_t lead = pops ? 0 : races->object->fifos[fifo].length;
    hand_on(races, thread, log_entry(races, number, element));
    if (element < lead) return;
    races->threads[thread].log = 1 + (number ^ 1);
    races->threads[thread].element = element - lead;
}

static void end_wait(Races *races, int number) {
    Watched *thread = &races->threads[number];
    Epoch *clock = clock_of(races, number);
    for (; thread->signals; thread->signals &= thread->signals - 1)
        learn(races, clock, signal_clock(races, __builtin_ctz(thread->signals)));
    if (thread->log) learn(races, clock, log_entry(races, thread->log - 1, thread->element));
    thread->log = 0;
    if (!thread->deferred->len) return;
    for (guint i = 0; i < thread->deferred->len; i++)
        run_pattern(races, &g_array_index(thread->deferred, Pattern, i));
    g_array_set_size(thread->deferred, 0);
}

// Events. One whose operands name nothing is ignored.

static uint32_t begin_event(Races *races, uint32_t instruction) {
    uint32_t event = races->object->code[instruction].operands[1].value;
    if (!(event & WATCH_SAME_INSTRUCTION)) end_wait(races, (int)watch_thread(event));
    return event;
}

static void order_threads(Races *races, WatchKind kind, int thread, int parent) {
    end_wait(races, parent);
    if (kind == WATCH_JOIN) {
        hand_on(races, thread, clock_of(races, parent));
        return;
    }
    races->threads[thread].is_branch = kind == WATCH_FORK;
    hand_on(races, parent, clock_of(races, thread));
}

char *races_watch(Races *races, uint32_t instruction, uint16_t b, uint16_t c) {
    uint32_t event = begin_event(races, instruction);
    int number = (int)watch_thread(event);
    Watched *thread = &races->threads[number];
    WatchKind kind = watch_kind(event);
    switch (kind) {
    case WATCH_READ:
    case WATCH_WRITE: {
        Pattern pattern = take_loops(thread, c);
        pattern.base = b;
        begin_pattern(races, event, instruction, pattern);
        break;
    }
    case WATCH_USE: use_resource(races, event, instruction, b); break;
    case WATCH_LOOP: add_loop(&thread->loops, b, (int16_t)c); break;
    case WATCH_RELEASE:
        if (b < SIGNAL_COUNT) hand_on(races, number, signal_clock(races, b));
        break;
    case WATCH_ACQUIRE:
        if (b < SIGNAL_COUNT) thread->signals |= 1 << b;
        if (!number) races->clocks[0] = MAX(races->clocks[0], 2); // its first turn is over
        break;
    case WATCH_PUSH:
    case WATCH_POP:
        if (b < FIFO_COUNT) pass_element(races, number, b, kind == WATCH_POP);
        break;
    case WATCH_FORK:
    case WATCH_DETACH:
    case WATCH_JOIN:
        if (b < races->thread_count) order_threads(races, kind, number, b);
        break;
    default: break;
    }
    return g_steal_pointer(&races->finding);
}

char *races_watch_cursor(Races *races, uint32_t instruction, const WatchedCursor *cursor,
                         uint16_t words) {
    uint32_t event = begin_event(races, instruction);
    Pattern pattern = take_loops(&races->threads[watch_thread(event)], words);
    use_resource(races, event, instruction, RESOURCE_CURSORS + cursor->number);
    bool walks = watch_kind(event) != WATCH_USE;
    if (walks && cursor->queue >= 0 && cursor->queue < FABRIC_QUEUES)
        use_resource(races, event, instruction, RESOURCE_INPUTS + cursor->queue);
    if (walks && cursor->queue < 0) {
        pattern = (Pattern){.start = cursor->position,
                            .count = pattern.count,
                            .base = cursor->base,
                            .rank = cursor->rank,
                            .words = pattern.words};
        for (int loop = 0; loop < cursor->rank; loop++) {
            pattern.strides[loop] = cursor->strides[loop] * pattern.words;
            if (loop + 1 < cursor->rank) pattern.extents[loop] = cursor->extents[loop];
        }
        begin_pattern(races, event, instruction, pattern);
    }
    return g_steal_pointer(&races->finding);
}

// Cores

typedef struct Coding {
    Races *races;
    RacesCoder *coder;
    void *context;
} Coding;

#define CODE(field, most) ((field) = coding->coder(coding->context, field, most))

static void code_epochs(const Coding *coding, Epoch *epochs, size_t count) {
    for (size_t i = 0; i < count; i++) CODE(epochs[i], UINT64_MAX);
}

static void code_loops(const Coding *coding, Pattern *pattern, int most) {
    CODE(pattern->rank, most);
    for (int loop = 0; loop < pattern->rank; loop++) {
        uint32_t biased = pattern->strides[loop] + LONGEST_STRIDE;
        pattern->strides[loop] =
            (int32_t)CODE(biased, 2 * (uint64_t)LONGEST_STRIDE) - LONGEST_STRIDE;
        CODE(pattern->extents[loop], UINT16_MAX);
    }
}

static void code_pattern(const Coding *coding, Pattern *pattern) {
    CODE(pattern->time, UINT64_MAX);
    CODE(pattern->start, UINT32_MAX);
    CODE(pattern->words, DESCRIPTOR_WORDS);
    CODE(pattern->count, pattern->words ? MOST_VISITS : 1);
    CODE(pattern->writes, 1);
    CODE(pattern->base, pattern->words ? UINT16_MAX : FIRST_RESOURCE + RESOURCE_COUNT - 1);
    CODE(pattern->thread, coding->races->thread_count - 1);
    CODE(pattern->instruction, coding->races->object->code_count - 1);
    code_loops(coding, pattern, pattern->words ? MAX_WATCH_LOOPS : 0);
}

static void code_thread(const Coding *coding, Watched *thread) {
    CODE(thread->is_branch, 1);
    CODE(thread->signals, (1 << SIGNAL_COUNT) - 1);
    if (CODE(thread->log, G_N_ELEMENTS(coding->races->logs))) CODE(thread->element, UINT64_MAX);
    code_loops(coding, &thread->loops, MAX_WATCH_LOOPS);
    guint count = thread->deferred->len;
    g_array_set_size(thread->deferred, CODE(count, MOST_DEFERRED));
    for (guint i = 0; i < count; i++)
        code_pattern(coding, &g_array_index(thread->deferred, Pattern, i));
}

static void code_log(const Coding *coding, int number) {
    Races *races = coding->races;
    uint64_t count = CODE(races->logs[number].count, UINT64_MAX);
    for (uint64_t i = 0; i < MIN(count, races->object->fifos[number / 2].length + 2U); i++)
        code_epochs(coding, log_entry(races, number, i), races->thread_count);
}

static void code_page(const Coding *coding, uint32_t number) {
    Races *races = coding->races;
    const Page *stored = races->pages->pdata[number];
    uint32_t count = stored ? stored->count : 0;
    CODE(count, UINT32_MAX);
    for (uint32_t i = 0; i < count; i++) {
        Page *page = page_at(races, number);
        Footprint access = i < page->count ? page->accesses[i] : (Footprint){0};
        if (!CODE(access.words, UINT64_MAX)) return;
        CODE(access.time, UINT64_MAX);
        CODE(access.thread, races->thread_count - 1);
        CODE(access.instruction, races->object->code_count - 1);
        CODE(access.writes, 1);
        page->accesses[i] = access;
        page->count = MAX(page->count, i + 1);
    }
}

void races_code(Races *races, RacesCoder *coder, void *context) {
    const Coding *coding = &(Coding){races, coder, context};
    int threads = races->thread_count;
    code_epochs(coding, races->clocks, (size_t)(threads + SIGNAL_COUNT) * threads);
    for (int i = 0; i < threads; i++) code_thread(coding, &races->threads[i]);
    for (int i = 0; i < 2 * FIFO_COUNT; i++) code_log(coding, i);
    guint pages = races->pages->len;
    g_ptr_array_set_size(races->pages, (int)CODE(pages, PAGES));
    for (uint32_t page = 0; page < pages; page++) code_page(coding, page);
}
