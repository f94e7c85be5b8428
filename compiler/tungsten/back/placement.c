// Lays data low in memory in the order of its declarations, around whatever is pinned; then the
// descriptors and the code. Only a kernel that would not fit otherwise has its local arrays share
// space, since a program may count on finding zeros in them, and then gives up its choice of banks.
#include "compiler/tungsten/back/placement.h"

#include "compiler/tungsten/back/banks.h"

typedef enum Thrift { THRIFT_NONE, THRIFT_SHARE, THRIFT_PACK } Thrift;

typedef struct Plot {
    int64_t first, end;
    uint32_t born, dies;
} Plot;

typedef struct Placer {
    Assembly *assembly;
    GPtrArray **bank_users;
    GArray *plots; // by address
    Thrift thrift;
} Placer;

int descriptor_words(const Assembly *assembly) {
    int count = 0;
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all)
        count += descriptor->number == UNSET;
    return count * scalar_info[SCALAR_U64].words;
}

static void mark(bool *needed, const Storage *storage) {
    if (storage) needed[storage->id] = true;
}

static void mark_operands(const Assembly *assembly, bool *needed) {
    EACH (AsmRoutine, routine, assembly->routines)
        EACH (AsmBlock, block, routine->blocks)
            EACH (AsmInstruction, instruction, block->code)
                for (int i = 0; i < OPERAND_COUNT; i++)
                    mark(needed, instruction->operands[i].symbol);
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all) {
        const Value *index = descriptor->shape.fields[FIELD_BASE];
        mark(needed, descriptor->shape.storage);
        if (index && index->op == IR_ADDRESS) mark(needed, index->memory.storage);
    }
}

void find_placed(const Assembly *assembly) {
    const Module *module = assembly->module;
    g_autofree bool *needed = g_new0(bool, module->storages->len);
    mark_operands(assembly, needed);
    for (int i = 0; i < module->program->channel_count; i++)
        if (module->program->channels[i]->kind == CHANNEL_FIFO)
            mark(needed, module->channels[i].storage);
    g_ptr_array_set_size(assembly->placed, 0);
    EACH (Storage, storage, module->storages) {
        if (storage == module->indirect || storage == module->anywhere) continue;
        if (needed[storage->id] || storage->exported || storage->watched ||
            storage->kind != STORAGE_PLAIN)
            g_ptr_array_add(assembly->placed, storage);
    }
}

static Plot plot_for(const Placer *placer, const Storage *storage, int64_t address) {
    bool shares = placer->thrift >= THRIFT_SHARE;
    return (Plot){address, address + storage->words, shares ? storage->born : 0,
                  shares ? storage->dies : UINT32_MAX};
}

static void claim(Placer *placer, Plot plot) {
    guint index = placer->plots->len;
    while (index && g_array_index(placer->plots, Plot, index - 1).first > plot.first) index--;
    Plot *before = index ? &g_array_index(placer->plots, Plot, index - 1) : NULL;
    if (before && before->end >= plot.first && before->born == plot.born &&
        before->dies == plot.dies)
        before->end = MAX(before->end, plot.end);
    else
        g_array_insert_val(placer->plots, index, plot);
}

// Moves a plot, which starts at `remainder`, up by steps of `modulus` until it is free.
static Plot first_fit(const Placer *placer, Plot plot, int modulus) {
    for (guint i = 0; i < placer->plots->len; i++) {
        const Plot *taken = &g_array_index(placer->plots, Plot, i);
        if (taken->first >= plot.end) break;
        if (taken->end <= plot.first || taken->dies < plot.born || plot.dies < taken->born)
            continue;
        int64_t shift = (taken->end - plot.first + modulus - 1) / modulus * modulus;
        plot.first += shift;
        plot.end += shift;
    }
    return plot;
}

static Plot best_plot(const Placer *placer, Storage *storage) {
    int alignment = (int)storage->alignment;
    int bank = storage->variable ? storage->variable->bank : UNSET;
    const GPtrArray *users = placer->bank_users[storage->id];
    if (placer->thrift == THRIFT_PACK || (bank == UNSET && !users))
        return first_fit(placer, plot_for(placer, storage, 0), alignment);
    if (bank != UNSET)
        return first_fit(placer, plot_for(placer, storage, bank % MEMORY_BANKS & -alignment),
                         MEMORY_BANKS);
    Plot best = {0};
    double least = 0;
    for (bank = 0; bank < MEMORY_BANKS; bank += alignment) {
        Plot plot = first_fit(placer, plot_for(placer, storage, bank), MEMORY_BANKS);
        storage->address = (int)MIN(plot.first, MEMORY_WORDS);
        double cost = bank_cost(placer->assembly->module, users);
        if (bank && (cost > least || (cost == least && plot.first > best.first))) continue;
        best = plot;
        least = cost;
    }
    return best;
}

static bool place_code(Placer *placer) {
    Assembly *assembly = placer->assembly;
    int words = descriptor_words(assembly);
    Plot plot = {0, words + INSTRUCTION_WORDS * assembly->code_count, 0, UINT32_MAX};
    plot = first_fit(placer, plot, INSTRUCTION_WORDS);
    int address = (int)plot.first;
    EACH (AsmDescriptor, descriptor, assembly->descriptors.all) {
        if (descriptor->number != UNSET) continue;
        descriptor->address = address;
        address += scalar_info[SCALAR_U64].words;
    }
    assembly->origin = address;
    return plot.end <= MEMORY_WORDS;
}

// What lives for ever goes first; then the largest, which are the hardest to fit.
static int compare_for_sharing(gconstpointer first, gconstpointer second) {
    bool a = (*(Storage *const *)first)->dies != UINT32_MAX;
    bool b = (*(Storage *const *)second)->dies != UINT32_MAX;
    return a && b ? larger_storage_first(first, second) : a - b;
}

// Starts afresh, with only what the source has placed.
static void claim_pinned(Placer *placer) {
    g_autoptr(GPtrArray) pinned = g_ptr_array_new();
    EACH (Storage, storage, placer->assembly->placed) {
        if (storage->kind == STORAGE_PLAIN)
            storage->address = UNSET;
        else
            g_ptr_array_add(pinned, storage);
    }
    g_ptr_array_sort(pinned, lower_storage_first);
    g_array_set_size(placer->plots, 0);
    EACH (Storage, storage, pinned) claim(placer, plot_for(placer, storage, storage->address));
}

static bool try_placing(Placer *placer) {
    g_autoptr(GPtrArray) order = g_ptr_array_copy(placer->assembly->placed, NULL, NULL);
    if (placer->thrift >= THRIFT_SHARE) g_ptr_array_sort(order, compare_for_sharing);
    claim_pinned(placer);
    EACH (Storage, storage, order) {
        if (storage->kind != STORAGE_PLAIN) continue;
        Plot plot = best_plot(placer, storage);
        if (plot.end > MEMORY_WORDS) return false;
        storage->address = (int)plot.first;
        claim(placer, plot);
    }
    return place_code(placer);
}

bool assign_addresses(Assembly *assembly) {
    g_autoptr(GArray) plots = g_array_new(false, false, sizeof(Plot));
    Placer placer = {assembly, find_bank_users(assembly->module), plots, THRIFT_NONE};
    find_placed(assembly);
    for (; placer.thrift <= THRIFT_PACK; placer.thrift++)
        if (try_placing(&placer)) return true;
    return false;
}
