// Which PEs make a gang, and the keeping of its planes and cohorts.
#include "runtime/machine/state/pe.h"

enum {
    BAND_ROWS =
        COLUMN_LANES,  // a gang is whole columns of a band, so that a column is one host vector
    LEAST_LANES = 4,   // fewer are better off alone
    LONG_SWEEP = 1024, // with vectors this long, so are more: a gang's would not stay in cache
    LONG_SWEEP_BETWEEN_TRANSFERS = 2560, // since a lone PE pays for each of those by itself
    SMALL_MEMORY = 256,                  // words, of which empty lanes may waste as many
    TASK_STACK_WORDS = 256,

    // A large mesh runs as a skewed wave from left to right, which a long gang would hold back.
    LARGE_MESH = 1 << 15,
    LONGEST_IN_LARGE_MESH = 16,
};

WordPair *gang_planes(Gang *gang, size_t count) {
    return pool_alloc(&gang->shard->pool, count * gang->width * sizeof(WordPair),
                      gang->width > 1 ? CACHE_LINE : sizeof(uint32_t));
}

// The planes are new, so zeros need no writing.
static void fill_planes(const Gang *gang, WordPair *planes, const void *values, size_t bytes) {
    for (size_t at = 0; at < bytes; at += sizeof(uint32_t), planes += gang->width) {
        uint32_t value = 0;
        memcpy(&value, (const char *)values + at, MIN(sizeof value, bytes - at));
        for (uint32_t lane = 0; value && lane < gang->width; lane++) planes[lane] = value;
    }
}

static WordPair *memory_planes(Gang *gang, uint32_t words) {
    gang->memory_words = words;
    size_t margin = gang->program->margin_planes;
    if (gang->width > 1) return gang_planes(gang, margin + words / 2 + 1) + margin * gang->width;
    char *line =
        pool_alloc(&gang->shard->pool, (words + 1) * sizeof(Word) + CACHE_LINE, CACHE_LINE);
    return (WordPair *)(line + gang->program->skew);
}

void gang_grow(Gang *gang) {
    if (gang->memory_words == MEMORY_WORDS) return;
    size_t bytes = (size_t)(gang->memory_words + 1) / 2 * gang->width * sizeof(WordPair);
    gang->memory = memcpy(memory_planes(gang, MEMORY_WORDS), gang->memory, bytes);
}

Extras *lane_extras(Gang *gang, int lane) {
    if (!gang->extras)
        gang->extras = pool_alloc(&gang->shard->pool, gang->width * sizeof(Extras), sizeof(void *));
    return &gang->extras[lane];
}

Races *lane_races(Gang *gang, int lane) {
    Races **races = &lane_extras(gang, lane)->races;
    if (!*races) *races = races_new(gang->program->object, gang->program->watched_threads);
    return *races;
}

Dsr lane_dsr(const Gang *gang, int lane, int number) {
    int place = gang->program->dsr_places[number];
    if (place == NO_PLACE) return gang->program->preloaded[number];
    Dsr dsr;
    for (int i = 0; i < DSR_PLANES; i++)
        ((WordPair *)&dsr)[i] = gang->dsrs[(place * DSR_PLANES + i) * gang->width + lane];
    return dsr;
}

void lane_set_dsr(Gang *gang, int lane, int place, const Dsr *dsr) {
    for (int i = 0; i < DSR_PLANES; i++)
        gang->dsrs[(place * DSR_PLANES + i) * gang->width + lane] = ((const WordPair *)dsr)[i];
}

static size_t task_count(const Program *program) {
    return program->slot_count - program->first_task;
}

size_t lane_bytes(const Program *program) {
    size_t planes = task_count(program) * FILE_PLANES + program->dsr_count * DSR_PLANES +
                    program->slot_count + program->memory_words / 2;
    return planes * sizeof(WordPair);
}

static void reset_registers(Gang *gang) {
    const Program *program = gang->program;
    for (int number = 0; program->dsr_count && number < DSR_COUNT; number++)
        if (program->dsr_places[number] != NO_PLACE)
            fill_planes(gang, gang->dsrs + program->dsr_places[number] * DSR_PLANES * gang->width,
                        &program->preloaded[number], sizeof(Dsr));
    FOR_EACH_BIT (slot, program->task_slots) {
        // Code in the vendor's style pushes without setting SP. The first task's stack is lowest.
        uint16_t file[FILE_BYTES / 2] = {0};
        file[FILE_SP / 2] = MEMORY_WORDS - (program->slot_count - 1 - slot) * TASK_STACK_WORDS;
        fill_planes(gang, gang_file(gang, slot), file, sizeof file);
    }
}

// A row's PEs are dealt out as the rows of the gangs beside it are, so that those reach it in one
// channel each.
static void seat_lanes(Gang *gang, const uint32_t *places, uint32_t size) {
    enum { COLUMNS = MOST_LANES / BAND_ROWS };
    bool dealt = size >= WIDTH_STEP && places[size - 1] - places[0] == size - 1 &&
                 gang->program->memory_words < SMALL_MEMORY;
    gang->width = size == 1 ? 1 : dealt ? MOST_LANES : (size + WIDTH_STEP - 1) & -WIDTH_STEP;
    gang->places = gang_planes(gang, 1);
    for (uint32_t i = 0; i < size; i++) {
        int lane = dealt ? i % COLUMNS * BAND_ROWS + i / COLUMNS : i;
        gang->places[lane] = places[i];
        gang->all |= lane_bit(lane);
    }
}

static void add_gang(Shard *shard, const Program *program, const uint32_t *places, uint32_t size) {
    Gang *gang =
        pool_alloc(&shard->pool, sizeof(Gang) + program->slot_count * sizeof(Strand), CACHE_LINE);
    gang->actor = (Actor){.due = NEVER, .kind = ACTOR_GANG};
    gang->shard = shard;
    gang->program = program;
    gang->engine = size == 1 ? shard->machine->single : shard->machine->wide;
    g_ptr_array_add(shard->gangs, gang);
    seat_lanes(gang, places, size);
    gang->clocks = gang_planes(gang, program->slot_count);
    for (int ramp = 0; ramp < RAMPS; ramp++) gang->calendars[ramp].floor = gang_planes(gang, 1);
    gang->laps = gang_planes(gang, MIN(program->wait_count, MOST_WAITS));
    gang->files = gang_planes(gang, task_count(program) * FILE_PLANES);
    gang->dsrs = gang_planes(gang, (size_t)program->dsr_count * DSR_PLANES);
    if (program->tallied) gang->tallies = gang_planes(gang, SPENT_KINDS);
    for (int queue = 0; queue < FABRIC_QUEUES; queue++) {
        if (!program->object->inputs[queue].name) continue;
        gang->inlets[queue] = pool_alloc(&shard->pool, sizeof(Inlet), CACHE_LINE);
        *gang->inlets[queue] = (Inlet){gang, .rings = (Ring *)gang_planes(gang, 1),
                                       .slots = gang->places, .orderly = program->ordered};
    }
    gang->memory = memory_planes(gang, program->memory_words);
    fill_planes(gang, gang->memory, program->initial, program->initial_words * sizeof(Word));
    reset_registers(gang);
}

// PEs of one kernel that may become a gang.
typedef struct Recruits {
    int kernel;
    bool messages; // their routers carry some, for which a task is likely to wait all the time
    uint32_t size;
    uint32_t places[MOST_LANES];
} Recruits;

static bool sweeps_at_length(const Program *program) {
    bool receives = false;
    for (int queue = 0; queue < FABRIC_QUEUES; queue++)
        receives |= program->object->inputs[queue].name != NULL;
    return program->longest_sweep >= (receives ? LONG_SWEEP_BETWEEN_TRANSFERS : LONG_SWEEP);
}

static void muster(Shard *shard, Recruits *recruits) {
    const Program *program = shard->machine->programs[recruits->kernel];
    bool alone = recruits->size < LEAST_LANES || program->ordered || program->apart ||
                 (program->lives_on && recruits->messages) ||
                 (program->enter && sweeps_at_length(program));
    for (uint32_t i = 0, step = alone ? 1 : recruits->size; i < recruits->size; i += step)
        add_gang(shard, program, recruits->places + i, step);
    recruits->size = 0;
}

static int kernel_at(const Layout *layout, uint32_t x, uint32_t y) {
    return layout_at(layout, x, y)->kernel;
}

// Takes in one column of a band. `open` has the band's Recruits, by kernel.
static void recruit(Shard *shard, GHashTable *open, uint32_t x, uint32_t top, uint32_t bottom) {
    const Layout *layout = shard->machine->layout;
    bool large = shard->machine->outcome.programmed_pes >= LARGE_MESH;
    for (uint32_t y = top, count; y < bottom; y += count) {
        int kernel = kernel_at(layout, x, y);
        for (count = 1; y + count < bottom && kernel_at(layout, x, y + count) == kernel;) count++;
        if (kernel == NO_KERNEL) continue;
        Recruits *recruits = g_hash_table_lookup(open, GINT_TO_POINTER(kernel));
        if (!recruits) {
            g_hash_table_insert(open, GINT_TO_POINTER(kernel), recruits = g_new0(Recruits, 1));
            recruits->kernel = kernel;
            recruits->messages = layout_at(layout, x, y)->message_colors;
        }
        if (recruits->size + count > MOST_LANES ||
            (large && x - (recruits->places[0] & 0xffff) >= LONGEST_IN_LARGE_MESH))
            muster(shard, recruits);
        for (uint32_t i = 0; i < count; i++) recruits->places[recruits->size++] = x | (y + i) << 16;
    }
}

// Bands are counted from the first row of the kernel in the shard's middle, so that a rim of other
// kernels leaves its columns whole.
static uint32_t first_band_end(const Shard *shard) {
    const Layout *layout = shard->machine->layout;
    uint32_t x = (layout->left + layout->width) / 2, y = shard->top;
    while (kernel_at(layout, x, y) != kernel_at(layout, x, (shard->top + shard->bottom) / 2)) y++;
    return shard->top + (y - shard->top + BAND_ROWS - 1) % BAND_ROWS + 1;
}

// By strips of columns, so that each 64 in a row make a block that fits the host's cache, and
// shards reach each part of their border together.
static int compare_gangs(gconstpointer left, gconstpointer right) {
    enum { STRIP_COLUMNS = 32 };
    const Gang *a = *(Gang *const *)left, *b = *(Gang *const *)right;
    int strips = (int)(lane_x(a, 0) / STRIP_COLUMNS) - (int)(lane_x(b, 0) / STRIP_COLUMNS);
    return strips ?: (a->places[0] > b->places[0]) - (a->places[0] < b->places[0]);
}

void form_gangs(Shard *shard) {
    const Layout *layout = shard->machine->layout;
    for (uint32_t top = shard->top, bottom; top < shard->bottom; top = bottom) {
        bottom = MIN(top == shard->top ? first_band_end(shard) : top + BAND_ROWS, shard->bottom);
        g_autoptr(GHashTable) open = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        for (uint32_t x = layout->left; x < layout->width; x++)
            recruit(shard, open, x, top, bottom);
        g_autoptr(GList) rest = g_hash_table_get_values(open);
        for (GList *item = rest; item; item = item->next) muster(shard, item->data);
    }
    g_ptr_array_sort(shard->gangs, compare_gangs);
    for (guint index = 0; index < shard->gangs->len; index++) {
        Gang *gang = shard->gangs->pdata[index];
        gang->index = index;
        FOR_EACH_BIT (lane, gang->all)
            shard->seats[tile_index(shard, lane_x(gang, lane), lane_y(gang, lane))] =
                1 + index * MOST_LANES + lane;
    }
}

void gang_release(Gang *gang) {
    for (int i = 0; i < gang->transfer_count; i++) plan_let_go(gang->transfers[i].plan);
    FOR_EACH_BIT (lane, gang->extras ? gang->all : 0) {
        const Pe *pe = gang->extras[lane].pe;
        if (gang->extras[lane].races) races_free(gang->extras[lane].races);
        FOR_EACH_BIT (slot, pe ? pe->transferring : 0)
            if (pe->threads[slot].plan) plan_let_go(pe->threads[slot].plan);
    }
}

// What a list of cohorts outgrows stays in the pool, and is less than the list.
static void *enlarge(Gang *gang, void *cohorts, int *room, size_t size) {
    int count = *room;
    *room = MAX(2 * count, gang->program->slot_count);
    void *larger = pool_alloc(&gang->shard->pool, *room * size, sizeof(Lanes));
    return count ? memcpy(larger, cohorts, count * size) : larger;
}

void add_booking(Gang *gang, Calendar *calendar) {
    if (calendar->made == calendar->room)
        calendar->bookings = enlarge(gang, calendar->bookings, &calendar->room, sizeof(Booking));
    calendar->bookings[calendar->made++] = (Booking){0, gang_planes(gang, 1), gang_planes(gang, 1)};
}

TaskCohort *append_tasks(Gang *gang) {
    if (gang->task_count == gang->task_room)
        gang->tasks = enlarge(gang, gang->tasks, &gang->task_room, sizeof(TaskCohort));
    return &gang->tasks[gang->task_count++];
}

TransferCohort *insert_transfers(Gang *gang, int index) {
    if (gang->transfer_count == gang->transfer_room)
        gang->transfers =
            enlarge(gang, gang->transfers, &gang->transfer_room, sizeof(TransferCohort));
    TransferCohort *at = &gang->transfers[index];
    if (index < gang->transfer_count)
        memmove(at + 1, at, (gang->transfer_count - index) * sizeof *at);
    gang->transfer_count++;
    return at;
}

// A cohort can be joined only if that keeps each lane's transfers in order.
void add_transfers(Gang *gang, TransferCohort cohort) {
    for (int i = gang->transfer_count; i-- && !(gang->transfers[i].lanes & cohort.lanes);) {
        TransferCohort *other = &gang->transfers[i];
        if (other->instruction != cohort.instruction || other->slot != cohort.slot ||
            other->done != cohort.done || !plan_equal(other->plan, cohort.plan))
            continue;
        other->lanes |= cohort.lanes;
        plan_let_go(cohort.plan);
        return;
    }
    *insert_transfers(gang, gang->transfer_count) = cohort;
}
