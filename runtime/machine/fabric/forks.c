// Fixed routes that branch, leave the fabric, or end a channel for some other reason.
#include "runtime/machine/fabric/windows.h"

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

static void leave_fabric(Shard *shard, const Fork *fork, const uint32_t *data, uint32_t count) {
    for (int swap = 0; swap < 2; swap++)
        FOR_EACH_BIT (port, fork->exits[swap])
            edge_receive(shard, router_of(shard, fork), port, fork->source->path.last.number ^ swap,
                         data, count, false);
}

#define EACH_BRANCH _Pragma("GCC unroll 2") for (int i = 0; i < count; i++)

// `count` is a constant in some expansions.
INLINE void copy_wavelets(Shard *shard, Fork *fork, const int count) {
    const Path *path = &fork->source->path;
    const Time horizon = shard->horizon;
    uint32_t copied[MOST_CAPACITY], *data = copied;
    Window in = open_input(fork->source, 0), outs[G_N_ELEMENTS(fork->branches)];
    uint32_t left = in.left;
    EACH_BRANCH {
        outs[i] = open_output(fork->branches[i], 0);
        left = MIN(left, outs[i].left);
    }
    Time clock = fork->clock, now = clock;
    for (; left; left--, clock = now + 1) {
        const Time arrival = window_arrival(&in);
        now = later(clock, arrival);
        EACH_BRANCH now = later(now, window_room(&outs[i]));
        if (now >= horizon) break;
        const uint32_t wavelet = *data++ = window_take(&in, now);
        EACH_BRANCH window_put(&outs[i], wavelet, 0, now);
        if (G_UNLIKELY(path->crossing))
            check_crossing(shard, path->last, path->crossing, arrival, now);
    }
    if (data != copied) leave_fabric(shard, fork, copied, data - copied);
    fork->clock = clock;
    close_input(shard, &in);
    EACH_BRANCH close_output(shard, &outs[i]);
    if (!left || now == fork->actor.due) return;
    g_ptr_array_add(shard->paused_forks, fork);
    agenda_book(&shard->ordered, 0, DUTY_FORKS, fork->actor.due = now);
}

void fork_run(Shard *shard, Fork *fork) {
    if (G_UNLIKELY(!fork->wired)) wire_fork(shard, fork);
    if (!fork->count)
        copy_wavelets(shard, fork, 0);
    else if (fork->count == 1)
        copy_wavelets(shard, fork, 1);
    else if (fork->count == 2)
        copy_wavelets(shard, fork, 2);
    else
        copy_wavelets(shard, fork, fork->count);
}

void forks_resume(Shard *shard) {
    guint kept = 0;
    for (guint i = 0; i < shard->paused_forks->len; i++) {
        Fork *fork = shard->paused_forks->pdata[i];
        if (fork->actor.due >= shard->horizon) {
            shard->paused_forks->pdata[kept++] = fork;
            continue;
        }
        fork->actor.due = NEVER; // the horizon may come back before it runs
        actor_list(&shard->ready, &fork->actor);
    }
    shard->paused_forks->len = kept;
}
