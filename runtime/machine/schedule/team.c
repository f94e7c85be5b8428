#include "runtime/machine/schedule/team.h"

#include "lib/base/workers.h"
#include "runtime/machine/state/pool.h"

#include <fenv.h>
#include <sched.h>
#include <stdatomic.h>

enum { SPINS = 20000, YIELDS = 20000, NAP_MICROSECONDS = 100 };

// All comes in two sets, so a shard can fill one while slower shards still read the other.
typedef struct Teammate {
    _Alignas(CACHE_LINE) struct Posting {
        _Alignas(CACHE_LINE) atomic_uint trade;
        uint32_t values[MOST_TRADED_VALUES];
        GByteArray boxes[MOST_HOST_THREADS]; // copies of their headers, which spare a miss
    } postings[2];
    _Alignas(CACHE_LINE) unsigned trades;
    GByteArray **boxes[2];
} Teammate;

struct Team {
    int shards, members;
    const Cluster *cluster; // with one, boxes[0] are sent and boxes[1] received
    Teammate *member;
    atomic_bool out_of_memory; // a thread is, and will come to no more trades
};

Team *team_new(int shards, const Cluster *cluster) {
    int members = cluster ? 1 : shards;
    Team team = {shards, members, cluster, cache_lines_new(members * sizeof(Teammate)), false};
    return g_memdup2(&team, sizeof team);
}

void team_free(Team *team) {
    for (int i = 0; i < 2 * team->members; i++) {
        GByteArray **boxes = team->member[i / 2].boxes[i % 2];
        for (int to = 0; boxes && to < team->shards; to++) g_byte_array_unref(boxes[to]);
        g_free(boxes);
    }
    free(team->member);
    g_free(team);
}

// Spins briefly, then gives way: under `make -j` the thread that it waits for may have no core.
static inline void give_way(const Team *team, uint64_t tries) {
    if (tries <= SPINS) return;
    if (team->out_of_memory) out_of_memory();
    if (tries > SPINS + YIELDS)
        g_usleep(NAP_MICROSECONDS);
    else
        sched_yield();
}

enum { GATE_SHUT, GATE_OPEN, GATE_DISMISSED };

typedef struct Assignment {
    void (*work)(Shard *shard);
    Shard *shard;
    atomic_uint *gate;
    HostThread thread;
} Assignment;

static gpointer carry_out(gpointer data) {
    const Assignment *assignment = data;
    Team *team = assignment->shard->machine->team;
    fenv_t callers;
    fegetenv(&callers);
    ON_OUT_OF_MEMORY {
        team->out_of_memory = true;
        fesetenv(&callers);
        return NULL;
    }
    for (uint64_t tries = 0; *assignment->gate == GATE_SHUT; tries++) give_way(team, tries);
    if (*assignment->gate == GATE_DISMISSED) return NULL;
    fesetenv(FE_DFL_ENV);
    assignment->shard->rounding = 0;
    assignment->work(assignment->shard);
    fesetenv(&callers);
    return NULL;
}

bool team_run(Machine *machine, void (*work)(Shard *shard)) {
    g_autofree Assignment *assignments = g_new(Assignment, machine->local_count);
    atomic_uint gate = GATE_SHUT;
    int started = 0;
    for (; started < machine->local_count; started++) {
        Assignment *next = &assignments[started];
        *next = (Assignment){work, &machine->shards[started], .gate = &gate};
        if (started && !host_thread_start(&next->thread, carry_out, next)) break;
    }
    gate = started == machine->local_count ? GATE_OPEN : GATE_DISMISSED;
    carry_out(assignments);
    for (int i = 1; i < started; i++) host_thread_join(&assignments[i].thread);
    FREE_IF_OUT_OF_MEMORY(assignments, g_free);
    if (machine->team->out_of_memory) out_of_memory();
    return gate == GATE_OPEN;
}

static Teammate *member_of(const Shard *shard) {
    const Team *team = shard->machine->team;
    return &team->member[team->cluster ? 0 : shard->index];
}

// Each thread makes its own, so that they share no cache line.
static GByteArray **boxes_of(const Team *team, Teammate *self, unsigned set) {
    if (G_LIKELY(self->boxes[set])) return self->boxes[set];
    self->boxes[set] = g_new(GByteArray *, team->shards);
    for (int to = 0; to < team->shards; to++) self->boxes[set][to] = g_byte_array_new();
    return self->boxes[set];
}

GByteArray **team_outboxes(Shard *shard) {
    Teammate *self = member_of(shard);
    GByteArray **boxes = boxes_of(shard->machine->team, self, self->trades % 2);
    for (int to = shard->first_neighbour; to < shard->neighbours_end; to++) boxes[to]->len = 0;
    return boxes;
}

void team_post(Shard *shard, const uint32_t *values, int count) {
    if (shard->machine->team->cluster) return;
    Teammate *self = member_of(shard);
    unsigned set = self->trades % 2;
    memcpy(self->postings[set].values, values, count * sizeof *values);
    for (int to = shard->first_neighbour; to < shard->neighbours_end; to++)
        self->postings[set].boxes[to] = *self->boxes[set][to];
    atomic_store_explicit(&self->postings[set].trade, self->trades + 1, memory_order_release);
}

static bool has_posted(const Teammate *other, unsigned trade) {
    return atomic_load_explicit(&other->postings[trade % 2].trade, memory_order_acquire) ==
           trade + 1;
}

void team_collect(Shard *shard, uint32_t *values, int count) {
    const Team *team = shard->machine->team;
    Teammate *self = member_of(shard);
    if (team->cluster) {
        team->cluster->exchange(shard->first_neighbour, shard->neighbours_end, self->boxes[0],
                                boxes_of(team, self, 1));
        team->cluster->least(values, count);
        return;
    }
    const unsigned trade = self->trades++, set = trade % 2;
    for (const Teammate *other = team->member; other < team->member + team->members; other++) {
        for (uint64_t tries = 0; !has_posted(other, trade); tries++) give_way(team, tries);
        for (int i = 0; i < count; i++) values[i] = MIN(values[i], other->postings[set].values[i]);
    }
    // Moving a line from another core can take as long as a small round. So this fetches all the
    // mail at once, and takes back the boxes of the next trade, which have now been read.
    for (int to = shard->first_neighbour; to < shard->neighbours_end; to++) {
        const GByteArray *inbox = team_inbox(shard, to), *next = boxes_of(team, self, !set)[to];
        prefetch(inbox->data, inbox->len);
        for (guint at = 0; at < next->len; at += CACHE_LINE) next->data[at] = 0;
    }
}

bool team_awaits(const Shard *shard) {
    const Team *team = shard->machine->team;
    for (int other = shard->first_neighbour; !team->cluster && other < shard->neighbours_end;
         other++)
        if (has_posted(&team->member[other], member_of(shard)->trades)) return true;
    return false;
}

bool team_has_posted(const Shard *shard) {
    const Team *team = shard->machine->team;
    for (int other = 0; !team->cluster && other < team->members; other++)
        if (!has_posted(&team->member[other], member_of(shard)->trades)) return false;
    return true;
}

const GByteArray *team_inbox(const Shard *shard, int from) {
    const Team *team = shard->machine->team;
    if (team->cluster) return team->member->boxes[1][from];
    return &team->member[from].postings[(member_of(shard)->trades - 1) % 2].boxes[shard->index];
}

static void collect(Machine *machine, GArray *array, int receivers) {
    const Team *team = machine->team;
    if (!team->cluster) return;
    guint size = g_array_get_element_size(array);
    GByteArray **sent = boxes_of(team, team->member, 0),
               **received = boxes_of(team, team->member, 1);
    for (int to = 0; to < team->shards; to++) {
        g_byte_array_set_size(sent[to], 0);
        if (to < receivers) g_byte_array_append(sent[to], (guint8 *)array->data, array->len * size);
    }
    team->cluster->exchange(0, team->shards, sent, received);
    g_array_set_size(array, 0);
    for (int from = 0; from < team->shards; from++)
        g_array_append_vals(array, received[from]->data, received[from]->len / size);
}

void ranks_pool(Machine *machine, GArray *array) { collect(machine, array, machine->shard_count); }
void ranks_gather(Machine *machine, GArray *array) { collect(machine, array, 1); }
