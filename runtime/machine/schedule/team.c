#include "runtime/machine/schedule/team.h"

#include <sched.h>
#include <stdatomic.h>

enum { SPINS = 2000, YIELDS = 20000, NAP_MICROSECONDS = 100 };

// Boxes come in two sets, so a shard can fill one while slower shards still read the other.
typedef struct Teammate {
    atomic_uint_fast64_t exchanges;
    GByteArray **boxes[2];
} __attribute__((aligned(CACHE_LINE))) Teammate;

struct Team {
    int shards, members;
    const Cluster *cluster; // with one, boxes[0] are sent and boxes[1] received
    Teammate *member;
};

Team *team_new(int shards, const Cluster *cluster) {
    Team *team = g_new(Team, 1);
    *team = (Team){shards, cluster ? 1 : shards, cluster, NULL};
    team->member = g_aligned_alloc0(team->members, sizeof(Teammate), CACHE_LINE);
    for (int i = 0; i < 2 * team->members; i++) {
        GByteArray **boxes = team->member[i / 2].boxes[i % 2] = g_new(GByteArray *, shards);
        for (int to = 0; to < shards; to++) boxes[to] = g_byte_array_new();
    }
    return team;
}

void team_free(Team *team) {
    for (int i = 0; i < 2 * team->members; i++) {
        GByteArray **boxes = team->member[i / 2].boxes[i % 2];
        for (int to = 0; to < team->shards; to++) g_byte_array_unref(boxes[to]);
        g_free(boxes);
    }
    g_aligned_free(team->member);
    g_free(team);
}

typedef struct Assignment {
    void (*work)(Shard *shard);
    Shard *shard;
    GThread *thread;
} Assignment;

static gpointer carry_out(gpointer data) {
    const Assignment *assignment = data;
    assignment->work(assignment->shard);
    return NULL;
}

void team_run(Machine *machine, void (*work)(Shard *shard)) {
    g_autofree Assignment *assignments = g_new(Assignment, machine->local_count);
    for (int i = 1; i < machine->local_count; i++) {
        assignments[i] = (Assignment){work, &machine->shards[i], NULL};
        assignments[i].thread = g_thread_new("shard", carry_out, &assignments[i]);
    }
    work(&machine->shards[0]);
    for (int i = 1; i < machine->local_count; i++) g_thread_join(assignments[i].thread);
}

static uint64_t exchanges_of(Teammate *member) {
    return atomic_load_explicit(&member->exchanges, memory_order_acquire);
}

GByteArray **team_outboxes(Shard *shard) {
    const Team *team = shard->machine->team;
    Teammate *self = &team->member[team->cluster ? 0 : shard->index];
    GByteArray **boxes = self->boxes[exchanges_of(self) % 2];
    for (int to = 0; to < team->shards; to++) g_byte_array_set_size(boxes[to], 0);
    return boxes;
}

// Spins briefly, then gives way: under `make -j` the thread that it waits for may have no core.
static void wait_for(Teammate *member, uint64_t exchanges) {
    for (uint64_t tries = 0; exchanges_of(member) < exchanges; tries++) {
        if (tries > SPINS + YIELDS)
            g_usleep(NAP_MICROSECONDS);
        else if (tries > SPINS)
            sched_yield();
    }
}

void team_exchange(Shard *shard) {
    const Team *team = shard->machine->team;
    if (team->cluster) {
        team->cluster->exchange(team->member->boxes[0], team->member->boxes[1]);
        return;
    }
    Teammate *self = &team->member[shard->index];
    uint64_t exchanges = exchanges_of(self) + 1;
    atomic_store_explicit(&self->exchanges, exchanges, memory_order_release);
    for (int i = 0; i < team->members; i++) wait_for(&team->member[i], exchanges);
}

const GByteArray *team_inbox(const Shard *shard, int from) {
    const Team *team = shard->machine->team;
    if (team->cluster) return team->member->boxes[1][from];
    return team->member[from]
        .boxes[(exchanges_of(&team->member[shard->index]) - 1) % 2][shard->index];
}

static void collect(Machine *machine, GArray *array, int receivers) {
    if (!machine->team->cluster) return;
    Shard *shard = machine->shards;
    guint size = g_array_get_element_size(array);
    GByteArray **boxes = team_outboxes(shard);
    for (int to = 0; to < receivers; to++)
        g_byte_array_append(boxes[to], (guint8 *)array->data, array->len * size);
    team_exchange(shard);
    g_array_set_size(array, 0);
    for (int from = 0; from < machine->shard_count; from++) {
        const GByteArray *box = team_inbox(shard, from);
        g_array_append_vals(array, box->data, box->len / size);
    }
}

void ranks_pool(Machine *machine, GArray *array) { collect(machine, array, machine->shard_count); }
void ranks_gather(Machine *machine, GArray *array) { collect(machine, array, 1); }
