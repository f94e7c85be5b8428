#include "runtime/machine/checkpoint.h"

#include "runtime/machine/fabric/router.h"
#include "runtime/machine/pe/memory.h"
#include "runtime/machine/schedule/team.h"
#include "runtime/machine/store/store.h"

// A write to a PE, or wavelets fed to a port. It is followed by `size` bytes, and padding.
typedef struct Deed {
    ChannelKey key; // END_QUEUE for a write
    uint16_t address;
    uint64_t size;
} Deed;

struct Checkpoint {
    Image *snapshot; // NULL for the machine's own image
    GString *deeds;
    bool outdated;
    GHashTable *collected; // listened ports to the wavelets that have left by them
};

Checkpoint *checkpoint_new(void) {
    Checkpoint *checkpoint = g_new(Checkpoint, 1);
    *checkpoint = (Checkpoint){.deeds = g_string_new(NULL),
                               .collected = channel_table_new((GDestroyNotify)g_array_unref)};
    return checkpoint;
}

static void forget(Checkpoint *checkpoint) {
    g_clear_pointer(&checkpoint->snapshot, snapshot_free);
    g_string_free(checkpoint->deeds, true);
    checkpoint->deeds = g_string_new(NULL);
    checkpoint->outdated = true;
}

void checkpoint_free(Checkpoint *checkpoint) {
    forget(checkpoint);
    g_string_free(checkpoint->deeds, true);
    g_hash_table_unref(checkpoint->collected);
    g_free(checkpoint);
}

void checkpoint_take(Machine *machine) {
    forget(machine->checkpoint);
    machine->checkpoint->snapshot = snapshot_take(machine);
    machine->checkpoint->outdated = false;
}

void checkpoint_renew(Machine *machine) {
    if (machine->checkpoint->outdated) checkpoint_take(machine);
}

const Image *checkpoint_image(const Machine *machine) {
    return machine->checkpoint->snapshot ? machine->checkpoint->snapshot : machine->image;
}

static GArray *no_wavelets(void) { return g_array_new(false, false, sizeof(uint32_t)); }

void checkpoint_outdate(Machine *machine, Time start) {
    Checkpoint *checkpoint = machine->checkpoint;
    if (MAX(machine->shards->cap, machine->now) > start) forget(checkpoint);
    GHashTableIter ports;
    gpointer key, kept;
    for (g_hash_table_iter_init(&ports, checkpoint->collected);
         g_hash_table_iter_next(&ports, &key, &kept);) {
        GArray *heard =
            g_hash_table_lookup(shard_of_row(machine, channel_key_from(key).y)->listeners, key);
        large_array_append(kept, heard->data, heard->len);
        g_array_set_size(heard, 0);
    }
}

static void carry_out(Machine *machine, const Deed *deed, const void *data) {
    Shard *shard = shard_of_row(machine, deed->key.y);
    if (deed->key.end == END_QUEUE)
        memory_write(seat_at(shard, deed->key.x, deed->key.y), deed->address,
                     deed->size / sizeof(uint16_t), data, machine->now);
    else
        feed_add(shard, deed->key, data, deed->size / sizeof(uint32_t), machine->now + 1);
}

static size_t padded(size_t size) { return (size + sizeof(Deed) - 1) & -sizeof(Deed); }

void checkpoint_replay(Machine *machine) {
    const Checkpoint *checkpoint = machine->checkpoint;
    for (size_t at = 0; at < checkpoint->deeds->len;) {
        const Deed *deed = (const Deed *)(checkpoint->deeds->str + at);
        carry_out(machine, deed, deed + 1);
        at += sizeof *deed + padded(deed->size);
    }
    g_autoptr(GList) ports = g_hash_table_get_keys(checkpoint->collected);
    for (GList *port = ports; port; port = port->next)
        g_hash_table_insert(shard_of_row(machine, channel_key_from(port->data).y)->listeners,
                            port->data, no_wavelets());
}

// A machine that presumes nothing is unlikely to go back, and then takes a snapshot.
static void do_deed(Machine *machine, Deed deed, const void *data) {
    Checkpoint *checkpoint = machine->checkpoint;
    if (machine->presuming && !checkpoint->outdated)
        headroom_require_growth(checkpoint->deeds->len, sizeof deed + padded(deed.size) + 1);
    carry_out(machine, &deed, data);
    checkpoint->outdated |= !machine->presuming;
    if (checkpoint->outdated) return;
    g_string_append_len(checkpoint->deeds, (const char *)&deed, sizeof deed);
    g_string_append_len(checkpoint->deeds, data, (gssize)deed.size);
    g_string_set_size(checkpoint->deeds, padded(checkpoint->deeds->len));
}

void machine_write(Machine *machine, uint32_t x, uint32_t y, uint32_t address, uint32_t count,
                   const uint16_t *words) {
    const Shard *shard =
        layout_holds(machine->layout, (Place){(int)x, (int)y}) ? shard_of_row(machine, y) : NULL;
    if (shard && seat_at(shard, x, y).gang)
        do_deed(machine, (Deed){{x, y, END_QUEUE, 0}, address, count * sizeof *words}, words);
}

static ChannelKey key_of(EdgePort port) {
    return (ChannelKey){port.x, port.y, port.port, port.color};
}

static bool check_port(const Machine *machine, EdgePort port, Diagnostics *diagnostics) {
    const Layout *layout = machine->layout;
    if (port.x >= layout->width || port.y >= layout->height ||
        !layout_holds(layout, (Place){(int)port.x, (int)port.y}))
        return diag_error(diagnostics, NO_SPAN,
                          "(%u, %u) is not in the fabric, which runs from (%u, %u) to (%u, %u)",
                          port.x, port.y, layout->left, layout->top, layout->width - 1,
                          layout->height - 1);
    if (port.color >= COLOR_COUNT)
        return diag_error(diagnostics, NO_SPAN, "there is no color %d: they are 0 to %d",
                          port.color, COLOR_COUNT - 1);
    if (port.port >= PORT_C || !faces_outwards(layout, (int)port.x, (int)port.y, port.port))
        return diag_error(diagnostics, NO_SPAN,
                          "port %c of (%u, %u) does not face out of the fabric",
                          PORT_LETTERS[MIN(port.port, PORT_C)], port.x, port.y);
    return true;
}

bool machine_feed(Machine *machine, EdgePort port, const uint32_t *wavelets, size_t count,
                  Diagnostics *diagnostics) {
    if (!check_port(machine, port, diagnostics)) return false;
    const Shard *shard = shard_of_row(machine, port.y);
    g_hash_table_add(machine->fed, channel_key_bits(key_of(port)));
    if (!shard || !count) return true;
    const Feed *feed = g_hash_table_lookup(shard->feeds, channel_key_bits(key_of(port)));
    size_t kept = feed ? feed->wavelets->len - feed->next + feed->channel->slots.ring->count : 0;
    if (count > LONGEST_STREAM - kept)
        return diag_error(diagnostics, NO_SPAN, "a host stream holds at most %d wavelets at a time",
                          LONGEST_STREAM);
    do_deed(machine, (Deed){key_of(port), 0, count * sizeof *wavelets}, wavelets);
    return true;
}

bool machine_listen(Machine *machine, EdgePort port, Diagnostics *diagnostics) {
    if (!check_port(machine, port, diagnostics)) return false;
    Shard *shard = shard_of_row(machine, port.y);
    gpointer key = channel_key_bits(key_of(port));
    if (!shard || g_hash_table_contains(shard->listeners, key)) return true;
    g_hash_table_insert(shard->listeners, key, no_wavelets());
    g_hash_table_insert(machine->checkpoint->collected, key, no_wavelets());
    return true;
}

void machine_collect(Machine *machine, EdgePort port, GArray *wavelets) {
    g_autoptr(GArray) none = no_wavelets();
    GArray *heard =
        g_hash_table_lookup(machine->checkpoint->collected, channel_key_bits(key_of(port))) ?: none;
    ranks_gather(machine, heard);
    large_array_append(wavelets, heard->data, heard->len);
    g_array_set_size(heard, 0);
}
