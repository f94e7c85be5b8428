// Fixed routes that branch, leave the fabric, or end a channel for some other reason.
#include "runtime/machine/fabric/router.h"

static Router *router_of(const Shard *shard, const Fork *fork) {
    return router_at(shard, fork->source->path.last.x, fork->source->path.last.y);
}

static void wire_fork(Shard *shard, Fork *fork) {
    ChannelKey buffer = fork->source->path.last;
    Router *router = router_of(shard, fork);
    FOR_EACH_BIT (swap, takers(router->type, buffer.number, buffer.end)) {
        int color = buffer.number ^ (int)swap;
        unsigned ports = router->type->routes[color].rules[0].outputs;
        fork->exits[swap] = ports & router->edges;
        FOR_EACH_BIT (port, ports & ~router->edges) {
            Channel *branch = fork->branches[fork->count++] =
                wire_circuit(shard, router, color, port);
            branch->writer = &fork->actor;
        }
    }
    fork->wired = true;
}

static void leave_fabric(Shard *shard, const Fork *fork, uint32_t data) {
    for (int swap = 0; swap < 2; swap++)
        FOR_EACH_BIT (port, fork->exits[swap])
            edge_receive(shard, router_of(shard, fork), port, fork->source->path.last.number ^ swap,
                         data, false);
}

void fork_run(Shard *shard, Fork *fork) {
    if (G_UNLIKELY(!fork->wired)) wire_fork(shard, fork);
    Channel *source = fork->source, *const *end = fork->branches + fork->count;
    while (source->slots.ring->count) {
        Time now = MAX(fork->clock, *slot_stamp(source->slots, source->slots.ring->head));
        for (Channel *const *branch = fork->branches; branch != end; branch++)
            now = MAX(now, channel_room(*branch, (*branch)->slots));
        if (now >= shard->horizon) {
            if (now != NEVER && now != fork->actor.due) {
                g_ptr_array_add(shard->paused_forks, fork);
                agenda_book(&shard->ordered, 0, DUTY_FORKS, fork->actor.due = now);
            }
            return;
        }
        uint32_t data = *slot_data(source->slots, source->slots.ring->head);
        channel_pop(shard, source, now);
        for (Channel *const *branch = fork->branches; branch != end; branch++)
            channel_push(shard, *branch, 0, data, 0, now);
        if (G_UNLIKELY(fork->exits[0] | fork->exits[1])) leave_fabric(shard, fork, data);
        fork->clock = now + 1;
    }
}

void forks_resume(Shard *shard) {
    guint kept = 0;
    for (guint i = 0; i < shard->paused_forks->len; i++) {
        Fork *fork = shard->paused_forks->pdata[i];
        if (fork->actor.due >= shard->horizon)
            shard->paused_forks->pdata[kept++] = fork;
        else
            actor_list(&shard->ready, &fork->actor);
    }
    shard->paused_forks->len = kept;
}
