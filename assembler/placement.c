// Addresses. What has one keeps it; the rest is packed from address 0 in the order data,
// descriptors, code. Data may overlap other data, where both were given their addresses.
#include "assembler/assembly.h"

#include <string.h>

enum { FREE, HOLDS_DATA, HOLDS_DESCRIPTOR, HOLDS_CODE };

typedef struct Memory {
    Assembly *assembly;
    uint8_t uses[MEMORY_WORDS];
    uint32_t cursor; // packing goes on from here
    bool full;
} Memory;

typedef struct Block {
    Statement *statement;
    const Node *address; // as written, or NULL
    uint32_t words, alignment;
    uint8_t use;
} Block;

static void report_full(Memory *memory, const Block *block) {
    const Object *object = memory->assembly->object;
    uint64_t data = 0, descriptors = 0;
    for (uint32_t i = 0; i < object->symbol_count; i++) data += object->symbols[i].words;
    for (uint32_t i = 0; i < object->descriptor_count; i++)
        descriptors += object->descriptors[i].preloaded == NO_REGISTER ? DESCRIPTOR_WORDS : 0;
    Diagnostics *diagnostics = memory->assembly->diagnostics;
    diag_error(diagnostics, block->statement->span, "there is no room in memory for %s",
               block->use == HOLDS_CODE ? "the code" : "this");
    diag_note(diagnostics, NO_SPAN,
              "a PE has %d words; data needs %" G_GUINT64_FORMAT ", descriptors %" G_GUINT64_FORMAT
              " and code %u",
              MEMORY_WORDS, data, descriptors, object->code_count * INSTRUCTION_WORDS);
    memory->full = true;
}

// The first free place at or after `from` that is `phase` past a multiple of `step`; or -1.
static int32_t first_fit(const Memory *memory, uint32_t from, uint32_t words, uint32_t step,
                         uint32_t phase) {
    for (;;) {
        uint32_t start = from + (phase + step - from % step) % step;
        if (start + words > MEMORY_WORDS) return -1;
        for (from = start + words; from > start && memory->uses[from - 1] == FREE;) from--;
        if (from == start) return (int32_t)start;
    }
}

static uint32_t find_room(Memory *memory, const Block *block) {
    Assembly *assembly = memory->assembly;
    const Node *attributes = block->use == HOLDS_CODE ? NULL : block->statement->attributes;
    uint32_t step = item_between(assembly, attributes, "align", 1, MEMORY_WORDS, 1);
    if (step % block->alignment) step *= block->alignment;
    uint32_t phase = item_between(assembly, attributes, "bank", 0, MEMORY_BANKS - 1, 0);
    if (item(attributes, "bank")) {
        if (MEMORY_BANKS % step || phase % step)
            diag_error(assembly->diagnostics, item(attributes, "bank")->span,
                       "this bank does not suit an alignment of %u words", step);
        step = MEMORY_BANKS;
    }
    int32_t start = first_fit(memory, memory->cursor, block->words, step, phase);
    if (start < 0) start = first_fit(memory, 0, block->words, step, phase);
    if (start < 0) report_full(memory, block);
    memory->cursor = start + block->words;
    return MAX(start, 0);
}

static void check_pinned(Memory *memory, const Block *block, uint32_t start) {
    static const char *const holders[] = {NULL, "data", "a descriptor", "the code"};
    Diagnostics *diagnostics = memory->assembly->diagnostics;
    uint32_t end = start + block->words;
    if (block->use == HOLDS_DATA && start >= MAPPED_FIRST && end <= MAPPED_END) return;
    if (end > MEMORY_WORDS) {
        diag_error(diagnostics, block->address->span, "%u words from 0x%x are not within memory",
                   block->words, start);
        diag_hint(diagnostics, "memory ends at 0x%x; the mapped registers are 0x%x to 0x%x",
                  MEMORY_WORDS - 1, MAPPED_FIRST, MAPPED_END - 1);
        memory->full = true;
        return;
    }
    for (int use = HOLDS_DATA + (block->use == HOLDS_DATA); use <= HOLDS_CODE; use++) {
        const uint8_t *clash = memchr(memory->uses + start, use, block->words);
        if (clash)
            diag_error(diagnostics, block->address->span, "this overlaps %s at 0x%tx", holders[use],
                       clash - memory->uses);
    }
}

static uint16_t place(Memory *memory, Block block) {
    if (memory->full) return 0;
    uint32_t start = block.address
                         ? evaluate_between(memory->assembly, block.address, 0, UINT16_MAX)
                         : find_room(memory, &block);
    if (block.address) check_pinned(memory, &block, start);
    if (!memory->full && start < MEMORY_WORDS) memset(memory->uses + start, block.use, block.words);
    if (block.use != HOLDS_CODE) define(block.statement, integer_value(start));
    return start;
}

static bool mentions_data(const Assembly *assembly, const Node *node, int depth) {
    const Statement *declaration = declaration_of(assembly, node);
    if (declaration) return declaration->kind == STATEMENT_DATA;
    if (node->kind != NODE_OPERATION || depth > MAX_NESTING) return false;
    FOR_NODES (child, node->children)
        if (mentions_data(assembly, child, depth + 1)) return true;
    return false;
}

// An address that is given relative to data has to wait for that data's.
typedef enum Turn { TURN_PINNED, TURN_PACKED, TURN_RELATIVE } Turn;

static Turn turn_of(const Assembly *assembly, const Node *address) {
    return !address                              ? TURN_PACKED
           : mentions_data(assembly, address, 0) ? TURN_RELATIVE
                                                 : TURN_PINNED;
}

static void place_data(Memory *memory, Turn turn) {
    FOR_DECLARATIONS (statement, memory->assembly, STATEMENT_DATA, STATEMENT_DATA) {
        Symbol *symbol = &memory->assembly->object->symbols[statement->index];
        const Node *address = item(statement->attributes, "address");
        uint32_t alignment = MIN(scalar_info[symbol->type].words, 2);
        if (turn_of(memory->assembly, address) == turn)
            symbol->address =
                place(memory, (Block){statement, address, symbol->words, alignment, HOLDS_DATA});
    }
}

static void place_descriptors(Memory *memory, Turn turn) {
    FOR_DECLARATIONS (statement, memory->assembly, STATEMENT_VECTOR, STATEMENT_SEND) {
        Descriptor *descriptor = &memory->assembly->object->descriptors[statement->index];
        const Node *address = item(statement->attributes, "address");
        if (descriptor->preloaded == NO_REGISTER && turn_of(memory->assembly, address) == turn)
            descriptor->address =
                place(memory, (Block){statement, address, DESCRIPTOR_WORDS, 2, HOLDS_DESCRIPTOR});
    }
}

static const Node *find_origin(Assembly *assembly) {
    const Node *origin = NULL;
    FOR_DECLARATIONS (statement, assembly, STATEMENT_ORIGIN, STATEMENT_ORIGIN) {
        if (origin) diag_error(assembly->diagnostics, statement->span, "'origin' is given twice");
        origin = statement->initialiser;
    }
    return origin;
}

static void place_code(Memory *memory, const Node *origin, Turn turn) {
    Assembly *assembly = memory->assembly;
    Object *object = assembly->object;
    if (turn_of(assembly, origin) != turn) return;
    object->origin = place(memory, (Block){assembly->instructions->pdata[0], origin,
                                           object->code_count * INSTRUCTION_WORDS,
                                           INSTRUCTION_WORDS, HOLDS_CODE});
    FOR_DECLARATIONS (label, assembly, STATEMENT_TASK, STATEMENT_LABEL)
        define(label, integer_value(object_address(object, label->index)));
}

bool place_in_memory(Assembly *assembly) {
    Memory memory = {.assembly = assembly};
    const Node *origin = find_origin(assembly);
    place_data(&memory, TURN_PINNED);
    place_descriptors(&memory, TURN_PINNED);
    place_code(&memory, origin, TURN_PINNED);
    place_data(&memory, TURN_PACKED);
    place_data(&memory, TURN_RELATIVE);
    place_descriptors(&memory, TURN_RELATIVE);
    place_code(&memory, origin, TURN_RELATIVE);
    place_descriptors(&memory, TURN_PACKED);
    place_code(&memory, origin, TURN_PACKED);
    return !memory.full;
}
