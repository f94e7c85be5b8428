#include "runtime/machine/state/journal.h"
#include "runtime/machine/state/strip.h"

enum { FIRST_STRIDE = 128, FIRST_LARGE_STRIDE = 256, CACHED_PES = 512, CACHED_LANES = 24576 };

static void feed_free(gpointer feed) { g_array_unref(((Feed *)feed)->wavelets); }

static Tally **tallies_new(Shard *shard) {
    const Machine *machine = shard->machine;
    guint kernels = machine->image->kernels->len;
    Tally **tallies = pool_alloc(&shard->pool, kernels * sizeof(Tally *), CACHE_LINE);
    for (guint kernel = 0; kernel < kernels; kernel++)
        tallies[kernel] =
            pool_alloc(&shard->pool, machine->programs[kernel]->object->code_count * sizeof(Tally),
                       CACHE_LINE);
    return tallies;
}

static Counter *counters_new(Shard *shard) {
    uint32_t most = 0;
    for (guint kernel = 0; kernel < shard->machine->image->kernels->len; kernel++)
        most = MAX(most, shard->machine->programs[kernel]->fast_count);
    return pool_alloc(&shard->pool, most * sizeof(Counter), CACHE_LINE);
}

void shard_init(Shard *shard, Machine *machine, int index, uint32_t top, uint32_t bottom) {
    *shard = (Shard){
        .machine = machine,
        .index = index,
        .top = top,
        .bottom = bottom,
        .gangs = g_ptr_array_new_with_free_func((GDestroyNotify)gang_release),
        .channels = g_ptr_array_new(),
        .feeds = channel_table_new(feed_free),
        .listeners = channel_table_new((GDestroyNotify)g_array_unref),
        .faults = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .exports = g_array_new(false, false, sizeof(Border)),
        .imports = g_array_new(false, false, sizeof(Border)),
        .import_places = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .safe = LEG_START,
        .stride = FIRST_STRIDE,

        .inner_links = g_ptr_array_new(),
        .paused_forks = g_ptr_array_new(),
        .stalled = g_ptr_array_new(),
        .first_due = NEVER,
        .paused = NEVER,
    };
    // From the pool, so that no two host threads write one cache line.
    Pool *pool = &shard->pool;
    size_t tiles = (size_t)(bottom - top) * machine->layout->width;
    shard->seats = pool_alloc(pool, tiles * sizeof(uint32_t), CACHE_LINE);
    shard->routers = LARGE_NEW(Router *, tiles);
    shard->pes = LARGE_NEW(Pe *, tiles);
    shard->roll = LARGE_NEW(Pe *, tiles);
    agenda_init(&shard->ordered, tiles);
    shard->strips = g_new0(Strip *, shard->ordered.strip_count);
    shard->errands = pool_alloc(pool, ERRAND_KINDS * sizeof(Errands), CACHE_LINE);
    shard->kept_plans = g_new0(KeptPlan, KEPT_PLANS);
    shard->scratch = pool_alloc(pool, SCRATCH_PLANES * sizeof *shard->scratch, CACHE_LINE);
    if (machine->options.tallies) {
        shard->tallies = tallies_new(shard);
        shard->counters = counters_new(shard);
    }
    form_gangs(shard);
    shard->gangs_outgrow_cache = machine->outcome.programmed_pes > CACHED_LANES;
    if (shard->gangs_outgrow_cache) shard->stride = FIRST_LARGE_STRIDE;
    shard->pes_outgrow_cache = machine->outcome.programmed_pes / machine->shard_count > CACHED_PES;
    if (machine->slices) shard->journal = journal_new(shard);
    shard->last_called = &shard->called;
    shard->fresh_gangs = pool_alloc(pool, (shard->gangs->len / 64 + 1) * 8, CACHE_LINE);
}

void shard_release(Shard *shard) {
    if (!shard->machine) return;
    g_ptr_array_unref(shard->gangs);
    g_ptr_array_unref(shard->channels);
    g_ptr_array_unref(shard->stalled);
    g_hash_table_unref(shard->feeds);
    g_hash_table_unref(shard->listeners);
    g_hash_table_unref(shard->faults);
    g_array_unref(shard->exports);
    g_array_unref(shard->imports);
    g_ptr_array_unref(shard->import_places);
    g_ptr_array_unref(shard->inner_links);
    g_ptr_array_unref(shard->paused_forks);
    g_free(shard->strips);
    g_free(shard->routers);
    g_free(shard->pes);
    g_free(shard->roll);
    g_free(shard->crossings);
    g_free(shard->kept_plans);
    journal_free(shard->journal);
    agenda_release(&shard->ordered);
    pool_release(&shard->pool);
}
