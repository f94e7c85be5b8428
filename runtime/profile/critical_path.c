#include "runtime/profile/critical_path.h"

#include "lib/base/headroom.h"
#include "lib/machine/timing.h"
#include "runtime/profile/wakeups.h"

// The path is given up after looking at this many routers and episodes for what ended its waits.
enum { MOST_EFFORT = 50000000 };

// Goes back in time. All from its place's cycle on has been counted.
typedef struct PathWalker {
    const Image *image;
    History *history;
    Backtracker backtracker;
    CriticalPath *path;
    uint64_t start;
    ThreadPlace at;
    bool joined;       // it has come to this thread because that ended there
    uint32_t next;     // the instruction that was counted last on this PE
    GHashTable *lines; // of the visit in hand: Locations to 1 + their index
} PathWalker;

static void visit_clear(void *visit) { g_array_unref(((Visit *)visit)->lines); }

// NULL once too many have been kept.
static Visit *visit_in_hand(const CriticalPath *path) {
    return path->visit_count > MOST_VISITS
               ? NULL
               : &g_array_index(path->visits, Visit, path->visits->len - 1);
}

static void begin_visit(PathWalker *walker, ThreadPlace at, Handover handover, int color) {
    CriticalPath *path = walker->path;
    path->in_fabric += walker->at.cycle - at.cycle;
    walker->at = at;
    walker->next = 0;
    if (++path->visit_count > MOST_VISITS) return;
    Visit visit = {at.x,     at.y, at.cycle, at.cycle, g_array_new(false, false, sizeof(LineCost)),
                   handover, color};
    g_array_append_val(path->visits, visit);
    g_hash_table_remove_all(walker->lines);
}

// Counts the cycles back to `from` at an instruction.
static void charge(PathWalker *walker, uint32_t instruction, Spent spent, uint64_t from) {
    ThreadPlace *at = &walker->at;
    from = MAX(from, walker->start);
    if (from >= at->cycle) return;
    CriticalPath *path = walker->path;
    const Object *object = image_kernel(walker->image, at->kernel)->object;
    uint64_t cycles = at->cycle - from;
    Tally **tallies = (Tally **)&path->kernels->pdata[at->kernel];
    if (!*tallies) *tallies = g_new0(Tally, object->code_count);
    (*tallies)[instruction].cycles[spent] += cycles;
    path->pes[(size_t)at->y * walker->image->layout.width + at->x] += cycles;
    at->cycle = from;
    walker->next = instruction;

    Visit *visit = visit_in_hand(path);
    if (!visit) return;
    gpointer location = (gpointer)object->locations[instruction];
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(walker->lines, location));
    if (!known) {
        g_array_append_vals(visit->lines, &(LineCost){instruction, 0}, 1);
        g_hash_table_insert(walker->lines, location, GUINT_TO_POINTER(known = visit->lines->len));
    }
    g_array_index(visit->lines, LineCost, known - 1).cycles += cycles;
    visit->from = from;
}

// Counts a task's own instructions back to `from`. A gap between them is time that a transfer took
// from the processor. Returns false where the journal runs out.
static bool charge_bursts(PathWalker *walker, uint64_t from) {
    Burst burst;
    while (walker->at.cycle > from && history_burst(walker->history, &walker->at, &burst) &&
           burst.until > from) {
        charge(walker, burst.costs[burst.count - 1].instruction, SPENT_CONTENDED, burst.until);
        uint64_t cycle = burst.until;
        for (const Cost *cost = burst.costs + burst.count; cost-- != burst.costs;) {
            cycle -= cost->cycles;
            charge(walker, cost->instruction, SPENT_COMPUTING, MAX(cycle, from));
        }
        history_rewind(walker->history, walker->at.cycle + 1);
    }
    return !history_ran_out(walker->history);
}

// A microthread's transfer starts when the task that has the processor issues it.
static bool go_to_issuer(PathWalker *walker) {
    ThreadPlace task = walker->at;
    int issuer = -1;
    uint64_t latest = 0;
    Burst burst;
    task.cycle++;
    for (task.thread = MAIN_TASK; task.thread < THREAD_COUNT; task.thread++)
        if (history_burst(walker->history, &task, &burst) && burst.from >= latest)
            issuer = task.thread, latest = burst.from;
    history_ran_out(walker->history);
    walker->at.thread = issuer;
    return issuer >= 0;
}

// Goes on with what ended a transfer's wait. False where the journal runs out.
static bool explain_wait(PathWalker *walker, const Episode *wait) {
    Wakeup wakeup;
    ThreadPlace *at = &walker->at;
    bool found = at->cycle == wait->until && find_wakeup(&walker->backtracker, at, wait, &wakeup) &&
                 wakeup.place.cycle >= walker->start;
    if (history_ran_out(walker->history) && !found) return false;
    if (!found) {
        charge(walker, wait->instruction, wait->doing, wait->from);
    } else if (wakeup.conduit >= CONDUIT_FIFO) {
        charge(walker, wait->instruction, wait->doing, wakeup.place.cycle + 1);
        at->thread = wakeup.place.thread;
    } else {
        wakeup.place.cycle++;
        begin_visit(walker, wakeup.place, wakeup.took ? HANDOVER_ROOM : HANDOVER_WAVELET,
                    wakeup.conduit);
    }
    return true;
}

// Counts a thread's time back to its last episode, and then that. False where the journal runs out.
static bool step_back(PathWalker *walker) {
    ThreadPlace *at = &walker->at;
    Episode episode = {walker->start, walker->start, walker->next, .doing = SPENT_CONTENDED};
    history_rewind(walker->history, at->cycle + 1);
    bool found = history_episode(walker->history, at, &episode), joined = walker->joined;
    bool forgotten = history_ran_out(walker->history);
    walker->joined = false;
    if (at->thread < MAIN_TASK && !joined && (!found || episode.until < at->cycle))
        return go_to_issuer(walker);
    if (at->thread >= MAIN_TASK && !charge_bursts(walker, episode.until)) return false;
    if (forgotten) return false;

    // What is left is a join's own cycle, or a receive's last few, or else a wait for the
    // processor.
    bool transfers = episode.doing <= SPENT_COPYING;
    uint64_t own = !found ? 0 : transfers ? COMPLETION_CYCLES : episode.doing == DOING_JOINING;
    charge(walker, found ? episode.instruction : walker->next, SPENT_CONTENDED,
           episode.until + own);
    charge(walker, episode.instruction, transfers ? episode.doing : SPENT_COMPUTING, episode.until);
    if (!found || at->cycle <= walker->start) return true;

    if (transfers) {
        charge(walker, episode.instruction, episode.doing, episode.from);
    } else if (episode.doing < SPENT_KINDS) {
        return explain_wait(walker, &episode);
    } else if (at->cycle < episode.until) {
        charge(walker, episode.instruction, SPENT_CONTENDED, episode.from);
    } else {
        at->thread = episode.awaited;
        walker->joined = true;
    }
    return true;
}

static void walk_back(PathWalker *walker) {
    // Threads hand over to each other within a cycle only so many times.
    enum { MOST_STEPS_IN_A_CYCLE = 4 * THREAD_COUNT };
    for (int steps = 0; walker->at.cycle > walker->start && steps < MOST_STEPS_IN_A_CYCLE &&
                        walker->backtracker.effort < MOST_EFFORT;) {
        uint64_t before = walker->at.cycle;
        if (!step_back(walker)) return;
        steps = walker->at.cycle == before ? steps + 1 : 0;
    }
}

static void reverse(GArray *array) {
    size_t size = g_array_get_element_size(array);
    g_autofree char *copy = g_memdup2(array->data, array->len * size);
    for (size_t i = 0; i < array->len; i++)
        memcpy(array->data + i * size, copy + (array->len - 1 - i) * size, size);
}

CriticalPath *critical_path_new(const Image *image, Machine *machine, uint64_t began) {
    g_autoptr(History) history = history_new(machine);
    if (!history) return NULL;
    uint64_t *cycles = LARGE_NEW(uint64_t, (size_t)image->layout.width * image->layout.height);
    CriticalPath *path = g_new(CriticalPath, 1);
    *path = (CriticalPath){.until = machine_clock(machine),
                           .kernels = g_ptr_array_new_with_free_func(g_free),
                           .pes = cycles,
                           .visits = g_array_new(false, false, sizeof(Visit))};
    g_ptr_array_set_size(path->kernels, (int)image->kernels->len);
    g_array_set_clear_func(path->visits, visit_clear);
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    PathWalker walker = {image,
                         history,
                         {&image->layout, history, 0},
                         path,
                         MAX(began, history_start(history)),
                         .joined = true,
                         .lines = lines};
    ThreadPlace last;
    bool faulted = machine_first_fault(machine, &last) && last.cycle >= walker.start;
    if (faulted) path->until = last.cycle;
    walker.at.cycle = path->until;
    if (faulted || history_last_thread(history, &last)) {
        begin_visit(&walker, last, HANDOVER_NONE, NO_CONDUIT);
        walker.next = last.instruction;
        walk_back(&walker);
    }
    path->from = walker.at.cycle;
    path->whole = path->from <= began;
    reverse(path->visits);
    for (guint i = 0; i < path->visits->len; i++)
        reverse(g_array_index(path->visits, Visit, i).lines);
    return path;
}

void critical_path_free(CriticalPath *path) {
    if (!path) return;
    g_ptr_array_unref(path->kernels);
    g_array_unref(path->visits);
    g_free(path->pes);
    g_free(path);
}
