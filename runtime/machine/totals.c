#include "runtime/machine/totals.h"

#include "runtime/machine/ending/census.h"
#include "runtime/machine/pe/elements.h"
#include "runtime/machine/pe/turns.h"
#include "runtime/machine/state/journal.h"
#include "runtime/machine/state/router.h"

typedef struct TileTotals {
    uint64_t cycles[SPENT_KINDS], link_waits;
} TileTotals;

// Of a transfer that was still waiting when the last leg ended.
typedef struct Wait {
    uint32_t instruction;
    Tally tally;
} Wait;

struct Totals {
    Arena *arena;
    Tally **kernels;
    TileTotals *tiles;
    GHashTable *waits; // by a ChannelKey whose number is the slot
    GHashTable *begun; // likewise: tasks whose instructions have been counted, but have yet to act
};

Totals *totals_new(const Image *image) {
    Arena *arena = arena_new();
    Totals *totals = ARENA_NEW(arena, Totals, 1);
    *totals =
        (Totals){arena, ARENA_NEW(arena, Tally *, image->kernels->len),
                 ARENA_NEW(arena, TileTotals, (size_t)image->layout.width * image->layout.height),
                 channel_table_new(g_free), channel_table_new(NULL)};
    for (guint i = 0; i < image->kernels->len; i++)
        totals->kernels[i] =
            ARENA_NEW(arena, Tally, image_kernel(image, (int)i)->object->code_count);
    return totals;
}

void totals_free(Totals *totals) {
    if (!totals) return;
    g_hash_table_unref(totals->waits);
    g_hash_table_unref(totals->begun);
    arena_free(totals->arena);
}

static TileTotals *tile_totals(const Machine *machine, uint32_t x, uint32_t y) {
    return &machine->totals->tiles[(size_t)y * machine->layout->width + x];
}

static void gather_instructions(Tally *totals, Tally *counted, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        totals[i].runs += counted[i].runs;
        for (Spent spent = 0; spent < SPENT_KINDS; spent++)
            totals[i].cycles[spent] += counted[i].cycles[spent];
        counted[i] = (Tally){0};
    }
}

static void gather_gang(const Machine *machine, Gang *gang) {
    FOR_EACH_BIT (lane, gang->all)
        for (Spent spent = 0; spent < SPENT_KINDS; spent++) {
            WordPair *counted = &gang->tallies[spent * gang->width + lane];
            // A task's own transfer takes back the cycle of its issue, perhaps from an earlier leg.
            tile_totals(machine, lane_x(gang, lane), lane_y(gang, lane))->cycles[spent] +=
                *counted == UINT32_MAX ? UINT64_MAX : *counted;
            *counted = 0;
        }
}

static gboolean gather_if_over(gpointer bits, gpointer value, gpointer context) {
    const Machine *machine = context;
    Wait *wait = value;
    ChannelKey key = channel_key_from(bits);
    Seat seat = seat_at(shard_of_row(machine, key.y), key.x, key.y);
    if (gang_clocks(seat.gang, key.number)[seat.lane] < machine->now) return false;
    for (Spent spent = 0; spent < SPENT_KINDS; spent++)
        tile_totals(machine, key.x, key.y)->cycles[spent] += wait->tally.cycles[spent];
    gather_instructions(machine->totals->kernels[seat.gang->program->kernel] + wait->instruction,
                        &wait->tally, 1);
    return true;
}

static gpointer key_of(const Pe *pe, int slot) {
    return channel_key_bits(
        (ChannelKey){lane_x(pe->gang, pe->lane), lane_y(pe->gang, pe->lane), 0, slot});
}

static void note_begun(const Pe *pe, void *begun) {
    FOR_EACH_BIT (slot, able_tasks(pe)) {
        const Uop *uop = pe->threads[slot].uop;
        if (uop->kind != UOP_STEP && !uop->phase) g_hash_table_add(begun, key_of(pe, (int)slot));
    }
}

static void note_waits(const Pe *pe, void *end) {
    GHashTable *waits = pe->gang->shard->machine->totals->waits;
    FOR_EACH_BIT (slot, pe->transferring & ~pe->faulted) {
        if (*pe_clock(pe, slot) >= *(Time *)end) continue;
        gpointer key = key_of(pe, (int)slot);
        Wait *wait = g_hash_table_lookup(waits, key);
        if (!wait) g_hash_table_insert(waits, key, wait = g_new0(Wait, 1));
        wait->instruction = pe->threads[slot].instruction;
        Tally part = transfer_waits((Pe *)pe, slot, *(Time *)end);
        gather_instructions(&wait->tally, &part, 1);
    }
}

void totals_gather(Machine *machine, Time end) {
    g_hash_table_foreach_remove(machine->totals->waits, gather_if_over, machine);
    g_hash_table_remove_all(machine->totals->begun);
    for (Shard *shard = machine->shards; shard < machine->shards + machine->local_count; shard++) {
        for (guint i = 0; i < machine->image->kernels->len; i++)
            gather_instructions(machine->totals->kernels[i], shard->tallies[i],
                                machine->programs[i]->object->code_count);
        for (guint i = 0; i < shard->gangs->len; i++) gather_gang(machine, shard->gangs->pdata[i]);
        if (shard->journal) journal_gather(shard->journal);
        visit_live_pes(shard, note_waits, &end);
        visit_live_pes(shard, note_begun, machine->totals->begun);
        for (size_t i = 0; i < tile_index(shard, 0, shard->bottom); i++) {
            Router *router = shard->routers[i];
            if (!router) continue;
            tile_totals(machine, router->x, router->y)->link_waits += router->lost;
            router->lost = 0;
        }
    }
}

void totals_resume(Machine *machine) {
    g_autoptr(GList) begun = g_hash_table_get_keys(machine->totals->begun);
    for (GList *task = begun; task; task = task->next) {
        ChannelKey key = channel_key_from(task->data);
        Seat seat = seat_at(shard_of_row(machine, key.y), key.x, key.y);
        Thread *thread = &pe_order(seat.gang, seat.lane)->threads[key.number];
        thread->uop += thread->uop->kind == UOP_STEP;
    }
}

const Tally *machine_tallies(const Machine *machine, int kernel) {
    return machine->totals->kernels[kernel];
}

Tally machine_pe_tally(const Machine *machine, uint32_t x, uint32_t y) {
    Tally tally = {0};
    memcpy(tally.cycles, tile_totals(machine, x, y)->cycles, sizeof tally.cycles);
    return tally;
}

uint64_t machine_link_waits(const Machine *machine, uint32_t x, uint32_t y) {
    return tile_totals(machine, x, y)->link_waits;
}
