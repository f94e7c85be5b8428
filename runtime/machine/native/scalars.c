// Translates computations, loads, stores and small changes to descriptors.
#include "runtime/machine/native/translation.h"

static Spot cell_spot(const Step *step, Cell cell) {
    const Region *region = step->region;
    return region->cached & cell_bit(cell) ? in_register(region->hosts[cell]) : cell_in_file(cell);
}

Spot source_spot(const Translation *translation, const Step *step, Cell cell) {
    return cell == step->forwarded ? translation->forwarded : cell_spot(step, cell);
}

// A register that suits the step's result: the one that caches it, or else where a stencil would
// leave it.
static Spot result_spot(const Step *step) {
    Spot spot = cell_spot(step, step->result);
    if (spot.kind == SPOT_REGISTER) return spot;
    return in_register(step->region->floats & cell_bit(step->result) ? XMM0 : RAX);
}

// `value` is a register.
static void keep_result(Translation *translation, const Step *step, Spot value) {
    HostCode *code = &translation->code;
    Cells live = step[step->length].live;
    int bytes = cell_bytes(step->result);
    x86_move(code, cell_in_file(step->result), value, bytes);
    if (live & step->region->cached & cell_bit(step->result))
        x86_move(code, cell_spot(step, step->result), value, bytes);
    load_cached(code, step->region, live & cell_aliases(step->result));
    translation->forwarded = value;
}

static Spot operand_spot(const Translation *translation, const Step *step, const Uop *uop,
                         int source) {
    Cell cell = step->sources[source];
    return cell == NO_CELL ? constant(uop->immediate) : source_spot(translation, step, cell);
}

// The last goes first, since the one before may have left its result where the first goes.
static void pass_sources(Translation *translation, const Step *step, const Uop *uop) {
    static const HostRegister integers[] = {RDI, RSI, RDX};
    const OpcodeInfo *info = &opcode_info[uop_opcode(uop)];
    Spot passed[OPERAND_COUNT - 1];
    int count = 0;
    for (int floats = 0; count < OPERAND_COUNT - 1 && info->classes[count + 1]; count++)
        passed[count] = in_register(
            info->classes[count + 1] == CLASS_F32 ? XMM0 + floats++ : integers[count - floats]);
    while (count--)
        x86_move(&translation->code, passed[count], operand_spot(translation, step, uop, count),
                 class_words(info->classes[count + 1]) == 2 ? 4 : 2);
    if (!info->divides) return;
    x86_test(&translation->code, passed[1], 2 * class_words(info->classes[2]));
    x86_jump(&translation->code, IF_ZERO, landing(translation, step, LANDING_EXIT));
}

// Returns the register that it leaves the result in: `wanted`, if it is only a move.
static Spot compute(Translation *translation, const Step *step, const Uop *uop, Spot wanted) {
    HostCode *code = &translation->code;
    Opcode opcode = uop_opcode(uop);
    if (opcode_moves(opcode)) {
        x86_move(code, wanted, operand_spot(translation, step, uop, 0), cell_bytes(step->result));
        return wanted;
    }
    pass_sources(translation, step, uop);
    put_stencil(code, &scalar_stencils[opcode]);
    return in_register(opcode_info[opcode].classes[0] == CLASS_F32 ? XMM0 : RAX);
}

void translate_computation(Translation *translation, const Step *step, const Uop *uop) {
    HostCode *code = &translation->code;
    if (!step->selects) {
        keep_result(translation, step, compute(translation, step, uop, result_spot(step)));
        return;
    }
    Spot value = compute(translation, step, uop + 1, in_register(RAX));
    x86_move(code, in_register(RDX), cell_spot(step, step->result), cell_bytes(step->result));
    x86_test(code, cell_spot(step, step->guard), 2);
    x86_move_if(code, uop->kind == UOP_JUMP_IF ? IF_NOT_ZERO : IF_ZERO, RAX, RDX);
    keep_result(translation, step, value);
}

static Spot addressed_spot(Translation *translation, const Step *step, const Uop *uop, int words) {
    HostCode *code = &translation->code;
    int address = (uint16_t)uop->immediate;
    if (step->sources[0] != NO_CELL)
        x86_wrapped_sum(code, RDX, source_spot(translation, step, step->sources[0]), address);
    else if (address + words <= (int)translation->program->memory_words)
        return in_memory(HOST_MEMORY, 2 * address);
    else
        x86_move(code, in_register(RDX), constant(address), 4);
    x86_compare(code, RDX, in_memory(RSP, FRAME_LAST_ADDRESSES + 4 * (words - 1)), 4);
    x86_jump(code, IF_GREATER, landing(translation, step, LANDING_EXIT));
    return at_word(HOST_MEMORY, RDX);
}

void translate_access(Translation *translation, const Step *step, const Uop *uop) {
    bool loads = step->result != NO_CELL;
    int bytes = cell_bytes(loads ? step->result : step->sources[1]);
    Spot addressed = addressed_spot(translation, step, uop, bytes / 2);
    if (!loads) {
        x86_move(&translation->code, addressed, source_spot(translation, step, step->sources[1]),
                 bytes);
        return;
    }
    x86_move(&translation->code, result_spot(step), addressed, bytes);
    keep_result(translation, step, result_spot(step));
}

void translate_descriptor_change(Translation *translation, const Step *step, const Uop *uop) {
    HostCode *code = &translation->code;
    int64_t dsr = uop->d * (int64_t)sizeof(Dsr);
    int64_t field = uop->kind == UOP_REBASE ? offsetof(Dsr, base) : offsetof(Dsr, length);
    x86_move(code, in_register(RDX), in_memory(RSP, FRAME_DSRS), 8);
    x86_move(code, in_memory(RDX, dsr + field), operand_spot(translation, step, uop, 0), 2);
    if (uop->kind == UOP_REBASE)
        x86_move(code, in_memory(RDX, dsr + offsetof(Dsr, position)), constant(0), 4);
}
