// Backtraces. Inlined calls are in an instruction's Location. Real ones are found on the stack, by
// following SP through the code from each target of a call.
#include "runtime/debugger/state.h"

#include <string.h>

// An instruction's depth is the distance from SP to its return address, or else one of these.
enum { UNREACHED = -1, IN_TASK = -2, UNKNOWN = -3 };

enum { MAX_FRAMES = 1000 };

static int32_t depth_after(const Instruction *instruction, int32_t depth) {
    if (depth < 0) return depth;
    const Operand *operands = instruction->operands;
    int32_t change = 0;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        int words = class_words(opcode_info[instruction->opcode].classes[i]);
        change += operands[i].kind == OPERAND_PUSH  ? words
                  : operands[i].kind == OPERAND_POP ? -words
                                                    : 0;
    }
    if (operands[0].kind == OPERAND_SP) {
        bool adds = instruction->opcode == OP_ADD16;
        if ((!adds && instruction->opcode != OP_SUB16) || operands[1].kind != OPERAND_SP ||
            operands[2].kind != OPERAND_IMMEDIATE)
            return UNKNOWN;
        change = (adds ? -1 : 1) * (int16_t)operands[2].value;
    }
    if (instruction->opcode == OP_JMP) return depth; // a return that was not taken
    return (change && instruction->guard) || depth + change < 0 ? UNKNOWN : depth + change;
}

typedef struct DepthAnalysis {
    int32_t *depths;
    GArray *work;
} DepthAnalysis;

static void reach(DepthAnalysis *analysis, uint32_t index, int32_t depth) {
    int32_t *known = &analysis->depths[index];
    if (*known == depth || *known == UNKNOWN) return;
    *known = *known == UNREACHED ? depth : UNKNOWN;
    g_array_append_val(analysis->work, index);
}

static bool code_target(const Object *object, const Instruction *instruction, uint32_t *index) {
    return opcode_takes_label(instruction->opcode, 1) &&
           instruction->operands[1].kind == OPERAND_IMMEDIATE &&
           object_index(object, instruction->operands[1].value, index);
}

static int32_t *find_stack_depths(const Object *object) {
    g_autoptr(GArray) work = g_array_new(false, false, sizeof(uint32_t));
    DepthAnalysis analysis = {g_new(int32_t, object->code_count), work};
    for (uint32_t i = 0; i < object->code_count; i++) analysis.depths[i] = UNREACHED;
    for (int task = MAIN_TASK; task < THREAD_COUNT; task++)
        if (object->tasks[task].name) reach(&analysis, object->tasks[task].entry, IN_TASK);
    for (guint next = 0; next < work->len; next++) {
        uint32_t index = g_array_index(work, uint32_t, next), target = 0;
        const Instruction *instruction = &object->code[index];
        int32_t depth = depth_after(instruction, analysis.depths[index]);
        bool calls = object_calls(object, index);
        if (instruction_falls_through(instruction))
            reach(&analysis, index + 1, depth);
        else if (calls) // the return pops what was pushed before the jump
            reach(&analysis, index + 1, depth > 0 ? depth - 1 : depth);
        if (code_target(object, instruction, &target)) reach(&analysis, target, calls ? 0 : depth);
    }
    return analysis.depths;
}

void forget_stack_depths(Debugger *debugger) {
    for (guint i = 0; debugger->stack_depths && i < debugger->image->kernels->len; i++)
        g_free(debugger->stack_depths[i]);
    g_clear_pointer(&debugger->stack_depths, g_free);
}

static int32_t stack_depth(Debugger *debugger, const ThreadPlace *place, uint32_t index) {
    if (!debugger->stack_depths)
        debugger->stack_depths = g_new0(int32_t *, debugger->image->kernels->len);
    int32_t **depths = &debugger->stack_depths[place->kernel];
    if (!*depths) *depths = find_stack_depths(object_at(debugger, place));
    return (*depths)[index];
}

// Moves to the caller. False in a task's own code, or where the stack does not lead to a call.
static bool unwind(Debugger *debugger, const ThreadPlace *place, Frame *frame) {
    const Object *object = object_at(debugger, place);
    int32_t depth = stack_depth(debugger, place, frame->instruction);
    if (frame->sp == NO_SP || depth < 0 || !words_exist(frame->sp + depth, 1)) return false;
    uint16_t address = 0;
    machine_read(debugger->machine, place->x, place->y, frame->sp + depth, 1, &address);
    *frame = (Frame){.sp = frame->sp + depth + 1};
    return object_index(object, address - INSTRUCTION_WORDS, &frame->instruction) &&
           object_calls(object, frame->instruction);
}

Focus focus_on(Debugger *debugger, const ThreadPlace *place) {
    Focus focus = {*place, g_array_new(false, false, sizeof(Frame)), 0};
    if (place->thread == NO_THREAD) return focus;
    Frame frame = {NULL, place->instruction, NO_SP, place->thread >= MAIN_TASK};
    if (frame.has_registers)
        frame.sp = (int32_t)machine_register(debugger->machine, place->x, place->y, place->thread,
                                             (Operand){.kind = OPERAND_SP});
    do {
        frame.location = object_at(debugger, place)->locations[frame.instruction];
        for (; frame.location; frame.location = frame.location->caller)
            g_array_append_val(focus.frames, frame);
    } while (focus.frames->len < MAX_FRAMES && unwind(debugger, place, &frame));
    return focus;
}

void focus_clear(Focus *focus) { g_clear_pointer(&focus->frames, g_array_unref); }

bool has_statement_marks(const Object *object) {
    return memchr(object->statements, true, object->code_count) != NULL;
}

// Without the compiler's marks, a statement starts wherever the line changes or a label is.
bool starts_statement(const Object *object, uint32_t index) {
    if (object->statements[index] || has_statement_marks(object)) return object->statements[index];
    return !index || object->locations[index] != object->locations[index - 1] ||
           object_is_labelled(object, index);
}
