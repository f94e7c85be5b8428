// SSA construction, after Cytron and others. A storage is cut into slots of one or two words; a
// 16-bit access to a wide slot, as through a union, takes or replaces one half of it.
#include "compiler/tungsten/ir/build.h"
#include "compiler/tungsten/ir/cfg.h"
#include "compiler/tungsten/ir/effects.h"
#include "compiler/tungsten/opt/passes.h"

// Phis can number variables times joins. Once they have SPARE_PHI_ARGUMENTS more arguments than the
// routine has instructions, the remaining variables stay in memory.
enum { SPARE_PHI_ARGUMENTS = 1 << 16 };

// How a storage is used.
typedef struct StorageUse {
    Routine *user;
    bool read, stays; // in memory
    uint8_t pairs;    // the even offsets that have 32-bit accesses, as a set
    int first_slot;   // one for each word
} StorageUse;

typedef struct Slot {
    Width width;
    Value *current;
    GSList *writers;     // blocks
    const Block *writer; // the latest of those
    const Block *reader; // the last block that reads it before writing it
    bool stays;          // in memory
} Slot;

typedef struct Undo {
    Slot *slot;
    Value *value;
    int until; // the time at which the walk leaves the block that hid this value
} Undo;

typedef struct Promotion {
    Module *module;
    Routine *routine;
    StorageUse *usages; // by storage id
    GArray *slots;
    GArray *undo;
} Promotion;

static void note_use(Storage *storage, bool writes, void *context) {
    Promotion *promotion = context;
    StorageUse *usage = &promotion->usages[storage->id];
    usage->read |= !writes;
    usage->stays |= usage->user && usage->user != promotion->routine;
    usage->user = promotion->routine;
}

static void note_stay(Storage *storage, bool writes, void *context) {
    (void)writes;
    ((Promotion *)context)->usages[storage->id].stays = true;
}

static bool is_fixed_access(const Value *value) {
    if (!ir_is_access(value) || ir_is_guarded(value)) return false;
    Footprint footprint = ir_footprint(value);
    int offset = footprint.memory.offset;
    return ir_equals(footprint.index, 0) && offset >= 0 && offset % footprint.words == 0 &&
           offset + footprint.words <= MIN((int)value->memory.storage->words, MAX_PROMOTED_WORDS);
}

static void survey_routine(Promotion *promotion) {
    EACH_BLOCK (block, promotion->routine) {
        EACH_VALUE (value, block) {
            ir_visit_storages(value, note_use, promotion);
            if (!is_fixed_access(value))
                ir_visit_storages(value, note_stay, promotion);
            else if (ir_footprint(value).words == 2)
                promotion->usages[value->memory.storage->id].pairs |= 1 << value->memory.offset;
        }
    }
}

static bool is_promotable(const Storage *storage, const StorageUse *usage) {
    if (!usage->user || usage->stays || !storage_is_private(storage)) return false;
    return usage->user->kind == ROUTINE_MAIN || usage->user == storage->owner;
}

// The slot that a load or store reaches, made when it is first met; or NULL.
static Slot *slot_of(Promotion *promotion, const Value *value) {
    if (!ir_is_access(value)) return NULL;
    Storage *storage = value->memory.storage;
    StorageUse *usage = &promotion->usages[storage->id];
    if (!is_promotable(storage, usage)) return NULL;
    if (!usage->first_slot) {
        usage->first_slot = (int)promotion->slots->len;
        g_array_set_size(promotion->slots,
                         usage->first_slot + MIN(storage->words, MAX_PROMOTED_WORDS));
    }
    int even = value->memory.offset & ~1;
    bool wide = usage->pairs >> even & 1;
    int offset = wide ? even : value->memory.offset;
    Slot *slot = &g_array_index(promotion->slots, Slot, usage->first_slot + offset);
    if (!slot->width) {
        slot->width = wide ? WIDTH_32 : WIDTH_16;
        slot->current = ir_initial_value(promotion->module, (Memory){storage, offset}, slot->width);
    }
    return slot->stays ? NULL : slot;
}

static void find_writers(Promotion *promotion) {
    EACH_BLOCK (block, promotion->routine) {
        EACH_VALUE (value, block) {
            Slot *slot = slot_of(promotion, value);
            if (!slot || slot->writer == block) continue;
            if (value->op == IR_LOAD || ir_data(value)->width != slot->width) slot->reader = block;
            if (value->op == IR_LOAD) continue;
            slot->writer = block;
            slot->writers = g_slist_prepend(slot->writers, block);
        }
    }
}

// What the placing of phis knows of a block.
typedef struct Join {
    GSList *frontier; // the joins at which its dominance ends
    int earliest;     // the first block that can be reached from it
    guint slot;       // the latest to be given a phi here
} Join;

static Join *find_joins(const Routine *routine) {
    Join *joins = g_new0(Join, routine->blocks->len);
    const Loop *outermost = NULL;
    EACH_BLOCK (block, routine) {
        if (!outermost || !cfg_in_loop(outermost, block)) outermost = block->loop;
        joins[block->id].earliest = outermost ? outermost->first : block->id;
        for (int i = 0; i < block->predecessor_count; i++) {
            for (Block *up = block->predecessors[i]; up != block->dominator; up = up->dominator) {
                GSList **frontier = &joins[up->id].frontier;
                if (*frontier && (*frontier)->data == block) break;
                *frontier = g_slist_prepend(*frontier, block);
            }
        }
    }
    return joins;
}

// A new phi holds its slot's number in `bits`, which is zero in the others. Returns how many
// arguments they have.
static int place_slot(Promotion *promotion, Join *joins, guint number) {
    Slot *slot = &g_array_index(promotion->slots, Slot, number);
    int arguments = 0;
    while (slot->writers) {
        const Block *writer = slot->writers->data;
        slot->writers = g_slist_delete_link(slot->writers, slot->writers);
        for (GSList *link = joins[writer->id].frontier; link; link = link->next) {
            Block *block = link->data;
            Join *join = &joins[block->id];
            if (join->slot == number || join->earliest > slot->reader->id) continue;
            join->slot = number;
            Builder builder = ir_before(promotion->module, promotion->routine, block->first);
            ir_phi(&builder, block, slot->width)->bits = number;
            arguments += block->predecessor_count;
            slot->writers = g_slist_prepend(slot->writers, block);
        }
    }
    return arguments;
}

static void place_phis(Promotion *promotion) {
    const Routine *routine = promotion->routine;
    g_autofree Join *joins = find_joins(routine);
    int64_t budget = routine->value_count + SPARE_PHI_ARGUMENTS;
    for (guint number = 1; number < promotion->slots->len; number++) {
        Slot *slot = &g_array_index(promotion->slots, Slot, number);
        slot->stays = slot->reader && budget <= 0;
        if (slot->reader && !slot->stays) budget -= place_slot(promotion, joins, number);
        g_slist_free(g_steal_pointer(&slot->writers));
    }
    EACH_BLOCK (block, routine) g_slist_free(joins[block->id].frontier);
}

static void define(Promotion *promotion, Slot *slot, Value *value, const Block *block) {
    Undo undo = {slot, slot->current, block->tree_end};
    g_array_append_val(promotion->undo, undo);
    slot->current = value;
}

static void rename_access(Promotion *promotion, Slot *slot, Value *access) {
    Builder builder = ir_before(promotion->module, promotion->routine, access);
    Value *whole = ir_resolve(slot->current);
    bool high = access->memory.offset & 1, half = ir_footprint(access).words != (int)slot->width;
    if (access->op == IR_LOAD) {
        if (half) whole = ir_unary(&builder, high ? OP_HIGH32 : OP_LOW32, whole);
        ir_replace(access, whole);
        return;
    }
    Value *value = ir_arg(access, 1);
    if (half) {
        Value *kept = ir_unary(&builder, high ? OP_LOW32 : OP_HIGH32, whole);
        value = ir_binary(&builder, OP_MERGE32, high ? value : kept, high ? kept : value);
    }
    define(promotion, slot, value, access->block);
    ir_remove(access);
}

static void rename_block(Promotion *promotion, Block *block) {
    Slot *slots = &g_array_index(promotion->slots, Slot, 0);
    EACH_VALUE (value, block) {
        Slot *slot = slot_of(promotion, value);
        if (slot) rename_access(promotion, slot, value);
        if (value->op == IR_PHI && value->bits)
            define(promotion, &slots[value->bits], value, block);
    }
    for (int i = 0; i < ir_successor_count(block); i++) {
        int index = cfg_predecessor_index(block->successors[i], block);
        EACH_PHI (phi, block->successors[i])
            if (phi->bits) phi->args[index] = slots[phi->bits].current;
    }
}

static void rename_routine(Promotion *promotion) {
    Routine *routine = promotion->routine;
    GArray *undo = promotion->undo;
    g_autofree Block **preorder = g_new(Block *, routine->blocks->len);
    EACH_BLOCK (block, routine) preorder[block->tree_first] = block;
    for (int time = 0; time < (int)routine->blocks->len; time++) {
        for (; undo->len; g_array_set_size(undo, undo->len - 1)) {
            const Undo *last = &g_array_index(undo, Undo, undo->len - 1);
            if (last->until > time) break;
            last->slot->current = last->value;
        }
        rename_block(promotion, preorder[time]);
    }
    EACH_BLOCK (block, routine)
        EACH_PHI (phi, block) phi->bits = 0;
}

// An index that is not constant may be out of range, and so reach something that is read.
static void drop_unread_stores(Promotion *promotion) {
    EACH_BLOCK (block, promotion->routine) {
        EACH_VALUE (value, block) {
            if (value->op != IR_STORE || !is_fixed_access(value)) continue;
            const Storage *storage = value->memory.storage;
            if (storage_is_private(storage) && !promotion->usages[storage->id].read)
                ir_remove(value);
        }
    }
}

void promote_storage(Module *module) {
    g_autofree StorageUse *usages = g_new0(StorageUse, module->storages->len);
    g_autoptr(GArray) slots = g_array_new(false, true, sizeof(Slot));
    g_autoptr(GArray) undo = g_array_new(false, false, sizeof(Undo));
    Promotion promotion = {module, NULL, usages, slots, undo};
    EACH (Routine, routine, module->routines) {
        promotion.routine = routine;
        survey_routine(&promotion);
    }
    EACH (Routine, routine, module->routines) {
        promotion.routine = routine;
        g_array_set_size(slots, 1);
        g_array_set_size(undo, 0);
        drop_unread_stores(&promotion);
        find_writers(&promotion);
        if (slots->len == 1) continue;
        place_phis(&promotion);
        rename_routine(&promotion);
        cfg_analyse(module, routine);
    }
}
