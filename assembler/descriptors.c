// `vector`, `recv` and `send`: where each is kept, which placement needs, and later its fields.
#include "assembler/assembly.h"

static void preload(YetiAssembly *assembly, Statement *statement, const YetiNode *node) {
    const Statement **holders = assembly->preloaded;
    YetiValue value = evaluate(assembly, node);
    if (value.kind != VALUE_REGISTER || value.operand.kind != OPERAND_DSR || value.integer) {
        if (value.kind) diag_error(assembly->diagnostics, node->span, "expected one of T00 to T2f");
        value = (YetiValue){0};
    } else if (holders[value.operand.number]) {
        diag_error(assembly->diagnostics, node->span, "this register already holds '%s'",
                   holders[value.operand.number]->word->name);
        diag_hint(assembly->diagnostics, "leave out register(), and load it when it is needed");
    } else {
        holders[value.operand.number] = statement;
    }
    if (statement->attributes->next)
        diag_error(assembly->diagnostics, statement->span,
                   "a descriptor in a register has no place in memory");
    assembly->object->descriptors[statement->index].preloaded = value.operand.number;
    define(statement, value);
}

void declare_descriptors(YetiAssembly *assembly) {
    Object *object = assembly->object;
    object->descriptor_count = number_statements(assembly, STATEMENT_VECTOR, STATEMENT_SEND);
    object->descriptors = ARENA_NEW(object->arena, Descriptor, object->descriptor_count);
    FOR_DECLARATIONS (statement, assembly, STATEMENT_VECTOR, STATEMENT_SEND) {
        object->descriptors[statement->index] =
            (Descriptor){.name = keep_string(assembly, statement->word->name),
                         .kind = DESCRIPTOR_VECTOR + (statement->kind - STATEMENT_VECTOR),
                         .preloaded = NO_REGISTER,
                         .microthread = NO_MICROTHREAD};
        check_attributes(assembly, statement, "register address align");
        const YetiNode *node = item_value(statement->attributes, "register");
        if (node) preload(assembly, statement, node);
    }
}

// One number, or a list of them with the outermost first. Stores the innermost first, and returns
// how many there are.
static int evaluate_loops(YetiAssembly *assembly, const YetiNode *node, int least, int most,
                          int *numbers) {
    if (!node) return 0;
    const YetiNode *list = node->kind == NODE_LIST ? node->children : node;
    int count = list_length(list), left = count;
    if (count < 1 || count > MAX_RANK)
        return diag_error(assembly->diagnostics, node->span, "a vector has 1 to %d loops",
                          MAX_RANK);
    FOR_NODES (number, list) numbers[--left] = (int)evaluate_between(assembly, number, least, most);
    return count;
}

// Returns the product of the extents, which is 0 when there are none.
static uint64_t build_loops(YetiAssembly *assembly, const YetiNode *fields, Descriptor *vector) {
    int extents[MAX_RANK] = {0}, strides[MAX_RANK] = {0};
    int rank = evaluate_loops(assembly, item_value(fields, "extent"), 0, UINT16_MAX, extents);
    int given =
        evaluate_loops(assembly, item_value(fields, "stride"), INT16_MIN, UINT16_MAX, strides);
    vector->rank = MAX(rank, 1);
    if (given && given != vector->rank)
        diag_error(assembly->diagnostics, item_value(fields, "stride")->span,
                   "there must be one stride for each extent");
    uint64_t product = 1;
    for (int i = 0; i < vector->rank; i++) {
        vector->extents[i] = extents[i];
        vector->strides[i] = (int16_t)(given ? strides[i] : (int)product);
        product *= extents[i];
    }
    return product;
}

static void build_vector(YetiAssembly *assembly, const Statement *statement, Descriptor *vector) {
    const YetiNode *fields = checked_fields(
        assembly, statement, "base length stride extent save step wave rchoasjt", "vp ua");
    vector->base = item_between(assembly, fields, "base", INT16_MIN, UINT16_MAX, 0);
    uint64_t elements = build_loops(assembly, fields, vector);
    if (elements >= ENDLESS_LENGTH && !item_value(fields, "length"))
        diag_error(assembly->diagnostics, item_value(fields, "extent")->span,
                   "one instruction takes at most %d elements", ENDLESS_LENGTH - 1);
    vector->length =
        item_between(assembly, fields, "length", 0, ENDLESS_LENGTH, (uint16_t)elements);
    if (!item_value(fields, "extent")) vector->extents[0] = vector->length;
    vector->save = item_between(assembly, fields, "save", 0, 1, 0);
    vector->step = item_between(assembly, fields, "step", 0, 1, 0);
    vector->wave = item_between(assembly, fields, "wave", 0, 1, 0);
    vector->exits_loop = item_between(assembly, fields, "rchoasjt", 0, 1, 0);
}

static bool is_asynchronous(YetiAssembly *assembly, const YetiNode *priority) {
    if (!priority || is_word(priority, "NONE")) return false;
    return is_word(priority, "LOW") || is_word(priority, "MEDIUM") || is_word(priority, "HIGH") ||
           diag_error(assembly->diagnostics, priority->span, "expected NONE, LOW, MEDIUM or HIGH");
}

static void build_transfer(YetiAssembly *assembly, const Statement *statement,
                           Descriptor *transfer) {
    bool input = statement->kind == STATEMENT_RECV;
    const YetiNode *fields =
        input ? checked_fields(assembly, statement, "length qid utid upr lp",
                               "terminate transform fa fi")
              : checked_fields(assembly, statement, "length qid utid upr lp control",
                               "transform fs xc");
    const YetiNode *queue =
        required_item(assembly, statement, fields, "qid", input ? ".qid=IQ0" : ".qid=OQ0");
    if (queue) transfer->queue = evaluate_queue(assembly, queue, input);
    transfer->length = item_between(assembly, fields, "length", 0, ENDLESS_LENGTH, 0);
    transfer->control = item_between(assembly, fields, "control", 0, 1, 0);
    // Carbide sets it on every transfer, to no visible effect.
    if (!is_word(item_value(fields, "lp"), "NONE")) item_between(assembly, fields, "lp", 0, 1, 0);
    int microthread = (int)item_between(assembly, fields, "utid", 0, MICROTHREAD_COUNT - 1,
                                        transfer->queue % MICROTHREAD_COUNT);
    if (is_asynchronous(assembly, item_value(fields, "upr"))) transfer->microthread = microthread;
}

void build_descriptors(YetiAssembly *assembly) {
    FOR_DECLARATIONS (statement, assembly, STATEMENT_VECTOR, STATEMENT_SEND) {
        Descriptor *descriptor = &assembly->object->descriptors[statement->index];
        if (statement->kind == STATEMENT_VECTOR)
            build_vector(assembly, statement, descriptor);
        else
            build_transfer(assembly, statement, descriptor);
    }
}
